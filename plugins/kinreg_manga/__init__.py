"""MaNGA's kinematic catalogues."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_manga.survey import Manga


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Manga)
