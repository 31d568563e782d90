import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.catalogue import Join, align, convert, follows_spin, prepare, source_columns

nan = np.nan
LONG = 1237648720693755918


@pytest.fixture(scope="module")
def sample():
    columns = {
        "id": [LONG, LONG + 1, 17],
        "a": [1.0, 100.0, -99],
        "b": np.array([0.1, 2, 3], "f4"),
        "host": ["A85", "field", None],
        "M*/L": [1, 2, 3],
        "member": [True, False, True],
    }
    return Sample(pd.DataFrame(columns, index=[5, 5, 2]))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("log10(A) - 2 * `M*/L`", [-2, -2, nan]),
        ("log10(a - 1) + 1 / (`M*/L` - 2)", [nan] * 3),
        ("maximum(-a, -5) ** 2 % 7", [1, 4, nan]),
        ("0 < a <= 1", [1, 0, nan]),
        ("a > 5 or member", [1, 1, 1]),
        ("a > 5 & b > 1", [0, 1, nan]),
        ("~(a > 5) and not member", [0, 0, 0]),
        ("host != 'field'", [1, 0, nan]),
        ("host in ['A85', 'a & `b`']", [1, 0, nan]),
        ("`M*/L` not in (1, 3)", [0, 1, 0]),
        ("b == 0.1", [1, 0, 0]),
        ("a == -99", [0, 0, 1]),
        (f"id == {LONG} or id == '0017'", [1, 0, 1]),
        ("isnan(a) + isnan(host)", [0, 0, 2]),
        ("0.02", [0.02] * 3),
        ("9 ** 9 ** 9 ** 9 + 1" + "0" * 400, [nan] * 3),
    ],
)
def test_values(sample, expression, expected):
    np.testing.assert_allclose(sample.derive(x=expression).table["x"], expected)


@pytest.mark.parametrize(
    "expression",
    [
        *("print(a)", "a.real", "np.log10(a)", "a[0]", "lambda: 1", "[x for x in a]", "f'{a}'"),
        *("(x := 1)", "a if b else 1", "log10(a, b)", "log10(x=a)", "log10", "nothing + 1", "@a"),
        *("a = 1", "a; b", "a) + (b", "", "a ^ 2", "1 << 9", "None", "1j", "'a' * 9", "[1] * 9"),
        *("host > 1", "a and b", "a == [1]", "a in 1", "a + " * 400 + "a", "-" * 1500 + "a", 5),
        "(" * 900 + "a" + ")" * 900,
    ],
    ids=lambda expression: str(expression)[:20],
)
def test_anything_else_is_refused(sample, expression):
    with pytest.raises(KinregError):
        sample.derive(x=expression)


def test_each_where_is_a_counted_cut(sample):
    chosen = sample.where("a > 0").where("host == 'field'")
    assert chosen.cuts.to_numpy().tolist() == [["a > 0", 1, 2], ["host == 'field'", 1, 1]]
    assert "Removed 1 galaxies that lack" in chosen.notes[0]
    with pytest.raises(KinregError, match="is a number"):
        sample.where("b")


def test_a_measured_column_is_never_overwritten(sample):
    for name, expression in (("a", "b"), ("x", "y + 1")):
        with pytest.raises(KinregError, match="under a new name"):
            sample.derive(x="a", y="x").derive(**{name: expression})
    assert sample.derive(x="a", y="x").derive(x="2").table["y"].tolist() == [2] * 3


def test_derived_columns_follow_a_conversion_and_a_prediction_needs_only_their_sources():
    table = pd.DataFrame({"log_mass": [10.0], "log_re": [0.5], "ba": [0.3]})
    sample = Sample(table).derive(ellipticity="1 - ba", s="log_mass - log_re", t="2 * s + round")
    assert set(source_columns(sample.conventions, ["t"])) == {"log_mass", "log_re", "ellipticity"}
    other = convert(sample, Conventions(h=1))
    assert other.table["t"].item() == pytest.approx(2 * (9.5 + np.log10(0.7)))
    bare = Sample(other.table[list(table)].assign(t=0), conventions=Conventions(h=1))
    assert align(bare, sample.conventions, needed=["t"]).table["t"].item() == pytest.approx(19)
    with pytest.raises(KinregError, match=r"no column 'log_re'.*to derive 't'"):
        align(table.drop(columns="log_re"), sample.conventions, needed=["t"])


def test_a_saved_model_derives_its_own_columns(galaxies, tmp_path):
    sample = Sample(galaxies).derive(log_ssfr="log_sfr - log_mass")
    fit = kinreg.fit(sample, predictors=["log_ssfr"], seed=1)
    fit.save(tmp_path / "model.kinreg")
    predicted = kinreg.load_model(tmp_path / "model.kinreg").predict(galaxies)
    np.testing.assert_allclose(predicted["p_slow"], fit.predict(sample)["p_slow"])


def test_a_survey_derives_and_chooses_after_its_joins():
    from kinreg_table import Table

    survey = Table(
        path={"id": [1, 2], "log_mass": [10, 11]}, derive={"r": "h - log_mass"}, where="r > 2"
    )
    sample = survey.load([Join(path={"id": [1, 2], "h": [13, 12]})])
    assert sample.table["r"].tolist() == [3]
    with pytest.raises(KinregError, match="not allowed"):
        Table(path="a.csv", where="open('a')")


def test_whatever_follows_from_spin_cannot_predict_it():
    table = kinreg.classify(kinreg.load_survey("simulated", n=300, corrections=["seeing"]))
    own = {
        "SPIN": np.log(table["lambda_r"]),
        "low": table["lambda_r"] < 0.3,
        "fast": ~table["slow"],
    }
    sample = Sample(table.assign(**own)).derive(ratio="lambda_r / sqrt(ellipticity)")
    for name in ("lambda_r", "slow", "ratio", *own):
        with pytest.raises(KinregError, match="follows from it"):
            prepare(sample, [name], outcome="lambda_r_seeing")
    assert not any(
        follows_spin(sample, name) for name in ("round", "log_mass", "true_p_slow", "id")
    )
