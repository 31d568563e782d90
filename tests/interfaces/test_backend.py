"""What a backend is refused."""

import numpy as np
import pytest

import kinreg
from kinreg.interfaces.logistic import Logistic
from kinreg.registry import create
from kinreg.testing.problems import simulated_design
from kinreg_families import Probit


class Steeper(Probit):
    """Inherits the name, and changes the link."""

    def log_probabilities(self, eta):
        return super().log_probabilities(2 * eta)


class Commoner(Logistic):
    """Inherits the name, and changes only a default."""

    intercept_mean = 0.0


class Namesake(kinreg.Family):
    name, outcome = "probit", "binary"

    def log_probabilities(self, eta):
        return -np.logaddexp(0, np.concatenate([eta, -eta]))


class Own(kinreg.Backend):
    name, families = "own", ("probit",)

    def fit(self, design, seed):
        raise NotImplementedError


@pytest.mark.parametrize("name", ["stan", "pymc", "statsmodels"])
def test_a_translation_is_only_of_the_family_that_it_means(name):
    backend = create(kinreg.Backend, name)
    assert backend.refusal(simulated_design(Probit())) is None
    assert backend.refusal(simulated_design(Commoner())) is None
    for family in (Steeper(), Namesake()):
        assert "another probit likelihood" in backend.refusal(simulated_design(family))


def test_a_strangers_backend_takes_a_strangers_family_but_no_changed_one():
    assert Own().refusal(simulated_design(Namesake())) is None
    assert Own().refusal(simulated_design(Steeper()))
    assert create(kinreg.Backend, "native").refusal(simulated_design(Steeper())) is None


def test_an_undeclared_feature_is_refused_before_any_fit(galaxies):
    table = galaxies.assign(host=np.arange(len(galaxies)) % 5)
    with pytest.raises(kinreg.KinregError, match="does not handle groups"):
        kinreg.fit(table, predictors=["(1|host)"], backend="statsmodels")
