"""The published lines between slow and fast rotators in the λ–ε plane."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_boundaries.published import Cappellari2016, Emsellem2007, Emsellem2011, VanDeSande2021


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    for boundary in (Cappellari2016, VanDeSande2021, Emsellem2011, Emsellem2007):
        register(boundary)
