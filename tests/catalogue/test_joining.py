import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord

from kinreg import Conventions, KinregError
from kinreg.catalogue import Join, Sample, align, as_sample

LONG = 1237648720693755918


@pytest.fixture
def sample():
    table = {"id": [str(LONG), str(LONG + 1), None], "log_mass": [10.0, 11.0, 9.0]}
    return Sample(pd.DataFrame(table, index=[9, 4, 4]).assign(ra=[359.9999, 10, 20], dec=60.0))


def test_a_join_costs_no_row_and_no_digit(sample, tmp_path):
    (path := tmp_path / "halos.csv").write_text(f"OBJID,halo\n{LONG + 1},13.5\n,12\n5,1\n5,2\n")
    joined = Join(path=path, key="objid").apply(sample)
    np.testing.assert_array_equal(joined.table["halo"], [np.nan, 13.5, np.nan])
    assert joined.table.index.tolist() == [9, 4, 4]
    assert "1 of 3 galaxies matched" in joined.notes[0]
    assert joined.sources == (path,)
    assert "halo" not in sample.table

    other = pd.DataFrame({"id": [LONG], "group": [LONG + 7], "central": [True], "x": [1.0]})
    table = sample.join(other).table
    assert table["group"].tolist() == [LONG + 7, pd.NA, pd.NA]
    assert table.dtypes.iloc[-2:].tolist() == ["boolean", "float64"]


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        ({"id": [LONG, LONG], "x": [1, 2]}, {}, "would duplicate 1 "),
        ({"id": [1], "x": [1]}, {}, "matches no galaxy"),
        ({"id": [], "x": []}, {}, "matches no galaxy"),
        ({"id": [float(LONG)], "x": [1]}, {}, "lost their last digits"),
        ({"name": [LONG]}, {}, "`key`"),
        ({"id": [LONG], "log_mass": [1]}, {"columns": ["log_mass"]}, "already has"),
        (
            {"id": [LONG], "a": [1]},
            {"columns": {"log_re": {"from": "a", "scale": "log", "axis": "major"}}},
            "major",
        ),
        ({"ra": [10, 10], "dec": [60, 60]}, {"on": "sky"}, "would duplicate 1 "),
        ({"ra": [50], "dec": [60]}, {"on": "sky"}, "no galaxy within 2 arcsec"),
        ({"ra": [np.nan], "dec": [60]}, {"on": "sky"}, "no galaxy within 2 arcsec"),
        ({"ra": [10], "dec": [60]}, {"on": "sky", "radius_arcsec": -1}, "radius_arcsec"),
    ],
)
def test_a_join_that_goes_wrong_says_so(sample, other, options, cause):
    with pytest.raises(KinregError, match=cause):
        sample.join(pd.DataFrame(other), **options)


def test_a_clashing_name_keeps_both_columns(sample):
    joined = sample.join(pd.DataFrame({"id": [LONG], "LOG_MASS": [10.2]}))
    assert joined.table[["log_mass", "LOG_MASS_joined"]].iloc[0].tolist() == [10, 10.2]
    assert "keeps its own" in joined.notes[1]


def test_joined_columns_can_be_mapped_and_bring_their_flags(sample):
    other = pd.DataFrame({"id": [LONG, LONG + 1], "SFR": [1.0, 0.0], "unwanted": 1})
    table = sample.join(other, columns={"log_sfr": {"from": "SFR", "scale": "linear"}}).table
    assert list(table) == [*sample.table, "log_sfr", "quenched"]
    np.testing.assert_array_equal(table.iloc[:, -2:], [[0, 0], [-1, 1], [np.nan, np.nan]])


def test_sky_join_crosses_zero_and_reads_sexagesimal(sample):
    other = pd.DataFrame({"RAJ": ["00:00:00.1", "00:40:01"], "DEJ": "+60:00:00", "x": [1, 2]})
    joined = sample.join(other, on="sky", key=("RAJ", "DEJ"), columns=["x"])
    assert joined.table["x"].tolist() == [1, pd.NA, pd.NA]


def test_sky_join_matches_astropy():
    rng = np.random.default_rng(1)
    ours, theirs = (
        pd.DataFrame(rng.uniform(70, 70.05, (200, 2)), columns=["ra", "dec"]) for _ in "ab"
    )
    joined = Sample(ours).join(theirs.assign(row=range(200)), on="sky", radius_arcsec=4)
    here, there = (SkyCoord(table["ra"], table["dec"], unit="deg") for table in (ours, theirs))
    nearest, separation, _ = here.match_to_catalog_sky(there)
    expected = np.where(separation.arcsec < 4, nearest, -1)
    assert 20 < np.sum(expected >= 0) < 180
    np.testing.assert_array_equal(joined.table["row"].fillna(-1), expected)
    assert "took the nearest" in joined.notes[0]


@pytest.mark.parametrize("written", [[17.0, 1e5], ["0017", "1e+05"], ["17.00", "+100000"]])
def test_whole_numbers_match_however_they_are_written(written):
    joined = Sample(pd.DataFrame({"id": [100_000, 17]})).join({"id": written, "x": [1, 2]})
    assert joined.table["x"].tolist() == [2, 1]


def test_zeros_that_tell_galaxies_apart_count_and_fill_values_match_nothing():
    other = {"id": ["017", "17", "-99", "-99"], "x": [1, 2, 3, 4]}
    assert Sample(pd.DataFrame({"id": ["17", "-99"]})).join(other).table["x"].tolist() == [2, pd.NA]


def test_repeated_names_stop_nothing_unless_they_are_used(sample, tmp_path):
    (path := tmp_path / "halos.csv").write_text(f"id,halo,err,n,err\n{LONG},13,1,5,2\n")
    for columns in (None, ["halo"], {"halo": "halo"}):
        assert sample.join(path, columns=columns).table["halo"].iloc[0] == 13
    with pytest.raises(KinregError, match="could mean"):
        sample.join(path, columns=["err"])


def test_a_joined_table_is_read_and_converted_as_it_is_described(sample, tmp_path):
    (path := tmp_path / "rates.txt").write_text(f"{LONG} 10\n{LONG + 1} 0\n")
    columns = {"log_sfr": {"from": "S", "scale": "linear"}}
    joined = sample.join(path, names=["id", "S"], columns=columns, h=1.4, sfr_kind="fibre")
    np.testing.assert_allclose(joined.table["log_sfr"], [1 + np.log10(4), 11 - 12, np.nan])
    assert (joined.conventions.sfr_kind, joined.conventions.h) == ("fibre", 0.7)


def test_rows_that_the_reader_skipped_are_noted(sample, tmp_path):
    (path := tmp_path / "halos.csv").write_text(f"id,halo\n{LONG},13\n# {LONG + 1},12\n5,11\n")
    assert "Skipped 1" in sample.join(path).notes[0]


def test_masses_of_a_stated_h_stay_declared_in_a_sample_that_had_none():
    joined = as_sample({"id": [1]}).join({"id": [1], "log_mass": [10.0]}, h=1)
    aligned = align(joined, Conventions(h=1), needed=["log_mass"])
    np.testing.assert_allclose(aligned.table["log_mass"], 10)
    assert "imf" in joined.undeclared
