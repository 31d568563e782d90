import zipfile

import numpy as np
import pytest
import statsmodels.api as sm

import kinreg
from kinreg import load_model
from kinreg.model import rebuild
from kinreg.storage import shipped_models

NAMES = list(rebuild.PREDICTORS)
SLOPES = ["log_mass", "log_sfr", "log_re"]


@pytest.fixture(scope="module")
def galaxies(shared):
    folder = shared / "data" / "sami"
    table = kinreg.classify(kinreg.load_survey("sami", path=folder, sfr_table=folder / "sfr.csv"))
    return table.dropna(subset=["slow", "log_sfr", "log_sigma5", "log_age", "metallicity"])


@pytest.mark.parametrize(("name", "size"), [(NAMES[0], 200_000), (NAMES[1], 600_000)])
def test_says_what_it_is_and_is_small(name, size):
    model = load_model(name)
    assert model.predictors == rebuild.PREDICTORS[name]
    assert model.card.counts == (1398, 88)
    assert not model.card.simulated
    assert (model.conventions.h, model.conventions.sfr_kind) == (0.7, "total")
    assert model.conventions.label.corrections == ("seeing", "edge_on")
    assert "not DR3's own" in model.card.origin
    assert any("Croom" in citation for citation in model.card.citations)
    assert shipped_models()[name].stat().st_size < size


@pytest.mark.parametrize("name", NAMES)
def test_holds_no_rows_of_the_catalogue(name, galaxies):
    with zipfile.ZipFile(shipped_models()[name]) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    # Only a column's extremes, and a quantile that falls on a galaxy, may be found.
    for spell in (lambda v: f"{v:.10f}"[:-2].encode(), lambda v: np.float64(v).tobytes()):
        assert sum(spell(value) in content for value in galaxies["log_re"]) <= 5


def test_the_slopes_are_near_those_of_maximum_likelihood(galaxies):
    round_ = galaxies[galaxies["round"] == 1]
    best = sm.Logit(round_["slow"].astype(float), sm.add_constant(round_[SLOPES])).fit(disp=False)
    summary = load_model("sami-dr3").summary().loc[SLOPES]
    assert (abs(summary["mean"] - best.params[SLOPES]) < 0.2 * summary["sd"]).all()
    np.testing.assert_allclose(summary["sd"], best.bse[SLOPES], rtol=0.06)


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_back_the_fraction_that_it_was_trained_on(name, galaxies):
    assert load_model(name).validate(galaxies).predicted == pytest.approx(88 / 1486, abs=1e-3)


@pytest.mark.parametrize("name", [NAMES[0], pytest.param(NAMES[1], marks=pytest.mark.slow)])
def test_the_documented_command_rebuilds_it(name, galaxies, shared, tmp_path):
    folder, out = shared / "data" / "sami", tmp_path / "rebuilt.kinreg"
    rebuild.main([str(folder), str(folder / "sfr.csv"), "--model", name, "--out", str(out)])
    model, rebuilt = load_model(name), load_model(out)
    for field in ("conventions", "origin", "priors", "counts"):
        assert getattr(rebuilt.card, field) == getattr(model.card, field)
    ours, again = (one.predict(galaxies)["p_slow"] for one in (model, rebuilt))
    np.testing.assert_allclose(ours, again, atol=0.03)


def test_rebuilding_from_nothing_fails_without_a_traceback(tmp_path):
    with pytest.raises(SystemExit, match=tmp_path.name):
        rebuild.main([str(tmp_path), str(tmp_path / "sfr.csv"), "--out", str(tmp_path / "m")])
    assert not list(tmp_path.iterdir())
