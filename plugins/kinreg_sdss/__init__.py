"""SDSS galaxies, from SkyServer, CasJobs or xGASS."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_sdss.survey import Sdss


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Sdss)
