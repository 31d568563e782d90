import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError
from tests import archives

DR14, DR17, DYNPOP, DRPALL = archives.manga_tables()
COMMON = ["log_mass", "log_re", "ellipticity", "redshift"]


@pytest.fixture
def tables():
    return {name: table[:60].copy() for name, table in archives.manga_tables().items()}


@pytest.fixture
def load(tables, tmp_path):
    def write_and_load(*names, **options):
        for name in names:
            (tmp_path / name).write_bytes(archives.as_fits(tables[name]))
        return kinreg.load_survey("manga", **{"path": tmp_path} | options)

    return write_and_load


def assert_true_to_life(sample, columns):
    np.testing.assert_allclose(
        sample.table[columns], archives.truth("manga")[columns][:60], 0, 1e-6
    )


def test_real_pipe3d_has_332_slow_cubes_before_cuts(shared):
    path = shared / "data" / "manga"
    uncut = {"min_log_mass": 0, "quality_cuts": False, "one_per_galaxy": False}
    table = kinreg.classify(kinreg.load_survey("manga", path=path, **uncut))
    assert (len(table), table["slow"].sum()) == (2755, 332)
    cut = kinreg.load_survey("manga", path=path)
    assert 45 <= cut.cuts.set_index("cut").loc["one cube for each galaxy", "removed"] <= 55
    assert cut.table["log_sfr"].dropna().between(-4, 2).all()


def test_real_drpall_masses_agree_with_an_independent_catalogue(shared):
    path = shared / "data" / "manga" / "xGASS_MaNGA_GSWLC.fits"
    ours = kinreg.load_survey("manga", path=path).table.set_index("id")
    gswlc = kinreg.read_table(path).set_index("plateifu")["lgM"]
    # Leaving h = 1 would put them 0.31 dex lower.
    assert abs((ours["log_mass"] - gswlc).median()) < 0.2
    assert ours["weight"].min() >= 0


@pytest.mark.parametrize(
    ("names", "columns", "sfr_kind", "held"),
    [
        ([DR14], ["lambda_r", "log_sfr"], "halpha_fov", ()),
        ([DR17, DRPALL], ["lambda_r", "log_sfr", "weight", "psf_fwhm"], "halpha_fov", ()),
        ([DYNPOP], ["lambda_r"], None, ("seeing",)),
        ([DRPALL], ["weight"], None, ()),
        ([DYNPOP, DR17, DRPALL], ["lambda_r", "log_sfr", "weight"], "halpha_fov", ("seeing",)),
    ],
)
def test_each_catalogue_is_converted(load, names, columns, sfr_kind, held):
    sample = load(*names)
    assert_true_to_life(sample, COMMON + columns)
    assert (sample.conventions.sfr_kind, sample.conventions.lambda_corrections) == (sfr_kind, held)
    assert len(sample.sources) == len(names)


def test_the_meaning_of_dr17s_ellip_is_not_guessed(load):
    with pytest.raises(KinregError, match="pipe3d_ellip"):
        load(DR17)
    assert_true_to_life(load(DR17, pipe3d_ellip="eccentricity"), COMMON)


def test_quality_flags_cut_but_gaps_in_drpall_do_not(load, tables):
    tables[DYNPOP].loc[0, "Qual"] = -1
    tables[DYNPOP].loc[1, "drp3qual"] = 0
    tables[DR17].loc[2, "QCFLAG"] = 3
    tables[DRPALL].loc[[3, 4], "drp3qual"] = [2**30 + 64, 64]
    tables[DRPALL].loc[5, "esweight"] = -999
    tables[DRPALL] = tables[DRPALL].drop(6)
    sample = load(DYNPOP, DR17, DRPALL)
    assert sample.table["id"].tolist() == tables[DYNPOP]["plateifu"][4:].tolist()
    assert sample.cuts["removed"][:3].tolist() == [2, 1, 1]
    assert sample.table["weight"].isna().sum() == 2
    assert len(load(quality_cuts=False)) == 60


def test_the_more_complete_of_two_cubes_is_kept_in_any_order(load, tables):
    cubes = tables[DR14]
    again = cubes[:2].assign(plateifu=["1-1", "1-2"], objdec=cubes["objdec"][:2] + 1e-4)
    again.loc[0, "lambda_re"] = np.nan
    for rows in (pd.concat([again, cubes]), pd.concat([cubes, again])):
        tables[DR14] = rows
        assert set(load(DR14).table["id"]) == set(cubes["plateifu"]) - {"8001-1901"} | {"1-2"}


def test_repeats_are_found_by_mangaid_without_positions(load, tables):
    tables[DYNPOP] = tables[DYNPOP].drop(columns=["obj_ra", "obj_dec"])
    tables[DYNPOP].loc[1, "mangaid"] = "1-0"
    assert len(load(DYNPOP)) == 59


def test_gswlc_in_the_folder_gives_total_rates(load, tmp_path):
    truth, rows = archives.truth("manga")[:60], np.zeros((60, 24))
    rows[:, [5, 6, 11]] = truth[["ra", "dec", "log_sfr"]] + [0, 0, 0.5]
    rows[0, 11] = -99
    np.savetxt(tmp_path / "GSWLC-X2.dat.gz", rows, "%.7f")
    sample = load(DYNPOP, DR14)
    expected = (truth["log_sfr"] + 0.5).mask(truth.index == 0)
    np.testing.assert_allclose(sample.table["log_sfr"], expected, atol=1e-6)
    assert sample.conventions.sfr_kind == "total"
    assert sample.table["quenched"][1:].equals((expected - truth.log_mass < -11)[1:].astype(float))


def test_another_catalogue_through_a_mapping(load, tables, tmp_path):
    truth, path = archives.truth("manga")[:60], tmp_path / "mine.csv"
    own = {"CUBE": tables[DRPALL]["plateifu"], "LAM": truth.lambda_r, "SFR": 10**truth.log_sfr}
    pd.DataFrame(own).to_csv(path, index=False)
    columns = {"plateifu": "CUBE", "lambda_r": "LAM", "log_sfr": {"from": "SFR", "scale": "linear"}}
    stated = {"lambda_corrections": ["seeing"], "sfr_kind": "total"}
    sample = load(DRPALL, path=[path, tmp_path], columns=columns, **stated)
    assert_true_to_life(sample, [*COMMON, "lambda_r", "log_sfr", "weight"])
    at_h_1 = load(path=[path, tmp_path], columns=columns, cosmology_h=1, min_log_mass=0)
    np.testing.assert_allclose(at_h_1.table["log_mass"], truth.log_mass + np.log10(0.49))
    assert kinreg.classify(sample, corrections=["seeing"])["slow"].equals(
        kinreg.classify(truth)["slow"]
    )
    with pytest.raises(KinregError, match="`columns`"):
        load(path=path)
    with pytest.raises(KinregError, match="needs path and columns"):
        load(imf="salpeter")
