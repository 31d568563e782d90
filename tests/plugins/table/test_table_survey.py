import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import kinreg
from kinreg.tables import write_table

MINE = pd.DataFrame(
    {"NAME": ["007", "8"], "MSTAR": [1e11, -99], "RE": 20.0, "BA": [0.25, 0.9], "SFR": [0.0, 1.0]}
)
COLUMNS = {
    "id": "name",
    "log_mass": {"from": "MSTAR", "scale": "linear"},
    "log_sfr": {"from": "SFR", "scale": "linear"},
    "log_re": {"from": "RE", "unit": "kpc", "axis": "major"},
    "ellipticity": {"from": "BA", "kind": "axis_ratio"},
}


@pytest.mark.parametrize("form", ["frame", "astropy", "csv", "ecsv", "fits", "vot", "parquet"])
def test_any_catalogue_arrives_in_standard_columns_and_conventions(tmp_path, form):
    source = {"frame": MINE, "astropy": Table.from_pandas(MINE)}.get(form)
    if source is None:
        write_table(MINE, source := tmp_path / f"mine.{form}")
    sample = kinreg.load_survey(
        "table", path=source, columns=COLUMNS, imf="salpeter", sfr_floor=-13
    )
    first = sample.table[["log_mass", "log_sfr", "log_re", "round", "quenched"]].iloc[0]
    np.testing.assert_allclose(first, [np.log10(0.61e11), np.log10(0.63e-2), 1, 0, 1])
    assert sample.table["id"].tolist() == ["007", "8"]
    assert np.isnan(sample.table["log_mass"][1])
    assert sample.conventions.imf == "chabrier"


def test_a_declared_unit_converts_a_column_that_has_its_standard_name():
    table = Table({"LOG_RE": [3.5], "log_age": [10.0]}, units=["dex(pc)", "dex(yr)"])
    sample = kinreg.load_survey("table", path=table)
    assert sample.table.iloc[0].to_dict() == pytest.approx({"log_re": 0.5, "log_age": 1})


def test_a_path_that_is_none_is_refused():
    with pytest.raises(kinreg.KinregError, match="path: give a file's path"):
        kinreg.load_survey("table", path=3)


@pytest.mark.parametrize("name", ["mine.csv", "mine.parquet"])
def test_plain_files_need_neither_astropy_nor_scipy(tmp_path, name):
    write_table(MINE.assign(redshift=0.05), tmp_path / name)
    columns = COLUMNS | {"log_re": {"from": "RE", "unit": "arcsec"}}
    script = (
        f"import sys, kinreg; kinreg.catalogue.Declared(columns={columns}).apply(sys.argv[1]);"
        "print([name for name in ('astropy', 'scipy') if name in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / name], text=True)
    assert output.strip() == "[]"
