import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError
from tests import archives

DR14, DR17, DYNPOP, DRPALL = archives.manga_tables()
GRAHAM = ("seeing_graham",)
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


def test_real_dr14_masses_are_on_the_nsas_scale_and_are_cited_as_dr14(shared):
    pipe3d, drpall = shared / "data" / "manga", shared / "data" / "manga-more" / "mpl5_cat.fits"
    alone, both, nsa = (
        kinreg.load_survey("manga", path=path, min_log_mass=0)
        for path in (pipe3d, [pipe3d, drpall], drpall)
    )
    masses = [sample.table.set_index("id")["log_mass"] for sample in (alone, both, nsa)]
    assert (masses[0] - masses[2]).median() == pytest.approx(0, abs=0.01)
    assert (masses[1] - masses[2]).abs().max() < 1e-9
    assert "Abolfathi" in str(both.citations)
    assert "2022" not in str(both.citations)


def test_real_dr17_has_the_nsas_shapes_and_no_lambda(shared):
    files = sorted((shared / "data" / "manga-dr17").iterdir())
    pipe3d, drpall = (kinreg.load_survey("manga", path=f).table.set_index("id") for f in files)
    assert (pipe3d["ellipticity"] - drpall["ellipticity"]).abs().quantile(0.9) < 0.01
    assert "lambda_r" not in pipe3d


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
        ([DR17], ["log_sfr"], "halpha_fov", ()),
        ([DR17, DRPALL], ["log_sfr", "weight", "psf_fwhm"], "halpha_fov", ()),
        ([DYNPOP], ["lambda_r"], None, GRAHAM),
        ([DRPALL], ["weight"], None, ()),
        ([DYNPOP, DR17, DRPALL], ["lambda_r", "log_sfr", "weight"], "halpha_fov", GRAHAM),
    ],
)
def test_each_catalogue_is_converted(load, names, columns, sfr_kind, held):
    sample = load(*names)
    assert_true_to_life(sample, COMMON + columns)
    assert (sample.conventions.sfr_kind, sample.conventions.lambda_corrections) == (sfr_kind, held)
    assert len(sample.sources) == len(names)


def test_dr17s_lambda_is_never_used(load, tables):
    tables[DR17] = tables[DR17].drop(columns="QCFLAG")
    with pytest.raises(KinregError, match="kinreg fetch manga"):
        kinreg.classify(load(DR17, DRPALL))
    with pytest.raises(KinregError, match="no slow rotators"):
        load(columns={"lambda_r": "Lambda_Re"})


def test_errors_come_with_their_own_values(load):
    alone, with_nsa = load(DR14).table, load(DRPALL).table
    np.testing.assert_allclose(alone[["log_mass_err", "log_sfr_err"]].mean(), [0.09, 0.06])
    assert list(with_nsa.filter(like="_err")) == ["log_sfr_err"]


def test_any_column_can_be_replaced_or_declared_again(load, tables):
    truth = archives.truth("manga")[:60]
    tables[DR14]["log_sfr_ssp"] = tables[DR14]["log_sfr_ha"] + 0.5
    tables[DR14]["log_mass"] += 0.01
    tables[DRPALL]["nsa_sersic_mass"] = 10 * tables[DRPALL]["nsa_elpetro_mass"]

    def change(name, *files, **options):
        return (load(*files, min_log_mass=0, **options).table[name] - truth[name]).mean()

    assert change("log_mass", DR14) == pytest.approx(0.01)
    assert change("log_mass", imf="chabrier") == pytest.approx(0.01 - 0.2 - np.log10(0.61))
    assert change("log_mass", DRPALL) == pytest.approx(0)
    assert change("log_mass", columns={"log_mass": "log_mass"}) == pytest.approx(0.01)
    sersic = {"log_mass": {"from": "nsa_sersic_mass", "scale": "linear"}}
    assert change("log_mass", columns=sersic) == pytest.approx(1)
    assert change("log_sfr", columns={"log_sfr": "log_sfr_ssp"}) == pytest.approx(0.5)
    other = load(columns={"log_sfr": "log_sfr_ssp"}, sfr_kind="total")
    assert other.conventions.sfr_kind == "total"
    assert "log_sfr_err" not in other.table
    with pytest.raises(KinregError, match="Did you mean 'log_sfr_ssp'"):
        load(columns={"log_sfr": "log_sfr_sp"})


def test_a_bad_cube_of_a_galaxy_with_a_good_one_is_no_galaxy_lost(load, tables):
    cubes = tables[DYNPOP]
    tables[DYNPOP] = pd.concat([cubes[:1].assign(plateifu="1-1", Qual=-1), cubes])
    sample = load(DYNPOP)
    assert sample.table["id"].tolist() == cubes["plateifu"].tolist()
    assert sum(len(cut.removed) for cut in sample.history if cut.lost) == 0


def test_quality_flags_cut_but_gaps_in_drpall_do_not(load, tables):
    tables[DYNPOP].loc[0, "Qual"] = -1
    tables[DYNPOP].loc[1, "drp3qual"] = 0
    tables[DR17].loc[2, "QCFLAG"] = 3
    tables[DRPALL].loc[[3, 4], "drp3qual"] = [2**30 + 64, 64]
    tables[DRPALL].loc[5, "esweight"] = -999
    tables[DRPALL] = tables[DRPALL].drop(6)
    sample = load(DYNPOP, DR17, DRPALL)
    assert sample.table["id"].tolist() == tables[DYNPOP]["plateifu"][4:].tolist()
    assert sample.cuts["removed"][1:4].tolist() == [2, 1, 1]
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


@pytest.mark.parametrize(
    ("name", "layout", "year"),
    [
        ("GSWLC-X2.dat.gz", 24, 2018),
        ("GSWLC-X1.dat", 26, 2016),
        ("GSWLC-X2.dat", "RA Decl logSFR_SED e_logSFR_SED", 2018),
        ("GSWLC-M2.csv", "RAdeg DEdeg logSFR e_logSFR", 2018),
        (
            "hlsp_gswlc_galex-sdss-wise_multi_x1_multi_v1_cat.csv",
            "RA DECL LOGSFRSED LOGSFRSEDERR",
            2016,
        ),
    ],
)
def test_gswlc_in_the_folder_gives_total_rates(load, tmp_path, name, layout, year):
    truth, rows = archives.truth("manga")[:60], np.zeros((60, 26))
    rows[:, 12] = 0.25
    rows[:, [5, 6, 11]] = truth[["ra", "dec", "log_sfr"]] + [0, 0, 0.5]
    rows[0, 11] = -99
    if isinstance(layout, int):
        np.savetxt(tmp_path / name, rows[:, :layout], "%.7f")
    else:
        labelled = pd.DataFrame(rows[:, [5, 6, 11, 12]], columns=layout.split())
        labelled.to_csv(tmp_path / name, sep=" " if ".dat" in name else ",", index=False)
    sample = load(DYNPOP, DR14)
    assert (sample.table["log_sfr_err"][1:] == 0.25).all()
    assert any(f"Salim et al. {year}" in paper for paper in sample.citations)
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
