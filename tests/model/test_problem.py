"""From a table to a design: rows, centring, priors, labels and clear refusals."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import kinreg
from kinreg.regression.problem import Problem


def build(table, predictors=("log_mass",), **options):
    return Problem.build(table, predictors=predictors, **options)


def test_measurements_are_centred_and_flags_are_not(galaxies):
    design = build(galaxies, ["round", "log_mass"]).design
    assert design.columns == ("intercept", "log_mass", "round")
    np.testing.assert_allclose(design.x[:, 1], galaxies.log_mass - galaxies.log_mass.mean())
    np.testing.assert_array_equal(design.x[:, 2], galaxies.ellipticity < 0.4)


def test_default_priors_are_the_papers_and_scale_with_a_users_column(galaxies):
    design = build(galaxies, ["log_mass", "noise", "round"]).design
    np.testing.assert_array_equal(design.prior_mean, [-3, 0, 0, 0])
    np.testing.assert_allclose(design.prior_scale, [5, 5, 2.5 / galaxies.noise.std(), 5])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"prior_scale": 2}, [5, 2, 2]),
        ({"prior_scale": {"noise": 7}}, [5, 5, 7]),
        ({"prior_scale": 2, "prior_width": 3, "intercept_scale": 1}, [3, 6, 6]),
    ],
)
def test_priors_can_be_set(galaxies, options, expected):
    design = build(galaxies, ["log_mass", "noise"], **options).design
    np.testing.assert_array_equal(design.prior_scale, expected)


def test_only_columns_in_use_cost_rows_and_each_loss_is_shown(galaxies, caplog):
    galaxies = galaxies.astype({"slow": float})
    galaxies.loc[:2, "log_mass"] = [np.nan, -999, np.inf]
    galaxies.loc[2:3, "slow"] = np.nan
    galaxies.loc[10:, "noise"] = np.nan
    before = galaxies.copy()
    cuts = build(galaxies).sample.cuts
    assert cuts.to_numpy().tolist() == [["has slow", 2, 398], ["has log_mass", 2, 396]]
    assert "396 of 400" in caplog.text
    pd.testing.assert_frame_equal(galaxies, before)


@pytest.mark.parametrize(
    ("fast", "slow", "positive"),
    [
        (False, True, None),
        (0.0, 1.0, None),
        ("Fast", " slow", None),
        ("false", "TRUE", None),
        ("FR", "SR", "SR"),
        (1, 0, 0),
        (2, 1, 1),
    ],
)
def test_any_coding_of_two_classes_gives_the_same_labels(galaxies, fast, slow, positive):
    coded = galaxies.assign(slow=galaxies.slow.map({0: fast, 1: slow}))
    np.testing.assert_array_equal(build(coded, positive=positive).design.y, galaxies.slow)


@pytest.mark.parametrize("blank", [None, "", "  ", "nan", "--"])
def test_an_unlabelled_galaxy_is_never_fast(galaxies, blank):
    labels = galaxies.slow.map({0: "F", 1: "S"}).astype(object)
    labels[:7] = blank
    design = build(galaxies.assign(slow=labels), positive="S").design
    np.testing.assert_array_equal(design.y, galaxies.slow[7:])


def test_several_classes_keep_their_stated_order(galaxies):
    table = galaxies.assign(kind=np.resize(["b", "c", "a"], 400))
    assert build(table, outcome="kind").design.classes == ("a", "b", "c")
    design = build(table, outcome="kind", classes=["c", "a", "b"]).design
    assert design.y[:3].tolist() == [2, 0, 1]
    assert design.prior_mean[0] == 0
    table["kind"] = pd.Categorical(table["kind"], ["b", "a", "c"])
    assert build(table, outcome="kind").design.classes == ("b", "a", "c")


def test_a_column_listed_in_two_spellings_enters_once(galaxies):
    assert build(galaxies, ["log_mass", "LOG_MASS"]).predictors == ("log_mass",)


def test_two_classes_keep_their_names_in_the_multinomial_family(galaxies):
    assert build(galaxies, family="multinomial").design.classes == ("fast", "slow")


def test_an_unclassified_table_is_told_to_classify(galaxies):
    with pytest.raises(kinreg.KinregError, match=r"kinreg\.classify"):
        build(galaxies.drop(columns="slow"))


def test_junk_in_a_flags_source_matters_only_if_the_flag_is_used(galaxies):
    table = galaxies.assign(ellipticity="unknown")
    assert len(build(table, ["log_mass", "quenched"]).sample) == 400
    with pytest.raises(kinreg.KinregError, match=r"ellipticity.*unknown"):
        build(table, ["round"])


def test_an_astropy_table_gives_the_same_design(galaxies):
    assert build(Table.from_pandas(galaxies)).design.digest() == build(galaxies).design.digest()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"slow": 0}, {}, "only one class"),
        ({"log_mass": np.nan}, {}, "No rows are left.*log_mass"),
        ({}, {"predictors": ["log_mas"]}, "log_mas.*log_mass"),
        ({}, {"outcome": "slw"}, "slw.*slow"),
        ({"log_mass": ["big"] + ["10.5", "10.1", "9.9"] * 133}, {}, "log_mass.*big|big.*log_mass"),
        ({"log_mass": 10.0}, {}, "'log_mass' is constant"),
        ({"slow": ["F", "S"] * 200}, {}, "positive="),
        ({"slow": ["F", "S", "U", "F"] * 100}, {"positive": "S"}, "3 values"),
        ({}, {"outcome": "noise"}, "limit is 12 classes"),
        ({}, {"predictors": ["slow"]}, "is the outcome"),
        ({}, {"prior_scal": 1}, "prior_scal.*prior_scale"),
        ({}, {"prior_scale": -1}, "prior_scale"),
        ({}, {"prior_scale": {"log_mas": 1}}, "log_mass"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"backend": "nativ"}, "native"),
    ],
)
def test_bad_input_is_refused_by_name(galaxies, change, options, message):
    with pytest.raises(kinreg.KinregError, match=message):
        kinreg.fit(galaxies.assign(**change), **{"predictors": ["log_mass"]} | options)
