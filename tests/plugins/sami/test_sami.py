import shutil

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError
from kinreg.catalogue import upper_limits
from tests import archives


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return archives.write_sami(tmp_path_factory.mktemp("sami"))


@pytest.fixture(scope="module")
def real(shared):
    data = shared / "data" / "sami"
    return kinreg.load_survey("sami", path=data, sfr_table=data / "sfr.csv")


def test_the_recipes_counts(real):
    remaining = dict(zip(real.cuts["cut"], real.cuts["remaining"], strict=True))
    assert remaining["best cube, not a star"] == 3068
    assert remaining["has lambda_r and ellipticity"] == 1833
    assert len(real) == 1748
    steps = [[], ["seeing"], None]
    assert [kinreg.classify(real, corrections=c)["slow"].sum() for c in steps] == [224, 118, 112]
    assert [cut.lost for cut in real.history[:2]] == [False, True]


def test_every_column_matches_the_reference(real, sami):
    reference = sami.set_index(sami["catid"].astype(str)).drop(columns="catid")
    ours = kinreg.classify(real).set_index("id")[list(reference)].dropna()
    assert (len(ours), ours["slow"].sum()) == (1486, 88)
    # The reference deprojects the roundest galaxies with a lower floor on ε.
    same = reference[reference["ellipticity"] >= 0.05]
    np.testing.assert_allclose(ours.loc[same.index].astype(float), same, atol=1e-5)


def test_published_errors_are_carried_into_dex(real, shared):
    table = real.table.set_index(real.table["id"].astype(int))
    reference = pd.read_csv(shared / "reference" / "sami_all.csv", index_col="catid")
    assert (table["lambda_r_err"] - reference["lambda_r_err"]).abs().max(skipna=False) < 1e-5
    raw = pd.read_csv(shared / "data" / "sami" / "sami_dr3.DensityCatDR3.csv", index_col="catid")
    first_order = raw["surfacedensity_err"] / raw["surfacedensity"] / np.log(10)
    assert (table["log_sigma5_err"] / first_order).median() == pytest.approx(1, abs=0.05)
    assert table[["log_age_err", "metallicity_err"]].min().min() >= 0


def test_hosts_are_the_references_and_members_lie_near_their_cluster(real, shared):
    reference = pd.read_csv(shared / "reference" / "sami_all.csv", dtype={"catid": str})
    table = real.table.merge(reference[["catid", "host"]], left_on="id", right_on="catid")
    assert len(table) == 1748
    assert len(table.groupby(["host_x", "host_y"])) == table["host_x"].nunique() == 9
    field, members = table[table["host_x"] == "field"], table[table["member"] == 1]
    assert field["r_r200"].isna().all()
    assert (field["member"] == 0).all()
    assert members["r_r200"].between(0, 2).all()
    assert members["r_r200"].corr(members["log_sigma5"]) < -0.5
    assert members.groupby("host_x")["redshift"].std().max() < 0.005


def test_a_real_tap_export_without_the_mge_columns_is_refused(shared, tmp_path):
    archives.write_sami(tmp_path, without=["CubeObs", "samiDR3Stelkin"])
    shutil.copytree(shared / "data" / "sami-tap", tmp_path, dirs_exist_ok=True)
    with pytest.raises(KinregError, match=r"lambdar_re_mge.*Export every column"):
        kinreg.load_survey("sami", path=tmp_path)


def test_both_dialects_give_the_best_cube_and_the_vst_row(folder, tmp_path):
    web = kinreg.load_survey("sami", path=folder)
    tap = kinreg.load_survey("sami", path=archives.write_sami(tmp_path, "tap"))
    pd.testing.assert_frame_equal(web.table, tap.table)
    columns = ["lambda_r", "ellipticity", "log_re", "log_sigma5", "log_age", "metallicity"]
    np.testing.assert_allclose(web.table[columns], archives.truth("sami")[columns], atol=1e-6)
    assert web.cuts["removed"].tolist() == [151, 0, 0]
    assert web.table["cluster"].equals((web.table["log_sigma5"] >= 1).astype(float))
    np.testing.assert_array_equal(web.table["morphology"][:5], [0, 1.5, 3, np.nan, np.nan])


