"""FITS, VOTable, Parquet and tables in memory."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table

from kinreg import KinregError
from kinreg.tables import find_column, read_chunks, read_table

LONG = 1237648720693755918


@pytest.fixture
def galaxies():
    return Table(
        {
            "objid": MaskedColumn([LONG, 5, LONG + 1], mask=[False, True, False]),
            "name": np.array([b"007 ", b"", b"NGC 1"]),
            "re": MaskedColumn([1.5, 2.5, 3.5], mask=[False, False, True], unit="arcsec"),
            "flux": np.arange(6.0).reshape(3, 2),
        }
    )


@pytest.mark.parametrize("form", ["fits", "fits.gz", "votable", "ascii.ecsv", "memory"])
def test_masks_bytes_vectors_and_units(tmp_path, galaxies, form):
    source = galaxies
    if form != "memory":
        galaxies.write(source := tmp_path / "table", format=form.removesuffix(".gz"))
    if form.endswith(".gz"):
        source.write_bytes(gzip.compress(source.read_bytes()))
    table = read_table(source)
    assert table["objid"].tolist() == [LONG, pd.NA, LONG + 1]
    assert table["name"].fillna("missing").tolist() == ["007", "missing", "NGC 1"]
    np.testing.assert_array_equal(table.sort_values("flux[0]")["re"], [1.5, 2.5, np.nan])
    assert table["flux[1]"].tolist() == [1, 3, 5]
    assert table.attrs["units"] == {"re": "arcsec"}


def test_unsigned_fits_identifiers(tmp_path):
    Table({"id": np.array([2**64 - 1, 1], "u8")}).write(tmp_path / "t.fits")
    assert read_table(tmp_path / "t.fits")["id"].tolist() == [2**64 - 1, 1]


def test_one_of_several_tables_must_be_chosen(tmp_path):
    tables = [fits.BinTableHDU(Table({"x": [i]}), name=name) for i, name in enumerate("AB")]
    path = tmp_path / "t.fits"
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.ones(3)), *tables]).writeto(path)
    with pytest.raises(KinregError, match=r"several tables.*2 \(A\), 3 \(B\)"):
        read_table(path)
    with pytest.raises(KinregError, match="no table 1"):
        read_table(path, hdu=1)
    with fits.open(path) as hdus:
        assert read_table(hdus, hdu="B")["x"][0] == read_table(hdus[3])["x"][0] == 1
    assert [read_table(path, hdu=hdu)["x"][0] for hdu in (2, "3", "b")] == [0, 1, 1]


@pytest.mark.parametrize("name", ["t.fits", "t.parquet", "t.xml"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = tmp_path / name
    Table({"x": np.arange(5000.0)}).write(path, format="votable" if "xml" in name else None)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(KinregError, match="cut short"):
        read_table(path)


def test_quantities_and_coordinates():
    sky = SkyCoord([10, 20] * u.deg, [-5, 5] * u.deg)
    table = read_table(QTable({"mass": [10, 11] * u.dex(u.solMass), "sky": sky}))
    assert table.to_dict("list") == {"mass": [10, 11], "sky.ra": [10, 20], "sky.dec": [-5, 5]}
    assert table.attrs["units"]["mass"] == "dex(solMass)"


def test_a_frame_made_from_fits_data_is_mended_in_a_copy():
    frame = pd.DataFrame({"x": np.array([2.0, 1.0], ">f8"), "id": [b"a ", b"b"]}, index=[7, 3])
    assert read_table(frame).sort_values("x")["id"].to_dict() == {3: "b", 7: "a"}
    assert frame["id"].tolist() == [b"a ", b"b"]


def test_parquet_chunks_agree_though_the_gap_comes_late(tmp_path):
    pq.write_table(pa.table({"id": [LONG, LONG + 1, None]}), path := tmp_path / "t.parquet")
    chunks = list(read_chunks(path, rows=2))
    assert [chunk["id"].tolist() for chunk in chunks] == [[LONG, LONG + 1], [pd.NA]]
    pd.testing.assert_frame_equal(pd.concat(chunks), read_table(path))


def test_parquet_keeps_a_named_index_and_astropy_units(tmp_path, galaxies):
    pd.DataFrame({"x": [1.0]}, pd.Index(["a"], name="id")).to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").to_dict("list") == {"x": [1.0], "id": ["a"]}
    galaxies[["objid", "re"]].write(tmp_path / "b.parquet")
    table = read_table(tmp_path / "b.parquet")
    assert table.attrs["units"] == {"re": "arcsec"}
    assert table.isna().to_dict("list") == {"objid": [0, 1, 0], "re": [0, 0, 1]}


def test_what_is_no_table_is_refused():
    with pytest.raises(KinregError, match="expected a file's path"):
        read_table(42)


def test_find_column():
    table = pd.DataFrame(columns=["z", "Z", "MSTAR", "Re [kpc]", "Log Age", "ab", "AB"])
    table.attrs["source"] = "mine.csv"
    found = [find_column(table, name) for name in ("Z", "mstar", "re", "log_age")]
    assert found == ["Z", "MSTAR", "Re [kpc]", "Log Age"]
    assert find_column(table, "sfr", required=False) is None
    with pytest.raises(KinregError, match=r"mine\.csv has no column 'mstr'.*'MSTAR'"):
        find_column(table, "mstr")
    with pytest.raises(KinregError, match="'ab', 'AB'"):
        find_column(table, "Ab", required=False)
