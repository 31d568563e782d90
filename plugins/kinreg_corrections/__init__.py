"""The built-in corrections to λ: for seeing, and to the edge-on view."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_corrections.edge_on import EdgeOn
from kinreg_corrections.seeing import Graham, Harborne


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    for correction in (Harborne, Graham, EdgeOn):
        register(correction)