def test_h_alpha_non_detections_stay_at_the_floor(folder):
    sample, truth = kinreg.load_survey("sami", path=folder, sfr_floor=-13), archives.truth("sami")
    undetected = truth.log_sfr - truth.log_mass < -12.4
    expected = truth.log_sfr.mask(undetected, truth.log_mass - 13)
    np.testing.assert_allclose(sample.table["log_sfr"], expected)
    assert sample.conventions.sfr_kind == "halpha_re"
    assert any(f"Set {undetected.sum()} star" in note for note in sample.notes)


def test_h_alpha_non_detections_can_be_limits(folder):
    table = kinreg.load_survey("sami", path=folder, sfr_nondetections="limit").table
    truth = archives.truth("sami")
    undetected = truth.log_sfr - truth.log_mass < -12.4
    assert np.array_equal(np.isfinite(upper_limits(table, "log_sfr")), undetected)
    np.testing.assert_allclose(table["log_sfr_err"][~undetected], 0.1 / np.log(10), rtol=0.01)


def test_absent_optional_tables_cost_no_rows_and_the_remedy_is_given(tmp_path):
    optional = ["DensityCatDR3", "SSPAperturesDR3", "VisualMorphologyDR3", "EmissionLine1compDR3"]
    table = kinreg.classify(
        kinreg.load_survey("sami", path=archives.write_sami(tmp_path, without=optional))
    )
    assert len(table) == 1500
    with pytest.raises(KinregError, match="set sfr_table"):
        kinreg.fit(table, outcome="slow", predictors=["log_sfr"])


def test_an_absent_required_table_is_named(tmp_path):
    with pytest.raises(KinregError, match=r"lacks sami_dr3\.InputCatClustersDR3"):
        kinreg.load_survey(
            "sami", path=archives.write_sami(tmp_path, without=["InputCatClustersDR3"])
        )


def test_own_rates_by_identifier_with_their_conventions(folder):
    rates = pd.DataFrame({"NAME": [1002, 1000, 1001], "SFR": [-99, 10, 0]})
    column = {"from": "SFR", "scale": "linear"}
    own = {"path": rates, "column": column, "key": "NAME", "imf": "salpeter", "kind": "fibre"}
    sample = kinreg.load_survey("sami", path=folder, sfr_table=own, sfr_floor=-13)
    first, second, third = sample.table.iloc[:3].itertuples()
    assert first.log_sfr == pytest.approx(np.log10(6.3))
    assert second.log_sfr == pytest.approx(second.log_mass - 13)
    assert np.isnan(third.log_sfr)
    assert (first.quenched, second.quenched) == (0, 1)
    assert (len(sample), sample.conventions.sfr_kind) == (1500, "fibre")


def test_own_rates_by_position(folder):
    rates = archives.truth("sami")[["ra", "dec", "log_sfr"]]
    sample = kinreg.load_survey("sami", path=folder, sfr_table=rates[::-1])
    np.testing.assert_allclose(sample.table["log_sfr"], rates["log_sfr"])


@pytest.mark.parametrize(
    ("rates", "remedy"),
    [({"catid": [1000], "SFR": [1]}, "column = "), ({"name": [1000], "log_sfr": [1]}, "key = ")],
)
def test_unclear_rates_are_refused(folder, rates, remedy):
    with pytest.raises(KinregError, match=remedy):
        kinreg.load_survey("sami", path=folder, sfr_table=pd.DataFrame(rates))


def test_density_settings(folder):
    bright = kinreg.load_survey("sami", path=folder, density="surfacedensity_m19").table
    np.testing.assert_allclose(bright["log_sigma5"], archives.truth("sami").log_sigma5 - 1)
    clean = kinreg.load_survey("sami", path=folder, unflagged_density_only=True).table
    assert (len(clean), clean["log_sigma5"].count()) == (1500, 750)
