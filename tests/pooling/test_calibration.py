from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.pooling import TooFewMatches, combine, cross_calibrate
from kinreg.pooling.offsets import measure
from tests.benchmarks.offsets import coverage, mismatched_pairs


@pytest.fixture(scope="module")
def ours():
    return kinreg.load_survey("simulated", n=400)


@pytest.fixture(scope="module")
def theirs(ours):
    """Half of the same galaxies, renamed, at h = 1, with other zero points and H-alpha rates."""
    noisy = kinreg.load_survey("simulated", n=400, cosmology_h=1, errors={"log_sfr": 0.1})
    table = noisy.table[::-2].filter(["ra", "dec", "log_mass", "log_sfr", "quenched", "lambda_r"])
    for name, offset in {"log_mass": -0.2, "log_sfr": -0.5, "lambda_r": -0.01}.items():
        table[name] += offset
    return Sample(table, "theirs", Conventions(h=1, sfr_kind="halpha_re"))


def test_the_real_dr14_masses_lie_below_the_nsas(shared):
    data, uncut = shared / "data", {"min_log_mass": 0}
    nsa = kinreg.load_survey("manga", path=data / "manga-more" / "mpl5_cat.fits", **uncut)
    dr14 = kinreg.load_survey("manga", path=data / "manga", imf="salpeter", **uncut)
    found = cross_calibrate(nsa, dr14)
    mass = found.table.loc["log_mass"]
    assert mass["offset"] == pytest.approx(-0.20, abs=0.01)
    assert mass["trend"] < -3 * mass["trend_error"]
    assert mass["n"] > 2600
    # The trend that an offset leaves is far larger than the offset's own error.
    assert found.apply(dr14).conventions.zero_points["log_mass"].error > 10 * mass["error"]


@pytest.mark.parametrize("n", [20, 100])
def test_intervals_are_calibrated_despite_mismatches(n):
    offset, trend = coverage(n, 600)
    assert 0.92 < offset < 0.98
    assert trend > 0.92


def test_real_dr17_masses_share_samis_scale_and_its_rates_do_not(shared):
    data = shared / "data"
    sami = kinreg.load_survey("sami", path=data / "sami", sfr_table=data / "sami" / "sfr.csv")
    dr17 = kinreg.load_survey("manga", path=data / "manga-dr17" / "SDSS17Pipe3D_v3_1_1.fits")
    found = cross_calibrate(sami, dr17)
    assert found.table.loc["log_mass", "offset"] == pytest.approx(0.04, abs=0.02)
    assert found.table.loc["log_sfr", "offset"] < -0.2
    # Passive galaxies are off by far more than the offset's own error.
    assert found.apply(dr17).conventions.zero_points["log_sfr"].error > 0.12
    both = combine({"sami": sami, "manga": dr17}, calibrate=True)
    assert len(both) == len(sami) + len(dr17) - found.matched


def test_a_trend_is_found_but_noise_in_one_catalogue_is_none():
    rng = np.random.default_rng(1)
    assert measure(*mismatched_pairs(rng, 5000, -0.1))["trend"] == pytest.approx(-0.1, abs=0.02)
    exact = rng.normal(10.4, 0.5, 20_000)
    found = measure(exact, rng.normal(exact, 0.2))
    assert abs(found["trend"]) < 2 * found["trend_error"]


def test_offsets_are_measured_after_converting_conventions(ours, theirs):
    table = cross_calibrate(ours, theirs).table
    assert list(table.index) == ["log_mass", "log_sfr", "lambda_r"]
    np.testing.assert_allclose(table["offset"], [-0.2, -0.5, -0.01], atol=0.02)
    assert table.loc["log_sfr", "scatter"] == pytest.approx(0.1, abs=0.02)
    assert (table["n"] == 200).all()


def test_applying_converts_the_kind_of_rate_once_and_leaves_lambda(ours, theirs):
    calibration = cross_calibrate(ours, theirs)
    once = calibration.apply(theirs)
    assert once.conventions.sfr_kind == "total"
    np.testing.assert_allclose(once.table["log_mass"], ours.table["log_mass"][::-2])
    assert once.table["lambda_r"].equals(theirs.table["lambda_r"])
    passive = once.table["log_sfr"] - once.table["log_mass"] < -11
    assert (once.table["quenched"] == passive).all()
    for again in (calibration.apply(once), cross_calibrate(ours, once).apply(once.table)):
        np.testing.assert_allclose(again.table["log_sfr"], once.table["log_sfr"], atol=1e-5)
    with pytest.raises(KinregError, match="defines the classes"):
        calibration.apply(theirs, ["lambda_r"])
    fibre = replace(theirs, conventions=Conventions(h=1, sfr_kind="fibre"))
    with pytest.raises(KinregError, match="measured for 'halpha_re'"):
        calibration.apply(fibre)


def test_identifiers_match_however_written_and_repeats_count_once(ours):
    first = pd.DataFrame({"id": range(50), "log_mass": ours.table["log_mass"][:50]})
    second = first.assign(id=first["id"].map("{:03}".format), log_mass=first["log_mass"] + 0.1)
    found = cross_calibrate(pd.concat([first, first[:5]]), pd.concat([second[::-1], second[:9]]))
    assert found.table.loc["log_mass", ["offset", "n"]].tolist() == pytest.approx([0.1, 50])


def test_too_few_or_false_matches_are_refused(ours, theirs):
    with pytest.raises(TooFewMatches, match="share 4 galaxies"):
        cross_calibrate(ours, theirs.table[:4])
    with pytest.raises(TooFewMatches, match="share 0 galaxies"):
        cross_calibrate(ours, strangers := kinreg.load_survey("simulated", n=400, seed=1))
    with pytest.raises(TooFewMatches, match="different galaxies"):
        cross_calibrate(ours, strangers, on="id")
    with pytest.raises(TooFewMatches, match="neither positions"):
        cross_calibrate(ours, theirs.table[["log_mass"]])
    with pytest.raises(TooFewMatches, match="0 have log_mass"):
        cross_calibrate(ours, theirs.table.assign(log_mass=np.nan), columns=["log_mass"])


def test_the_figure_has_a_panel_for_each_column_and_says_that_it_is_simulated(ours, theirs):
    figure = kinreg.figures.zero_points(cross_calibrate(ours, theirs))
    assert len(figure.axes) == 3
    assert "Simulated data" in figure.get_suptitle()
    assert min(figure.axes[0].get_ylim()) < -0.2 < 0 <= max(figure.axes[0].get_ylim())
