import numpy as np
import pytest

from kinreg import load_model
from kinreg.model import rebuild
from kinreg.storage import shipped_models


@pytest.fixture(scope="module")
def model():
    return load_model("sami-dr3")


def test_says_what_it_is_and_is_small(model):
    assert model.predictors == ("log_mass", "log_sfr", "log_re", "round")
    assert model.card.counts == (1402, 84)
    assert not model.card.simulated
    assert (model.conventions.h, model.conventions.sfr_kind) == (0.7, "total")
    assert model.conventions.label.corrections == ("seeing", "edge_on")
    assert "not DR3's own" in model.card.origin
    assert any("Croom" in citation for citation in model.card.citations)
    assert shipped_models()["sami-dr3"].stat().st_size < 200_000


def test_agrees_with_a_long_stan_run(model, stan_subsets):
    summary = model.summary()
    for name, stan in stan_subsets[frozenset(model.predictors)]["coefficients"].items():
        found = summary.loc[name]
        assert found["mean"] == pytest.approx(stan["mean"], abs=0.08 * stan["sd"])
        assert found["sd"] == pytest.approx(stan["sd"], rel=0.06)
        for point in ("q2.5", "q97.5"):
            assert found[point] == pytest.approx(stan[point], abs=0.25 * stan["sd"])


def test_its_centres_and_ranges_are_those_of_the_reference_sample(model, sami):
    for term in model.card.terms[:3]:
        values = sami[term.name]
        assert term.factors[0].centre == pytest.approx(values.mean(), abs=1e-4)
        assert model.card.ranges[term.name] == pytest.approx((values.min(), values.max()), abs=1e-4)
    assert model.validate(sami).predicted == pytest.approx(84 / 1486, abs=5e-4)


def test_the_documented_command_rebuilds_it(model, shared, tmp_path):
    folder, out = shared / "data" / "sami", tmp_path / "rebuilt.kinreg"
    rebuild.main([str(folder), str(folder / "sfr.csv"), "--out", str(out)])
    rebuilt = load_model(out)
    for field in ("fingerprint", "conventions", "origin", "priors"):
        assert getattr(rebuilt.card, field) == getattr(model.card, field)
    shift = (rebuilt.summary()["mean"] - model.summary()["mean"]) / model.summary()["sd"]
    assert np.abs(shift).max() < 0.05


def test_rebuilding_from_nothing_fails_without_a_traceback(tmp_path):
    with pytest.raises(SystemExit, match=tmp_path.name):
        rebuild.main([str(tmp_path), str(tmp_path / "sfr.csv"), "--out", str(tmp_path / "m")])
    assert not list(tmp_path.iterdir())
