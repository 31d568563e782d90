"""Tables and columns in memory keep their units and masks."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy import units as u
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked

from kinreg import KinregError
from kinreg.tables import aligned, read_table

LONG = 1237648720693755918
GAP = [False, True]
ID, RE = np.ma.array([LONG, 0], mask=GAP), np.ma.array([1.5, 0], mask=GAP)


def records():
    return np.ma.array([(LONG, 1.5), (0, 0)], [("id", "i8"), ("re", "f8")], mask=[(0, 0), (1, 1)])


def polars():
    return pytest.importorskip("polars").DataFrame({"id": [LONG, None], "re": [1.5, None]})


def xarray():
    module, re = pytest.importorskip("xarray"), ("id", [1.5, np.nan], {"units": "arcsec"})
    return module.Dataset({"re": re}, {"id": ("id", [LONG, -1], {"_FillValue": -1})})


WITH_UNITS = {
    "dict of Masked": lambda: {"id": Masked(ID), "re": Masked([1.5, 0] * u.arcsec, GAP)},
    "dict of columns": lambda: {"id": MaskedColumn(ID), "re": MaskedColumn(RE, unit="arcsec")},
    "dict of lists": lambda: {"id": [LONG, np.ma.masked], "re": [1.5 * u.arcsec, None]},
    "list of dicts": lambda: [{"id": LONG, "re": 1.5 * u.arcsec}, {"re": np.nan * u.deg}],
    "QTable": lambda: QTable({"id": ID, "re": MaskedColumn(RE, unit="arcsec")}),
    "xarray": xarray,
}
WITHOUT = {
    "records": records,
    "Masked records": lambda: Masked(records()),
    "Polars": polars,
    "lazy Polars": lambda: polars().lazy(),
    "Arrow": lambda: pa.table({"id": [LONG, None], "re": [1.5, None]}),
}


@pytest.mark.parametrize("kind", WITH_UNITS | WITHOUT)
def test_every_container_keeps_its_masks_digits_and_units(kind):
    table = read_table((WITH_UNITS | WITHOUT)[kind]())
    assert table["id"].tolist() == [LONG, pd.NA]
    np.testing.assert_array_equal(table["re"], [1.5, np.nan])
    assert table.attrs["units"] == ({"re": "arcsec"} if kind in WITH_UNITS else {})


def test_single_values_fill_their_columns_and_keep_their_units():
    table = read_table({"re": [1 * u.arcmin, 30 * u.arcsec], "d": 5 * u.Mpc, "env": "field"})
    assert table.to_dict("list") == {"re": [1, 0.5], "d": [5, 5], "env": ["field"] * 2}
    assert table.attrs["units"] == {"re": "arcmin", "d": "Mpc"}
    for row in ({"re": 2 * u.kpc}, QTable({"re": [1, 2] * u.kpc})[1], pd.Series({"re": 2 * u.kpc})):
        assert read_table(row).to_dict("list") == {"re": [2]}
        assert read_table(row).attrs["units"] == {"re": "kpc"}


def test_series_in_a_dict_follow_their_indices():
    first = pd.Series([1.0, 2.0], ["a", "b"])
    assert read_table({"x": first, "y": first[::-1], "z": 0}).loc["a"].tolist() == [1, 1, 0]


def test_polars_categories_and_an_opened_npz(tmp_path):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"env": pl.Series(["a", None], dtype=pl.Categorical), "id": ["07", "8"]})
    assert read_table(frame).fillna("").to_dict("list") == {"env": ["a", ""], "id": ["07", "8"]}
    np.savez(path := tmp_path / "t.npz", x=[1.0, 2.0])
    for source in (np.load(path), path):
        assert read_table(source).to_dict("list") == {"x": [1, 2]}


def test_errors_and_limits_are_split_in_a_frame_but_bins_are_not():
    frame = pd.DataFrame({"x": ["<-1.5", "2 +/- 0.5"], "bin": ["<10", ">10"]}, index=[7, 3])
    table = read_table(frame).fillna({"x_err": 0, "l_x": ""})
    assert table.loc[7].to_dict() == {"x": -1.5, "x_err": 0, "l_x": "<", "bin": "<10"}
    assert table.loc[3].to_dict() == {"x": 2, "x_err": 0.5, "l_x": "", "bin": ">10"}
    assert frame.shape == (2, 2)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"x": [1, 2], "y": [1, 2, 3]}, "x has 2, y has 3"),
        ({"x": [1 * u.kpc, 2 * u.s]}, "units like kpc"),
        (pa.array([1]), "expected a file's path"),
        ([1, 2], "expected a file's path"),
    ],
)
def test_what_is_no_table_is_refused(source, cause):
    with pytest.raises(KinregError, match=cause):
        read_table(source)


def test_names_rename_any_table_with_its_units():
    table = read_table(Table({"a": [1.0] * u.kpc}), names=["re"])
    assert (list(table), table.attrs["units"]) == (["re"], {"re": "kpc"})


@pytest.mark.parametrize(
    "values",
    [
        RE,
        [1.5, None],
        Masked([150, 0] * u.percent, GAP),
        pa.array([1.5, None]),
        pd.Series([9, np.nan, 1.5], ["c", "b", "a"]),
    ],
)
def test_an_argument_is_aligned_to_the_rows(values):
    expected = pd.Series([1.5, np.nan], ["a", "b"])
    pd.testing.assert_series_equal(aligned(values, expected.index, "weights"), expected)


@pytest.mark.parametrize(
    ("values", "cause"),
    [([1], "1 values for 2 rows"), (pd.Series([1, 2]), "lacks 2"), (3.0, "one value for each")],
)
def test_an_argument_that_does_not_fit_the_rows_is_refused(values, cause):
    with pytest.raises(KinregError, match=f"weights.*{cause}"):
        aligned(values, pd.Index(["a", "b"]), "weights")
