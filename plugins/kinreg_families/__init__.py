"""Likelihoods besides the logistic: probit, ordered classes, and λ itself."""

from collections.abc import Callable

from kinreg import Family, hookimpl
from kinreg_families.beta import Beta
from kinreg_families.ordinal import Ordinal
from kinreg_families.probit import Probit


@hookimpl
def register_plugins(register: Callable[[type[Family]], object]) -> None:
    for family in (Probit, Ordinal, Beta):
        register(family)
