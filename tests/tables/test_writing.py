import csv
import errno
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinreg
from kinreg import KinregError
from kinreg.catalogue import as_sample
from kinreg.tables import atomic_path, read_table, refuse_overwrite, write_chunks, write_table

FORMATS = ["csv", "tsv", "csv.gz", "parquet", "fits", "fits.gz", "ecsv", "vot"]


@pytest.mark.parametrize("extension", FORMATS)
def test_identifiers_and_values_survive_every_format(tmp_path, extension):
    frame = pd.DataFrame(
        {
            "id": ["007", None, "99999999999999999999", "=Müller, 1"],
            "objid": pd.array([1237648720693755918, 999999, None, 1], "Int64"),
            "specid": pd.array([2**64 - 1, None, 1, 2], "UInt64"),
            "re": [0.1 + 0.2, np.nan, -1e-300, 4.0],
            "far": [True, False, False, True],
        }
    )
    frame.attrs["units"] = {"re": "kpc"}
    write_table(frame, path := tmp_path / f"out.{extension}")
    back = read_table(path)
    for name in ("id", "objid", "specid"):
        assert back[name].astype("string").equals(frame[name].astype("string"))
    pd.testing.assert_frame_equal(back[["re", "far"]], frame[["re", "far"]], check_exact=True)
    assert back.attrs["units"] == ({} if "sv" in extension[:3] else {"re": "kpc"})
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_table_without_rows_keeps_its_columns(tmp_path, extension):
    frame = pd.DataFrame({"id": ["a"], "x": [1.0]}).iloc[:0]
    write_table(frame, path := tmp_path / f"out.{extension}")
    assert read_table(path).to_dict("list") == {"id": [], "x": []}


@pytest.mark.parametrize("extension", FORMATS)
def test_conventions_and_the_simulated_mark_survive_every_format(tmp_path, extension):
    table = kinreg.classify(kinreg.load_survey("simulated", n=50, cosmology_h=1))
    for written in (table, table[["log_mass", "slow"]]):
        write_table(written, path := tmp_path / f"out.{extension}")
        back = as_sample(path)
        assert (back.conventions, back.simulated) == (as_sample(table).conventions, True)
        assert back.conventions.h == 1


def test_parquet_keeps_the_order_of_classes(tmp_path):
    frame = pd.DataFrame({"band": pd.Categorical(["fast", None], ["slow", "mid", "fast"], True)})
    write_table(frame, path := tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(read_table(path), frame)


def test_text_is_no_formula_in_a_spreadsheet_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "+a", "-b", "@c", "d"], "x": [-1.5, 2, 3, 4, 5]})
    frame["subset"] = [("a", "b")] * 5
    frame["mixed"] = pd.Categorical(["=A1"] * 5)
    write_chunks([frame[:2], frame[2:]], stream := io.BytesIO())
    rows = list(csv.reader(io.StringIO(stream.getvalue().decode())))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+a", "'-b", "'@c", "d"]
    assert rows[1][1:] == ["-1.5", "('a', 'b')", "'=A1"]


@pytest.mark.parametrize("cell", ["-1-2", "-1e", "-A1", "--1", "#1", "1,5"])
def test_one_odd_cell_among_negative_numbers_is_made_safe(cell):
    # A slice of a longer column, as the pieces of a file are.
    column = pd.Series(["=", "-1.5", None, cell, "-2", "@"], dtype="str")[1:5]
    write_chunks([pd.DataFrame({"x": column, "n": 1})], stream := io.BytesIO())
    text = stream.getvalue().decode()
    safe = f"'{cell}" if cell.startswith("-") else cell
    assert [row[0] for row in csv.reader(io.StringIO(text))] == ["x", "-1.5", "", safe, "-2"]
    assert "\n#" not in text


@given(st.lists(st.text("ab1=+-@'\",;|# \n", max_size=6).map(lambda s: s + "z"), min_size=1))
def test_any_identifier_comes_back_from_csv(tmp_path_factory, ids):
    frame = pd.DataFrame({"id": [name.strip() for name in ids], "=x": 1.5})
    write_table(frame, path := tmp_path_factory.mktemp("ids") / "out.csv")
    pd.testing.assert_frame_equal(read_table(path), frame)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_row_of_blanks_is_still_a_row(tmp_path, extension):
    write_table(pd.DataFrame({"p": [0.5, np.nan, 0.25]}), path := tmp_path / f"out.{extension}")
    np.testing.assert_array_equal(read_table(path)["p"], [0.5, np.nan, 0.25])


