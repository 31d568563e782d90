import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from scipy.special import expit

import kinreg
from kinreg import KinregError
from tests.prediction.examples import CLASSES, bare, fitted, galaxies, plain_probabilities

GALAXY = {"log_mass": 11.0, "log_sfr": -1.0, "log_re": 0.6, "ellipticity": 0.2}


@pytest.fixture
def other():
    return galaxies(200, seed=5, selection="manga")


def test_matches_the_formula_with_the_training_centres(other):
    fit, training = fitted(), galaxies()
    b = dict(zip(fit.columns, fit.posterior.flat[:, 0].T, strict=True))
    eta = b["intercept"] + np.outer(other["round"], b["round"])
    for name in ("log_mass", "log_sfr", "log_re"):
        eta += np.outer(other[name] - training[name].mean(), b[name])
    result = fit.predict(other)
    assert list(result) == ["id", "p_slow", "p_slow_sd", "extrapolated"]
    np.testing.assert_allclose(result["p_slow"], expit(eta).mean(axis=1), rtol=1e-5)
    np.testing.assert_allclose(result["p_slow_sd"], expit(eta).std(axis=1), rtol=1e-5)


def test_several_classes_each_get_a_column(other):
    result = fitted("several").predict(other)
    p = plain_probabilities(fitted("several"), other)
    np.testing.assert_allclose(result[[f"p_{c}" for c in CLASSES]].T, p.mean(axis=2), rtol=1e-5)
    np.testing.assert_allclose(result[[f"p_{c}_sd" for c in CLASSES]].T, p.std(axis=2), rtol=1e-4)
    np.testing.assert_allclose(fitted("several").predict_draws(other), p, rtol=1e-5)


@pytest.mark.parametrize("kind", ["logistic", "terms", "several", "separated", "intercept"])
def test_a_row_gets_exactly_the_same_alone_or_shuffled(kind, other):
    whole = fitted(kind).predict(other)
    for rows in ([0], [7], [199], np.random.default_rng(0).permutation(200)):
        part = fitted(kind).predict(other.iloc[rows])
        pd.testing.assert_frame_equal(part, whole.iloc[rows], check_exact=True)


def test_keeps_rows_index_and_identifiers_and_leaves_the_input_alone():
    ids = np.array([2**64 - 1, 2**63 + 1, 5, 5], dtype=np.uint64)
    table = pd.DataFrame([GALAXY] * 4, index=["b", "a", "a", "c"]).assign(ID=ids)
    before = table.copy()
    result = fitted().predict(table)
    assert result.index.equals(table.index)
    assert result["id"].tolist() == ids.tolist()
    pd.testing.assert_frame_equal(table, before)
    assert table.attrs == {}


@pytest.mark.parametrize(
    "junk",
    [{"log_sfr": np.nan}, {"log_sfr": -99}, {"log_mass": np.inf}, {"ellipticity": 1.5}],
    ids=str,
)
def test_a_row_without_a_measurement_has_no_probability(junk):
    result = fitted().predict([GALAXY, GALAXY | junk, GALAXY])
    assert result["p_slow"].isna().tolist() == [False, True, False]
    assert result["p_slow_sd"].isna().tolist() == [False, True, False]


def test_an_unseen_category_has_no_probability():
    result = fitted("terms").predict([GALAXY | {"field": name} for name in ("G09", "G23")])
    assert result["p_slow"].isna().tolist() == [False, True]


def test_marks_rows_outside_the_training_range():
    rows = [GALAXY, GALAXY | {"log_mass": 9.2}, GALAXY | {"log_sfr": 3}]
    result = fitted().predict(rows)
    assert result["extrapolated"].tolist() == [False, True, True]
    assert result["p_slow"].notna().all()
    assert not fitted().predict(galaxies())["extrapolated"].any()


def test_a_mapping_and_declared_conventions_give_the_standard_answer(other):
    mine = pd.DataFrame(
        {
            "Name": other["id"],
            "MSTAR": 10 ** other["log_mass"] / 0.61 * 0.7**2,
            "log_sfr": other["log_sfr"] + np.log10(0.7**2 / 0.63),
            "log_re": other["log_re"] + np.log10(0.7 / np.sqrt(1 - other["ellipticity"])),
            "BA": 1 - other["ellipticity"],
        }
    )
    columns = {
        "id": "Name",
        "log_mass": {"from": "MSTAR", "scale": "linear"},
        "ellipticity": {"from": "BA", "kind": "axis_ratio"},
    }
    result = fitted().predict(bare(mine), columns=columns, h=1, imf="salpeter", size="major")
    pd.testing.assert_frame_equal(result, fitted().predict(other), rtol=1e-5)
    assert "Salpeter" in " ".join(result.attrs["assumptions"])


def test_states_what_it_assumed_and_refuses_what_it_cannot_convert():
    assert "Chabrier" in " ".join(fitted().predict(GALAXY).attrs["assumptions"])
    with pytest.raises(KinregError, match="fibre"):
        fitted().predict(GALAXY, sfr_kind="fibre")
    accepted = fitted().predict(GALAXY, sfr_kind="fibre", accept=["sfr_kind"])
    assert "Accepted" in " ".join(accepted.attrs["assumptions"])
    with pytest.raises(KinregError, match="Did you mean 'imf'"):
        fitted().predict(GALAXY, imff="salpeter")
    with pytest.raises(KinregError, match="log_sfr"):
        fitted().predict({"log_mass": 11, "log_re": 0.5, "round": 1})


def test_takes_one_galaxy_in_any_form():
    table = Table(rows=[GALAXY, GALAXY])
    forms = GALAXY, [GALAXY], pd.Series(GALAXY), table, table[1], table.to_pandas()
    assert len({fitted().predict(form)["p_slow"].iloc[0] for form in forms}) == 1


def test_a_row_keeps_its_tables_conventions():
    table = kinreg.Sample(pd.DataFrame([GALAXY]), conventions=kinreg.Conventions(h=1)).table
    alone = fitted().predict(table.iloc[0])["p_slow"].item()
    assert alone == fitted().predict(GALAXY, h=1)["p_slow"].item()
    assert alone != fitted().predict(GALAXY)["p_slow"].item()


@pytest.mark.parametrize("kind", ["logistic", "terms", "several"])
def test_no_rows_give_no_rows(kind, other):
    assert fitted(kind).predict(other[:0]).shape == (0, fitted(kind).predict(other).shape[1])


def test_separation_gives_the_limit_and_no_intervals(other):
    fit, is_round = fitted("separated"), other["round"] == 1
    result = fit.predict(other)
    assert result["p_slow_sd"].isna().all()
    assert (result["p_slow"][~is_round] < 1e-12).all()
    # In the limit, flat galaxies say nothing about round ones.
    training = galaxies().loc[lambda table: table["round"] == 1]
    alone = kinreg.fit(training, predictors=fit.predictors[:3], backend="statsmodels")
    b = alone.summary()["mean"]
    centred = other[is_round][list(alone.predictors)] - training[list(alone.predictors)].mean()
    expected = expit(b["intercept"] + centred @ b.drop("intercept"))
    np.testing.assert_allclose(result["p_slow"][is_round], expected, rtol=1e-5)
    for refused in (fit.fraction, fit.validate, fit.candidates, fit.predict_draws):
        with pytest.raises(KinregError, match="no finite"):
            refused(other)
    with pytest.raises(KinregError, match="no finite"):
        fit.contrast(GALAXY, GALAXY)
    with pytest.raises(KinregError, match="no finite"):
        fit.check()
