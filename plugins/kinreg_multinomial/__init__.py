"""More than two classes: the softmax likelihood, and boundaries that give several classes."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_multinomial.boundaries import Labels, LambdaBands
from kinreg_multinomial.family import Multinomial


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    for plugin in (Multinomial, Labels, LambdaBands):
        register(plugin)
