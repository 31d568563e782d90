"""The default backend: full Bayesian regression in compiled Python, with no sampler to install."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_native.backend import Native


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Native)
