"""Tables as astronomers publish them, against astropy, NumPy and pandas."""

import bz2
import gzip
import lzma
from pathlib import Path

import astropy.io.ascii
import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from kinreg import KinregError
from kinreg.tables import read_chunks, read_table

SAMPLES = Path(astropy.io.ascii.__file__).parent / "tests" / "data"
FORMATS = {
    "cds*.dat": "cds",
    "daophot*": "daophot",
    "ipac.dat*": "ipac",
    "latex[13]*": "latex",
    "sextractor*": "sextractor",
    "*.rdb*": "rdb",
    "*mesa*": "mesa",
    "*.tab": "tab",
    "commented*2.dat": None,
    "commented_header.dat": "commented_header",
    "fixed_width_2_line.txt": "fixed_width_two_line",
    "no_data_[cdi]*": None,
    "simple.txt": None,
    "test4.dat": "basic",
}
DAMAGED = ("cds_malformed.dat", "cdsFunctional.dat")


def same(ours, theirs):
    assert list(ours) == theirs.colnames
    assert len(ours) == len(theirs)
    for name, column in theirs.to_pandas().items():
        if column.dtype.kind in "iuf":
            np.testing.assert_array_equal(ours[name].astype(float), column.astype(float), name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pattern", FORMATS)
def test_astropys_samples_read_as_astropy_reads_them_when_told_the_format(pattern):
    paths = [p for p in SAMPLES.glob(pattern) if p.suffix != ".Z" and p.name not in DAMAGED]
    if not paths:
        pytest.skip("this astropy has no such sample")
    for path in paths:
        last_comment = {"format": "commented_header", "header_start": -1}
        options = last_comment if "2.dat" in pattern else {"format": FORMATS[pattern]}
        same(read_table(path), astropy.io.ascii.read(path, **options))


@pytest.mark.parametrize(
    "form", ["aastex", "latex", "rdb", "ipac", "mrt", "html", "fixed_width_two_line", "fixed_width"]
)
def test_what_astropy_writes(tmp_path, form):
    mass = MaskedColumn([10.5, 9.0, 11.25], mask=[False, True, False])
    table = Table({"name": ["NGC 1", "B", "NGC 3 a"], "mass": mass, "n": [1, 2, 3]})
    table.write(path := tmp_path / "table", format=f"ascii.{form}")
    ours = read_table(path)
    same(ours, table)
    assert ours["name"].tolist() == list(table["name"])


@pytest.mark.parametrize("form", ["aastex", "latex"])
def test_the_units_that_astropy_typesets(tmp_path, form):
    table = Table({"name": ["a", "b"], "m": [1.5, 2] * u.Msun, "v": [1, 2] * u.km / u.s})
    table.write(path := tmp_path / "t.tex", format=f"ascii.{form}")
    same(ours := read_table(path), table)
    assert ours.attrs["units"] == {"m": "Msun", "v": "km s^-1"}


def test_a_deluxetable_as_it_is_typed(tmp_path):
    (path := tmp_path / "t.tex").write_text(r"""
    \begin{deluxetable*}{lcc}[ht]
    \tablecaption{Galaxies \label{t:1}}
    \tablehead{
      \colhead{Name} & \colhead{$R_e$} &
      \colhead{log\_sfr} \\  % remark
      \colhead{} & \colhead{(kpc)} & \colhead{($M_\odot$/yr)}
    }
    \startdata
    \cutinhead{Virgo}
    NGC~1\tablenotemark{a} & $1.5 \pm 0.2$ & $<-1.5$ \\[2pt]
    NGC 2 & \nodata & $-$0.25 \\
    \hline
    007 & $2\times10^{1}$ & 1
    \enddata
    \end{deluxetable*}""")
    table = read_table(path)
    assert table.fillna({"R_e": 0, "R_e_err": 0, "l_log_sfr": ""}).to_dict("list") == {
        "Name": ["NGC 1", "NGC 2", "007"],
        "R_e": [1.5, 0, 20],
        "R_e_err": [0.2, 0, 0],
        "log_sfr": [-1.5, -0.25, 1],
        "l_log_sfr": ["<", "", ""],
    }
    assert table.attrs["units"] == {"R_e": "kpc", "R_e_err": "kpc", "log_sfr": "Msun/yr"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_compression_and_encoding_under_any_name(tmp_path, pack, encoding):
    text = "id,re\r\nMüller–1,1.5 ± 0.25\r\n"
    (path := tmp_path / "galaxies.csv.gz").write_bytes(pack(text.encode(encoding)))
    assert read_table(path).to_dict("list") == {"id": ["Müller–1"], "re": [1.5], "re_err": [0.25]}


def test_an_accent_far_down_a_windows_file(tmp_path, monkeypatch):
    monkeypatch.setattr("kinreg.tables.formats.BLOCK", 64)
    (path := tmp_path / "t.csv").write_bytes(("id,x\n" + "a,1\n" * 500 + "é,2\n").encode("cp1252"))
    assert read_table(path)["id"].iloc[-1] == "é"


def test_a_workbook_with_a_title_units_and_a_long_number(tmp_path, need):
    need("openpyxl")
    rows = [
        ["My galaxies", None, None],
        [None] * 3,
        ["id", "Re\n(kpc)", "n"],
        ["#1", 1.5, 3],
        ["007", None, 1e18],
    ]
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["Remarks"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame(rows).to_excel(book, sheet_name="A", header=False, index=False)
        pd.DataFrame({"x": [1], "y": 2}).to_excel(book, sheet_name="B", index=False)
    with pytest.raises(KinregError, match=r"sheet\) to one of: 1 \(A\), 2 \(B\)"):
        read_table(path)
    table = read_table(path, sheet="a")
    assert table.fillna(0).to_dict("list") == {
        "id": ["#1", "007"],
        "Re (kpc)": [1.5, 0],
        "n": [3, 1e18],
    }
    assert table["n"].dtype == float  # and so is refused as an identifier
    assert read_table(path, sheet=2).to_dict("list") == {"x": [1], "y": [2]}


def test_hdf5_as_astropy_and_as_simulations_write_it(tmp_path):
    import h5py

    table = Table({"re": MaskedColumn([1.0, 2.0], mask=[0, 1], unit=u.kpc), "id": [b"a", b"b"]})
    table.write(path := tmp_path / "t.h5", path="galaxies", serialize_meta=True)
    ours = read_table(path)
    assert (ours["re"].isna().tolist(), ours.attrs["units"]) == ([False, True], {"re": "kpc"})
    with h5py.File(path, "a") as file:
        file["Subhalo/Mass"], file["Subhalo/Spin"] = [1.0, 2.0, 3.0], np.arange(6).reshape(3, 2)
        file["Subhalo/Name"], file["Subhalo/Snapshots"] = ["a", "b", "c"], [99]
        file["Subhalo/Mass"].attrs["units"] = "1e10 Msun/h"
    with pytest.raises(KinregError, match="several tables"):
        read_table(path)
    ours = read_table(path, hdu="Subhalo")
    assert ours.iloc[1].to_dict() == {"Mass": 2, "Name": "b", "Spin[0]": 2, "Spin[1]": 3}
    assert ours.attrs["units"] == {"Mass": "1e10 Msun/h"}
    assert "Snapshots" in ours.attrs["notes"][0]
    with h5py.File(path) as file:
        pd.testing.assert_frame_equal(read_table(file["Subhalo"]), ours)


def test_undefined_values_of_fits_are_blank(tmp_path):
    unsigned = np.array([5, 65535, 7], "u2")
    columns = [
        fits.Column("ok", "L", array=[True, True, False]),
        fits.Column("n", "I", bzero=32768, null=32767, array=unsigned),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(path := tmp_path / "binary.fits")
    content = bytearray(path.read_bytes())
    content[2 * 2880 + 3] = 0  # the second row's truth value
    path.write_bytes(content)
    assert read_table(path).to_dict("list") == {"ok": [True, None, False], "n": [5, None, 7]}

    columns = [fits.Column(name, "I4", array=[1, 777, 3], ascii=True) for name in "ab"]
    columns[1].null = "*"
    fits.TableHDU.from_columns(columns).writeto(path := tmp_path / "text.fits")
    path.write_bytes(path.read_bytes().replace(b"777", b"   ", 1).replace(b"777", b"  *"))
    assert read_table(path).to_dict("list") == {"a": [1, None, 3], "b": [1, None, 3]}


@pytest.mark.parametrize("version", ['version="1.1"', 'version="1.4"', ""])
def test_undefined_values_and_unsized_text_of_votable(tmp_path, version):
    (path := tmp_path / "t.xml").write_text(
        f'<VOTABLE {version}><RESOURCE><TABLE><FIELD name="id" datatype="char"/>'
        '<FIELD name="n" datatype="int"/><FIELD name="ok" datatype="boolean"/><DATA><TABLEDATA>'
        "<TR><TD>g17</TD><TD/><TD>?</TD></TR><TR><TD>g18</TD><TD>0</TD><TD>F</TD></TR>"
        "</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"
    )
    expected = {"id": ["g17", "g18"], "n": [None, 0], "ok": [None, False]}
    assert read_table(path).to_dict("list") == expected


def test_a_stated_format_is_obeyed_and_keeps_identifiers(tmp_path):
    (path := tmp_path / "t").write_text("007 1.5\n008 2.5\n")
    chunks = read_chunks(path, 1, format="no_header", names=["id", "x"])
    assert pd.concat(chunks).to_dict("list") == {"id": ["007", "008"], "x": [1.5, 2.5]}
    with pytest.raises(KinregError, match="Did you mean 'parquet'"):
        read_table(path, format="parket")
    with pytest.raises(KinregError, match="as fits"):
        read_table(path, format="fits")


def test_real_files_with_names_in_prose(shared):
    for name, width in [
        ("tables/EAGLE.txt", 10),
        ("tables/SPARC_data_mass_models.txt", 19),
        ("manga-more/MaNGA_MPL11_Yang07.cat", 16),
    ]:
        path = shared / "data" / name
        with pytest.raises(KinregError, match=rf"the {width} columns.*first row is.*names="):
            read_table(path)
        table = read_table(path, names=[f"c{i}" for i in range(width)])
        theirs = np.genfromtxt(path, usecols=range(2, 10))
        np.testing.assert_array_equal(table.iloc[:, 2:10].astype(float), theirs)


def test_real_files_with_errors_repeated_names_and_several_tables(shared):
    folder = shared / "data" / "tables"
    ages = read_table(path := folder / "McDermid2015_Atlas3D_Paper30_Table3.txt")
    theirs = np.genfromtxt(path, usecols=(10, 12, 13, 15))
    np.testing.assert_array_equal(ages[["Fe5270", "Fe5270_err", "Age_SSP", "Age_SSP_err"]], theirs)

    slopes = read_table(path := folder / "Poci2017_TableA1.txt")
    np.testing.assert_array_equal(slopes.iloc[:, 1:], np.genfromtxt(path)[:, 1:])

    views, galaxies = (read_table(folder / "arp_asu.tsv", hdu=hdu) for hdu in ("arpord", 1))
    assert (views.shape, galaxies.shape[1]) == ((338, 12), 13)
    assert (galaxies["VT"].dtype, galaxies.attrs["units"]["dim1"]) == (float, "arcmin")

    plan = read_table(folder / "Arp_Spring_All.xlsx", sheet=0)
    assert (len(plan), plan["Vmag"].dtype) == (149, float)  # as its title says


def test_a_vizier_file_with_its_readme(shared, tmp_path):
    data, readme = (shared / "data/tables/vizier" / name for name in ("table1.dat", "ReadMe"))
    same(read_table(data, readme=readme), astropy.io.ascii.read(str(data), readme=str(readme)))
    (renamed := tmp_path / "stars.dat").write_bytes(data.read_bytes())
    with pytest.raises(KinregError, match=r"0 \(table1\.dat\), 1 \(table5\.dat\)"):
        read_table(renamed, readme=readme)
    assert len(read_table(renamed, readme=readme, hdu="table1.dat")) == 15
    with pytest.raises(KinregError, match="readme="):
        read_table(data)
    with pytest.raises(KinregError, match="holds no rows"):
        read_table(readme)
