import numpy as np
import pytest

import kinreg
from kinreg.analyses import average_models


@pytest.fixture(scope="module")
def found(galaxies):
    return kinreg.search(galaxies(1, effect=0.2), predictors=["x", "log_mass", "noise0"])


@pytest.mark.parametrize(("scorer", "scale"), [("elpd_loo", 1), ("aic", -0.5), ("bic", -0.5)])
def test_weights_follow_the_scores(found, scorer, scale):
    result = average_models(found, scorer=scorer, members=1)
    expected = np.exp(scale * found.table.set_index("predictors")[scorer])
    expected /= expected.sum()
    weights = result.weights.set_index("predictors")["weight"]
    assert weights.to_dict() == pytest.approx(expected.to_dict())
    with_x = sum(weight for subset, weight in expected.items() if "x" in subset)
    assert result.to_dict()["inclusion"]["x"] == pytest.approx(with_x)


def test_the_model_predicts_the_weighted_mean_of_its_members(found, galaxies, tmp_path):
    result, new = average_models(found), galaxies(2, n=50)
    members = result.weights[["predictors", "weight"]].to_numpy()
    expected = sum(w * found.fit(subset).predict(new)["p_slow"] for subset, w in members)
    predicted = result.model.predict(new)["p_slow"]
    assert np.abs(predicted - expected).max() < 0.005
    result.model.save(tmp_path / "model.kinreg")
    loaded = kinreg.load_model(tmp_path / "model.kinreg")
    assert list(loaded.predict(new)["p_slow"]) == pytest.approx(list(predicted))
    assert "An average of" in repr(loaded)


def test_a_term_is_zero_in_the_draws_of_models_without_it(found):
    result = average_models(found)
    for name, weight in result.to_dict()["inclusion"].items():
        draws = result.model.posterior.flat[:, 0, result.model.columns.index(name)]
        assert np.mean(draws != 0) == pytest.approx(weight, abs=0.015)


def test_several_classes_and_a_spline(three_classes):
    table = three_classes(1)
    result = average_models(kinreg.search(table, outcome="kind", predictors=["x", "cr(log_mass)"]))
    predicted = result.model.predict(table)
    assert predicted["p_c"].mean() == pytest.approx((table["kind"] == "c").mean(), abs=0.01)


def test_an_average_of_models_of_spin_counts_its_galaxies():
    sample = kinreg.load_survey("simulated", n=200)
    found = kinreg.search(sample, outcome="lambda_r", predictors=["log_mass"])
    assert "2 models of 200 simulated galaxies" in repr(average_models(found, members=1))


def test_a_separated_member_leaves_predictions_but_no_intervals(galaxies):
    table = galaxies(3)
    table["flag"] = table["slow"] | (table["noise0"] > 0)
    found = kinreg.search(table, predictors=["flag", "log_mass", "x"], backend="statsmodels")
    model = average_models(found).model
    assert not model.has_intervals
    assert model.predict(table)["p_slow"].mean() == pytest.approx(table["slow"].mean(), abs=1e-3)


def test_a_score_without_a_scale_is_refused(galaxies):
    class Width(kinreg.Scorer):
        name = "width"

        def score(self, fit):
            return kinreg.Score(len(fit.design.columns))

    with pytest.raises(kinreg.KinregError, match="cannot be turned into weights"):
        average_models(kinreg.search(galaxies(1), predictors=["x"], scorers=[Width()]))
