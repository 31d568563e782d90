"""The early-type galaxies of ATLAS3D."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_atlas3d.survey import Atlas3d


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Atlas3d)
