import numpy as np
import pytest

import kinreg
from kinreg import KinregError
from tests.prediction.examples import fitted, galaxies

SDS = {"log_mass": 0.15, "log_sfr": 0.2, "log_re": 0.05}


@pytest.fixture(scope="module")
def other():
    return galaxies(600, 3, "manga")


def shifted(table, shifts):
    return table.assign(**{name: table[name] + shift for name, shift in shifts.items()})


@pytest.mark.slow
def test_the_systematic_sd_is_the_scatter_over_shifted_catalogues(other):
    rng, model = np.random.default_rng(0), fitted(draws=400)
    moves = rng.normal(0, list(SDS.values()), (300, 3))
    moves *= list(SDS.values()) / moves.std(axis=0)
    means = [
        model.predict(shifted(other, dict(zip(SDS, m, strict=True))))["p_slow"].mean()
        for m in moves
    ]
    result = model.fraction(other, systematics=SDS)
    assert result.systematic_sd == pytest.approx(np.std(means), rel=0.1)
    total = np.hypot(result.sd, result.systematic_sd)
    assert result.with_systematics().sd == pytest.approx(total, rel=0.1)


def test_defaults_apply_to_the_columns_read_and_can_be_set(other):
    assert fitted().fraction(other).zero_points == {"log_mass": 0.1, "log_sfr": 0.2, "log_re": 0.05}
    exact = fitted().fraction(other, systematics=dict.fromkeys(SDS, 0))
    assert (exact.systematic_sd, exact.zero_points) == (0, {})
    assert (
        exact.interval(systematics=True) == exact.interval() == fitted().fraction(other).interval()
    )


def test_a_flag_follows_its_shifted_source(other):
    model = kinreg.fit(
        galaxies(), predictors=["quenched"], backend={"name": "native", "draws": 400}
    )
    assert model.fraction(other).systematic_sd > 0.001


@pytest.mark.parametrize(
    ("given", "message"),
    [({"log_mas": 0.1}, "log_mass"), ({"log_mass": -1}, "0 or more"), (0.1, "each column")],
)
def test_bad_systematics_are_refused(other, given, message):
    with pytest.raises(KinregError, match=message):
        fitted().fraction(other, systematics=given)


def test_what_fills_a_gap_is_uncertain_as_a_zero_point_is(other):
    absent = other.drop(columns=["log_sfr", "quenched"])
    assert "filled log_sfr" in fitted().fraction(absent, missing="model").zero_points
    only = dict.fromkeys(SDS, 0)
    measured = fitted().fraction(other, systematics=only | {"log_sfr": 0.3})
    filled = fitted().fraction(absent, missing="model", systematics=only | {"filled log_sfr": 0.3})
    assert filled.systematic_sd == pytest.approx(measured.systematic_sd, rel=0.15)
