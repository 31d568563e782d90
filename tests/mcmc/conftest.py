import pytest

import kinreg
from kinreg_stan.installation import find_cmdstan


@pytest.fixture(scope="session")
def usable(need):
    """usable("stan") is "stan" if that backend can run here; otherwise the test is skipped."""

    def check(backend):
        need("arviz_stats")
        if backend == "pymc":
            need("pymc")
        if backend == "stan":
            need("cmdstanpy")
            try:
                find_cmdstan()
            except kinreg.KinregError:
                need("CmdStan", present=False)
        return backend

    return check
