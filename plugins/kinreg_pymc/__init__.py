"""The `pymc` backend: a PyMC model, sampled by nutpie."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_pymc.backend import PyMC


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(PyMC)
