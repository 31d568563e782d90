"""Conventions, label definitions and the simulated mark stay with the rows, and act once."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.catalogue import MARK, Declared, align, as_sample, check_labels, concatenate, prepare

MEASURED = ["log_mass", "log_sfr", "log_re"]


def simulated(**options):
    return kinreg.load_survey("simulated", n=120, **options)


def standard(data, **declared):
    aligned = align(Declared(**declared).apply(data), Conventions(), needed=[*MEASURED, "round"])
    return aligned.table[MEASURED].to_numpy()


@pytest.fixture(scope="module")
def truth():
    return simulated().table[MEASURED].to_numpy()


@pytest.fixture(scope="module")
def frame():
    return kinreg.classify(simulated(cosmology_h=1))


PANDAS = {
    "merge": lambda t: t.merge(pd.DataFrame({"id": t["id"], "x": 1}), on="id"),
    "merge from the right": lambda t: pd.DataFrame({"id": t["id"].tolist()}).merge(t, on="id"),
    "merge with itself": lambda t: t.merge(t[["id", MARK]], on="id"),
    "concat": lambda t: pd.concat([t[:50], pd.DataFrame(t[50:].to_dict())]),
    "selection": lambda t: t.drop(columns=MARK),
    "selection and join": lambda t: as_sample(t.drop(columns=MARK)).join({"id": t["id"], "x": 1}),
}


@pytest.mark.parametrize("step", PANDAS)
def test_meaning_survives_pandas(frame, truth, step):
    sample = as_sample(PANDAS[step](frame))
    assert sample.simulated
    assert sample.conventions == as_sample(frame).conventions
    np.testing.assert_allclose(standard(sample), truth)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ecsv", "fits", "vot", "parquet"])
def test_meaning_survives_a_file(frame, truth, tmp_path, suffix):
    kinreg.write_table(frame, path := tmp_path / f"galaxies.{suffix}")
    sample = as_sample(path)
    assert (sample.simulated, sample.conventions) == (True, as_sample(frame).conventions)
    np.testing.assert_allclose(standard(path), truth, atol=1e-6)


def test_a_plain_table_gains_no_column_and_a_damaged_mark_is_refused(frame):
    assert list(as_sample({"log_mass": [10]}).table) == ["log_mass"]
    assert Sample(frame).conventions.h == 1
    with pytest.raises(KinregError, match="not what kinreg wrote"):
        as_sample(frame.assign(**{MARK: '{"h":'}))


def test_rows_in_other_units_are_converted_in_their_places(frame, truth):
    pooled = pd.concat([frame, kinreg.classify(simulated())]).iloc[
        np.arange(240).reshape(2, -1).T.ravel()
    ]
    sample = as_sample(pooled)
    assert sample.table.index.equals(pooled.index)
    np.testing.assert_allclose(sample.table[MEASURED], np.repeat(truth, 2, axis=0))
    assert "from h = 1 to 0.7" in " ".join(sample.notes)


def test_a_merge_of_tables_in_different_units_is_refused(frame):
    with pytest.raises(KinregError, match=r"differ in h.*Sample\.join"):
        as_sample(frame.merge(simulated().table[["id", MARK]], on="id"))


@pytest.mark.parametrize("stated", [{"h": 1.0}, {"imf": "salpeter"}, {"size": "major"}])
def test_a_convention_that_is_stated_again_is_not_applied_again(stated):
    raw = pd.DataFrame(simulated().table[[*MEASURED, "ellipticity"]].to_dict())
    once = standard(raw, **stated)
    assert not np.allclose(once, raw[MEASURED])
    loaded = kinreg.load_survey("table", path=raw, **stated)
    for data in (loaded, loaded.table, kinreg.load_survey("table", path=loaded, **stated)):
        np.testing.assert_allclose(standard(data, **stated), once)


def test_a_mapping_that_is_given_again_gives_the_same():
    raw = {"M": [1e10], "log_sfr": [0.0], "log_re": [5.0], "ellipticity": [0.8], "redshift": [0.05]}
    columns = {
        "log_mass": {"from": "M", "scale": "linear"},
        "log_re": {"unit": "arcsec", "scale": "linear", "axis": "major"},
        "ellipticity": {"kind": "axis_ratio"},
    }
    loaded = kinreg.load_survey("table", path=raw, columns=columns, h=1)
    for stated in ({"h": 1}, {}):
        np.testing.assert_allclose(
            standard(loaded, columns=columns, **stated), loaded.table[MEASURED]
        )


def test_a_statement_that_contradicts_the_rows_is_refused():
    with pytest.raises(KinregError, match=r"imf = salpeter is given.*chabrier"):
        standard(simulated(), imf="salpeter")


def test_mixed_labels_are_refused_until_they_are_made_alike():
    parts = [simulated(corrections=["seeing"]), simulated(selection="manga")]
    pooled = pd.concat([kinreg.classify(part) for part in parts])
    for mixed in (pooled, kinreg.classify(pooled)):
        with pytest.raises(KinregError, match=r"different definitions.*seeing.*no corrections"):
            kinreg.fit(mixed, predictors=["log_mass"])
    with pytest.raises(KinregError, match="no corrections"):
        check_labels(as_sample(pooled), as_sample(pooled[:120]).conventions)
    alike = prepare(as_sample(kinreg.classify(pooled, corrections=[])), [], outcome="slow")
    assert str(alike.conventions.label) == "cappellari2016 with no corrections"
    one = as_sample(pooled).keep(np.arange(240) < 120, "the first")
    assert (one.name, one.mixed, one.conventions.label.corrections) == (
        "simulated",
        (),
        ("seeing",),
    )


def test_pooled_rows_each_get_only_the_corrections_that_they_lack():
    observed = simulated()
    expected = kinreg.classify(observed, corrections=["seeing"])["lambda_r_seeing"]
    held = observed.stating(
        table=observed.table.assign(lambda_r=expected), lambda_corrections=("seeing",)
    )
    pooled = kinreg.classify_sample(concatenate([observed, held]), corrections=["seeing"])
    np.testing.assert_allclose(pooled.table["lambda_r_seeing"], np.tile(expected, 2))
    prepare(pooled, ["log_mass"], outcome="slow")
    with pytest.raises(KinregError, match="different corrections"):
        prepare(pooled, ["log_mass"], outcome="lambda_r")


def test_mixed_kinds_of_rate_matter_only_where_they_are_used():
    pooled = concatenate([simulated(), simulated().stating(sfr_kind="fibre", simulated=False)])
    assert pooled.simulated
    prepare(pooled, ["log_mass"])
    with pytest.raises(KinregError, match="total and fibre"):
        prepare(pooled, ["quenched"])
    with pytest.raises(KinregError, match="'fibre'"):
        align(pooled, Conventions(sfr_kind="total"), needed=["log_sfr"])


def test_a_stale_flag_follows_its_source(frame):
    edited = frame.assign(ellipticity=[np.nan] + [0.7] * 119, log_sfr=2.0)
    flags = ["round", "quenched"]
    for sample in (prepare(as_sample(edited), flags), align(edited, Conventions(), needed=flags)):
        np.testing.assert_array_equal(sample.table[flags], [[np.nan, 0]] + [[0, 0]] * 119)
        assert "did not follow from ellipticity" in " ".join(sample.notes)


def test_a_foreign_flag_fills_gaps_and_yields_or_is_asked_about():
    columns = {"ellipticity": [0.7, np.nan, 0.4], "round": 1, "log_mass": 10, "log_sfr": 0}
    table = pd.DataFrame(columns).assign(quenched=1)
    # The last may have been 0.398 before it was printed.
    assert prepare(as_sample(table), ["round"]).table["round"].tolist() == [0, 1, 1]
    with pytest.raises(KinregError, match=r"contradicts log sSFR < -11 for 3.*of your own"):
        prepare(as_sample(table), ["quenched"])
    own = prepare(Declared(columns={"quenched": "quenched"}).apply(table), ["quenched"])
    assert align(table, own.conventions, needed=["quenched"]).table["quenched"].tolist() == [1] * 3


def test_a_series_follows_its_index_and_a_masked_cell_is_not_true():
    sample = Sample(pd.DataFrame({"x": [1, 2, 3]}, index=[7, 5, 6]))
    assert sample.keep((sample.table["x"] > 1).sort_index(), "x").table["x"].tolist() == [2, 3]
    assert len(sample.keep(np.ma.array([True] * 3, mask=[1, 0, 0]), "x")) == 2
    with pytest.raises(KinregError, match="true or false"):
        sample.keep(sample.table["x"], "x")


def test_a_sample_displays_in_a_notebook_as_text():
    html = Sample(pd.DataFrame({"<b>": ["<i>"]}), notes=("a < b",))._repr_html_()
    assert all(text in html for text in ("&lt;b&gt;", "&lt;i&gt;", "a &lt; b"))
    assert MARK not in html


def test_a_sample_takes_any_table_and_explains_bad_conventions():
    assert Sample({"log_mass": [10.0]}, conventions={"h": 1}).conventions.h == 1
    with pytest.raises(KinregError, match="conventions"):
        Sample({"log_mass": [10.0]}, conventions="salpeter")
