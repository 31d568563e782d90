"""The `statsmodels` backend: maximum likelihood."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_statsmodels.backend import Statsmodels


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Statsmodels)
