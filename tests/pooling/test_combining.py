from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.pooling import combine


def survey(seed, n=300, **options):
    return kinreg.load_survey("simulated", n=n, seed=seed, **options)


def declaring(sample, **conventions):
    return replace(sample, conventions=sample.conventions.model_copy(update=conventions))


def plain(sample, *without):
    """The table as a user's own, with nothing declared."""
    columns = ["id", "ra", "dec", "log_mass", "log_sfr", "log_re", "lambda_r", "ellipticity"]
    return pd.DataFrame({name: sample.table[name].array for name in columns if name not in without})


def test_real_sami_and_manga_get_one_definition(shared):
    data = shared / "data"
    sami = kinreg.load_survey("sami", path=data / "sami", sfr_table=data / "sami" / "sfr.csv")
    manga = kinreg.load_survey("manga", path=data / "manga")
    with pytest.raises(KinregError, match="total in sami, halpha_fov in manga"):
        combine({"sami": sami, "manga": manga})
    apart = {"sami": kinreg.classify(sami), "manga": kinreg.classify(manga)}
    both = combine(apart, accept=["sfr_kind"])
    assert both.conventions.label.corrections == ("seeing", "edge_on")
    alike = kinreg.classify(manga, corrections=["seeing", "edge_on"]).set_index("id")["slow"]
    pooled = both.table[both.table["survey"] == "manga"]
    assert pooled["slow"].tolist() == alike[pooled["id"]].tolist()
    assert len(both) == len(sami) + len(manga)


def test_conventions_are_the_firsts_and_the_result_fits():
    both = combine({"b": survey(1), "a": survey(2, cosmology_h=1)})
    np.testing.assert_allclose(both.table["log_mass"][300:], survey(2).table["log_mass"])
    assert both.simulated
    assert both.table["id"][[0, 300]].tolist() == ["b:sim-sami-1", "a:sim-sami-1"]
    fit = kinreg.fit(both, predictors=["log_mass", "survey"])
    assert fit.card.galaxies == 600


def test_a_correction_that_one_holds_is_given_to_the_other_and_never_repeated():
    raw, held = survey(1), declaring(survey(2), lambda_corrections=("seeing_graham",))
    both = combine({"raw": replace(raw, corrections=("seeing", "edge_on")), "held": held})
    assert both.conventions.label.corrections == ("seeing_graham", "edge_on")
    alone = [kinreg.classify(s, corrections=["seeing_graham", "edge_on"]) for s in (raw, held)]
    for table in (both.table, kinreg.classify(both)):
        np.testing.assert_allclose(table["lambda_r_edge_on"], pd.concat(alone)["lambda_r_edge_on"])


def test_corrections_that_one_cannot_take_are_left_out_unless_asked_for():
    parts = {"a": replace(survey(1), corrections=("seeing",)), "b": plain(survey(2))}
    assert combine(parts).conventions.label.corrections == ()
    with pytest.raises(KinregError, match=r"b cannot be classified.*psf_fwhm"):
        combine(parts, corrections=["seeing"])


@pytest.mark.parametrize("kind", ["visual classes", "another correction"])
def test_definitions_that_cannot_be_matched_are_refused(kind):
    first = declaring(survey(1), lambda_corrections=("seeing",))
    second = declaring(survey(2), lambda_corrections=("seeing_graham",))
    if kind == "visual classes":
        second = plain(second, "lambda_r").assign(slow=np.arange(300) < 30)
    with pytest.raises(KinregError, match=r'accept = \["label"\]'):
        combine({"a": first, "b": second})
    both = combine({"a": first, "b": second}, accept="label")
    assert kinreg.fit(both, predictors=["log_mass", "survey"]).card.galaxies == 600
    assert both.conventions.label is None


@pytest.mark.parametrize("without", [("id",), ("ra", "dec")])
def test_a_galaxy_seen_twice_keeps_its_more_complete_row(without):
    table = plain(survey(1), *without)
    first, second = table[:200].copy(), table[150:]
    first.loc[150:159, "log_sfr"] = np.nan
    both = combine({"a": first, "b": second})
    assert sorted(both.table["log_sfr"]) == sorted(table["log_sfr"])
    assert both.cuts["removed"].tolist() == [10, 40]
    assert not any(cut.lost for cut in both.history)


@pytest.mark.parametrize("start", [0, 297])
def test_different_galaxies_that_share_a_number_are_all_kept(start):
    first, second = (plain(survey(seed), "ra", "dec") for seed in (1, 2))
    both = combine({"a": first.assign(id=first.index), "b": second.assign(id=second.index + start)})
    assert both.table["id"].nunique() == len(both) == 600


def test_calibration_converts_the_kind_of_rate():
    whole = survey(1)
    shifted = plain(whole)[200:].assign(log_sfr=lambda table: table["log_sfr"] - 0.4)
    parts = {
        "a": whole.keep(np.arange(300) < 240, "is early"),
        "b": Sample(shifted, conventions=Conventions(sfr_kind="fibre")),
    }
    both = combine(parts, calibrate=True)
    np.testing.assert_allclose(both.table["log_sfr"], whole.table["log_sfr"])
    assert both.conventions.sfr_kind == "total"


def with_units(units, **columns):
    table = pd.DataFrame(columns)
    table.attrs["units"] = units
    return table


def test_a_standard_column_is_pooled_under_one_name_and_in_one_unit():
    first = with_units({"log_re": "dex(kpc)"}, log_mass=[10.0], log_re=[0.5])
    units = {"log_re": "dex(pc)", "LOG_MASS": "dex(Msun/h)"}
    both = combine({"a": first, "b": with_units(units, LOG_MASS=[10.0], log_re=[3.5])})
    np.testing.assert_allclose(both.table["log_re"], [0.5, 0.5])
    np.testing.assert_allclose(both.table["log_mass"], [10, 10 - np.log10(0.7)])


def test_another_column_is_never_pooled_in_two_units():
    def pooled(*units):
        return combine({unit: with_units({"sigma": unit}, sigma=[200.0]) for unit in units})

    assert len(pooled("km/s", "km s-1")) == 2
    with pytest.raises(KinregError, match="sigma in km/s and in m/s"):
        pooled("km/s", "m/s")


def test_what_is_assumed_of_an_undeclared_survey_is_said():
    both = combine({"a": survey(1, cosmology_h=1), "b": plain(survey(2))})
    assert (
        "b: Assumed h = 1, a Chabrier IMF, circularised radii, as in the other rows." in both.notes
    )
    neither = combine({"a": plain(survey(1)), "b": plain(survey(2))})
    assert "other rows" not in " ".join(neither.notes)
