import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError
from tests import archives


@pytest.fixture
def export():
    tables = archives.sdss_tables()
    photo = tables["PhotoObjAll"].drop(columns=["z", "objID"])
    joined = tables["SpecObjAll"].merge(tables["galSpecExtra"]).join(photo)
    return joined[joined["z"] <= 0.1][:200]


@pytest.fixture
def load(tmp_path):
    def write_and_load(table, **options):
        (tmp_path / "result.csv").write_text(f"#Table1\n{table.to_csv(index=False)}")
        return kinreg.load_survey("sdss", path=tmp_path / "result.csv", **options)

    return write_and_load


def test_real_xgass(shared):
    sample = kinreg.load_survey("sdss", path=shared / "data" / "sdss")
    assert len(sample.table[["log_mass", "log_sfr", "log_re", "round", "weight"]].dropna()) == 996
    assert sample.table["log_sfr_err"].min() > 0
    assert 0.05 < sample.table["log_sfr_err"].median() < 0.3


def test_xgass_format(load):
    row = {"GASS": 1, "zSDSS": 0.05, "lgMstar": 10, "petrR50_r": 5, "expAB_r": 0.7, "weight": 2}
    table = pd.DataFrame([row | {"SFR_best": 10}, row | {"GASS": 2, "SFR_best": -99}])
    sample = load(table)
    expected = [[10, 1, np.log10(5 * 0.9776), 0.3, 2], [10, np.nan, np.log10(5 * 0.9776), 0.3, 2]]
    columns = ["log_mass", "log_sfr", "log_re", "ellipticity", "weight"]
    np.testing.assert_allclose(sample.table[columns], expected, atol=1e-4)
    with pytest.raises(KinregError, match="only total"):
        load(table, sfr="fibre")


def test_conventions_and_their_settings(export, load):
    truth, columns = archives.truth("volume", 3000).loc[export.index], ["log_sfr", "log_re"]
    total, fibre = load(export), load(export, sfr="fibre", radius="petrosian")
    np.testing.assert_allclose(total.table[columns], truth[columns], atol=1e-6)
    shifted = truth[columns] + [-0.6, np.log10(1.1)]
    np.testing.assert_allclose(fibre.table[columns], shifted, atol=1e-6)
    assert (total.conventions.sfr_kind, fibre.conventions.sfr_kind) == ("total", "fibre")
    np.testing.assert_allclose(total.table[["log_mass_err", "log_sfr_err"]], 0.15)
    assert total.table["id"].tolist() == export["specObjID"].tolist()


def test_the_papers_cuts(export, load):
    export = export.reset_index(drop=True)
    changes = [("class", "STAR"), ("zWarning", 4), ("z", 0.005), ("z", 0.11), ("lgm_tot_p50", 9.4)]
    for row, (column, value) in enumerate(
        [*changes, ("lgm_tot_p50", -9999), ("sfr_tot_p50", -9999)]
    ):
        export.loc[row, column] = value
    export.loc[[7, 8], "bestObjID"] = "0"
    repeat = export[10:11].assign(specObjID="1", sciencePrimary=0)
    sample = load(pd.concat([repeat, export]))
    assert sample.table["id"].tolist() == export["specObjID"][6:].tolist()
    assert sample.cuts["removed"].tolist() == [1, 1, 1, 2, 1, 1]
    assert [cut.lost for cut in sample.history[:4]] == [False, True, False, True]


def test_the_subsample_depends_on_the_seed_and_not_on_row_order(export, load):
    def drawn(table, seed):
        return set(load(table, subsample=50, seed=seed).table["id"])

    assert len(drawn(export, 1)) == 50
    assert drawn(export, 1) == drawn(export[::-1], 1) != drawn(export, 2)


def test_a_magnitude_is_not_taken_for_a_redshift(export, load):
    both = export.assign(z1=export["z"], z=16.5)
    with pytest.raises(KinregError, match="magnitudes"):
        load(both)
    assert len(load(both, columns={"redshift": "z1"})) == 200


def test_an_export_with_only_fibre_rates_names_the_setting(export, load):
    with pytest.raises(KinregError, match='sfr = "fibre"'):
        load(export.drop(columns="sfr_tot_p50"))