def test_parquet_takes_types_that_show_late(tmp_path):
    first = pd.DataFrame({"id": [1], "x": [1], "remark": [None]})
    second = pd.DataFrame({"id": ["007"], "x": [0.5], "remark": ["odd"]})
    write_chunks([first, second], tmp_path / "out.parquet")
    back = read_table(tmp_path / "out.parquet").fillna({"remark": ""})
    assert back.to_dict("list") == {"id": ["1", "007"], "x": [1, 0.5], "remark": ["", "odd"]}


@pytest.mark.parametrize("extension", ["csv", "parquet", "fits"])
@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), KinregError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_fault_in_mid_write_leaves_the_earlier_file(tmp_path, extension, fault, raised):
    def frames():
        yield pd.DataFrame({"x": [1.0]})
        raise fault

    (path := tmp_path / f"out.{extension}").write_text("earlier")
    with pytest.raises(raised):
        write_chunks(frames(), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_writer_leaves_nothing_for_good_and_a_live_one_is_left_alone(tmp_path):
    script = (
        "import os, sys; from kinreg.tables import atomic_path\n"
        "with atomic_path(sys.argv[1]) as path: path.write_text('half'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed.csv"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with atomic_path(tmp_path / "slow.csv") as slow:
        slow.write_text("whole")
        write_table({"x": [1]}, tmp_path / "quick.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["quick.csv", "slow.csv"]
    assert (tmp_path / "slow.csv").read_text() == "whole"


def test_only_formulas_gain_an_apostrophe():
    values = ["-00:12:34.5", "+20 15.6", "-12d34m56s", "-1.5 +/- 0.1", "-1e-3", "--", "-"]
    formulas = ["-1+2", "-2*A1", "+SUM(1)", "-d1", "=1", "@x", "-1 +/- cmd|x", "-1e-3+1"]
    write_chunks([pd.DataFrame({"x": values + formulas})], stream := io.BytesIO())
    assert stream.getvalue().decode().splitlines()[1:] == values + [f"'{f}" for f in formulas]


def test_fits_keeps_any_unit_and_refuses_a_thousand_columns(tmp_path):
    frame = pd.DataFrame(np.ones((1, 3)), columns=["m", "re", "re"])
    frame.attrs["units"] = {"m": "log(Msun/h2)", "re": "dex(kpc)"}
    write_table(frame, path := tmp_path / "t.fits")
    assert read_table(path).attrs["units"] == frame.attrs["units"] | {"re_2": "dex(kpc)"}
    with pytest.raises(KinregError, match="at most 999 columns"):
        write_table(pd.DataFrame(np.ones((1, 1000))), path)


def test_impossible_destinations_are_explained(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.csv").mkdir()
    for name, cause in [
        ("file/a.csv", "cannot write"),
        ("folder.csv", "folder"),
        ("a.xlsx", "csv"),
    ]:
        with pytest.raises(KinregError, match=cause):
            write_table(pd.DataFrame({"x": [1]}), tmp_path / name)


def test_new_files_get_normal_permissions_and_old_ones_keep_theirs(tmp_path):
    (tmp_path / "normal").touch()
    (tmp_path / "private").touch(0o600)
    for name in ("new", "private"):
        with atomic_path(tmp_path / name) as temporary:
            temporary.write_text("done")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "normal").stat().st_mode
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (source := tmp_path / "in.csv").touch()
    os.link(source, tmp_path / "link.csv")
    refuse_overwrite(tmp_path / "out.csv", [source])
    with pytest.raises(KinregError, match="would overwrite the input"):
        refuse_overwrite(tmp_path / "link.csv", [tmp_path / "gone.csv", source])


def test_a_full_stream_is_a_clear_error():
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(KinregError, match="No space left"):
        write_chunks([pd.DataFrame({"x": [1]})], Full())
