import io
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError, read_table
from kinreg.catalogue import Declared
from kinreg.cores import limit_cores
from kinreg.prediction import files, predict_file, predict_files
from kinreg.tables import read_pieces, write_table
from tests.prediction.examples import bare, fitted, galaxies

INPUTS = ["log_mass", "log_sfr", "log_re", "ellipticity"]


@pytest.fixture
def table():
    table = bare(galaxies(100, seed=3))[INPUTS]
    table.insert(
        0, "objID", [f"{2**64 - 1 - row}" if row % 2 else f"00{row}" for row in range(100)]
    )
    return table


@pytest.fixture
def source(table, tmp_path):
    write_table(table, tmp_path / "in.csv")
    return tmp_path / "in.csv"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(files, "read_pieces", partial(read_pieces, rows=16))


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    "names", ["in.csv out.parquet", "in.parquet out.csv", "in.fits out.fits", "in.csv.gz out.ecsv"]
)
def test_keeps_every_row_its_order_and_an_unmapped_identifier(table, tmp_path, names):
    table.loc[[3, 50, 99], "log_sfr"] = np.nan
    source, out = (tmp_path / name for name in names.split())
    write_table(table, source)
    summary = predict_file(fitted(), source, out)
    written, expected = read_table(out), fitted().predict(table)
    assert list(written) == [*table, *expected]
    assert written["objID"].tolist() == table["objID"].tolist()
    np.testing.assert_array_equal(written["p_slow"], expected["p_slow"])
    assert (summary.rows, summary.missing) == (100, 3)
    assert summary.extrapolated == expected["extrapolated"].sum()


@pytest.mark.usefixtures("small_pieces")
def test_notes_on_the_pieces_equal_those_on_the_whole(table, tmp_path):
    table["sfr"] = 10 ** table.pop("log_sfr")
    table.loc[[1, 2, 40, 90], "sfr"] = 0
    table.loc[[5, 70, 71], "ellipticity"] = -999
    write_table(table, tmp_path / "in.csv")
    described = {
        "columns": {"log_sfr": {"from": "sfr", "scale": "linear"}},
        "h": 1,
        "size": "major",
    }
    declared = Declared(**described)
    summary = predict_file(fitted(), tmp_path / "in.csv", io.BytesIO(), declared=declared)
    assert set(summary.assumptions) == set(
        fitted().predict(table, **described).attrs["assumptions"]
    )
    assert "Set 4 star-formation rates" in repr(summary)


@pytest.mark.usefixtures("small_pieces")
def test_pieces_that_overlap_on_several_cores_give_the_same_file(source):
    def written(cores):
        with limit_cores(cores):
            summary = predict_file(fitted(), source, stream := io.BytesIO())
        return stream.getvalue(), summary.to_dict()

    assert written(3) == written(1)
    with source.open("a") as file:
        file.write("x,heavy,0,0.5,0.1\n")
    with pytest.raises(KinregError, match="heavy"):
        written(3)


def test_a_stream_gets_csv_with_only_the_columns_kept(source, table):
    stream, declared = io.BytesIO(), Declared(columns={"id": "objid"})
    predict_file(fitted(), source, stream, declared=declared, keep=["LOG_MASS"])
    header, first, *_ = stream.getvalue().decode().splitlines()
    assert header == "id,log_mass,p_slow,p_slow_sd,extrapolated"
    assert first.startswith("000,")


def test_an_identifier_is_written_once_and_a_mapped_one_takes_its_name(table, source, tmp_path):
    write_table(table.assign(ID=range(100)), source)
    predict_file(fitted(), source, tmp_path / "own.csv")
    assert list(read_table(tmp_path / "own.csv").filter(regex="(?i)^id")) == ["ID"]
    declared = Declared(columns={"id": "objID"})
    predict_file(fitted(), source, tmp_path / "mapped.csv", declared=declared)
    mapped = read_table(tmp_path / "mapped.csv")
    assert mapped["id"].tolist() == table["objID"].tolist()
    assert mapped["ID_input"].tolist() == list(range(100))


def test_earlier_predictions_are_kept_apart(source, tmp_path):
    predict_file(fitted(), source, tmp_path / "once.csv")
    predict_file(fitted("likelihood"), tmp_path / "once.csv", tmp_path / "twice.csv")
    once, twice = read_table(tmp_path / "once.csv"), read_table(tmp_path / "twice.csv")
    assert twice["p_slow_input"].equals(once["p_slow"])
    assert not twice["p_slow"].equals(once["p_slow"])


CARRIED = """\
id,dec,note,err,err,sfr,age,n,when,formula
1.10,-00:12:34.5,None,0.10,NA,<-1.5,3.5 +/- 0.5,007,2024-01-02,'=1+1
1.1,+20 15.6,,1e-3,--,0.20,-- +/- --,,N/A,'-A1
"""


@pytest.fixture
def carried(tmp_path):
    inputs = [",".join(INPUTS), *["11,-1.0,0.50,0.2"] * 2]
    lines = [f"{a},{b}" for a, b in zip(CARRIED.splitlines(), inputs, strict=True)]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    return tmp_path / "in.csv"


def test_cells_that_are_only_carried_come_out_as_they_were_written(carried):
    predict_file(fitted(), carried, stream := io.BytesIO())
    written = [line.rsplit(",", 3)[0] for line in stream.getvalue().decode().splitlines()]
    assert written == carried.read_text().splitlines()


def test_a_typed_output_has_numbers_as_numbers_and_text_untouched(carried, tmp_path):
    predict_file(fitted(), carried, tmp_path / "out.parquet")
    first, second = pd.read_parquet(tmp_path / "out.parquet").to_dict("records")
    assert [first[name] for name in ("id", "err", "sfr", "n")] == ["1.10", 0.1, "<-1.5", "007"]
    assert [second[name] for name in ("age", "when", "formula")] == ["-- +/- --", "N/A", "-A1"]


@pytest.mark.usefixtures("small_pieces")
def test_junk_in_a_short_last_piece_is_judged_among_other_rows(table, tmp_path):
    table = table[:97].assign(log_mass=[*table["log_mass"][:96], 3e10])
    write_table(table, tmp_path / "in.csv")
    assert predict_file(fitted(), tmp_path / "in.csv", io.BytesIO()).missing == 1


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_errors_limits_and_gaps_give_the_same_in_pieces_as_whole(table, tmp_path, name):
    table["log_sfr"] = table["log_sfr"].astype(str).mask(table.index < 16)
    table.loc[[40, 41], "log_sfr"] = "<-1.5"
    table["sd"] = np.linspace(0, 0.3, 100)
    table.loc[[3, *range(80, 100)], "sd"] = np.nan
    write_table(table, source := tmp_path / name)
    doubts = {"errors": {"log_mass": "sd"}, "missing": "model"}
    model = kinreg.load_model("sami-dr3")
    summary = predict_file(model, source, tmp_path / "out.parquet", **doubts)
    assert summary.missing == 0
    assert "log_mass with errors for 99 galaxies" in repr(summary)
    written, whole = read_table(tmp_path / "out.parquet"), model.predict(table, **doubts)
    np.testing.assert_allclose(written[list(whole)].astype(float), whole.astype(float), rtol=1e-9)


def test_conventions_are_carried_even_beside_a_few_columns(tmp_path):
    sample = kinreg.load_survey("simulated", n=50, cosmology_h=1)
    write_table(sample, tmp_path / "in.fits")
    predict_file(fitted(), tmp_path / "in.fits", tmp_path / "out.csv", keep=INPUTS)
    again = fitted().predict(tmp_path / "out.csv")
    np.testing.assert_allclose(again["p_slow"], fitted().predict(sample)["p_slow"], rtol=1e-6)


def test_a_measured_outcome_gets_its_own_columns(source, tmp_path):
    model = kinreg.fit(galaxies(200), outcome="lambda_r", predictors=["log_mass"])
    predict_file(model, source, tmp_path / "out.csv", keep=[])
    expected = model.predict(source)
    pd.testing.assert_frame_equal(read_table(tmp_path / "out.csv"), expected, check_exact=False)


def test_a_file_without_rows_gives_a_header(tmp_path):
    (tmp_path / "in.csv").write_text(",".join(INPUTS) + "\n")
    stream = io.BytesIO()
    assert predict_file(fitted(), tmp_path / "in.csv", stream).rows == 0
    assert stream.getvalue().endswith(b"p_slow,p_slow_sd,extrapolated\n")


def test_never_overwrites_an_input(source, tmp_path):
    before, link, other = source.read_bytes(), tmp_path / "link.csv", tmp_path / "other.csv"
    link.symlink_to(source)
    other.write_text("precious")
    for out in (source, link, other):
        with pytest.raises(KinregError, match="overwrite"):
            predict_file(fitted(), source, out, protect=[other])
    assert (source.read_bytes(), other.read_text()) == (before, "precious")


@pytest.mark.usefixtures("small_pieces")
def test_a_late_fault_leaves_the_earlier_output(source, tmp_path):
    with source.open("a") as file:
        file.write("x,heavy,0,0.5,0.1\n")
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KinregError, match="heavy"):
        predict_file(fitted(), source, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.fixture
def sources(table, tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.parquet", "c.1.csv.gz")]
    for number, path in enumerate(paths):
        write_table(table[number::3], path)
    return paths


def test_many_files(sources, table, tmp_path):
    summaries = predict_files(fitted(), sources, tmp_path / "out")
    assert [s.out.name for s in summaries] == [f"{n}.predicted.csv" for n in ("a", "b", "c.1")]
    for number, summary in enumerate(summaries):
        expected = fitted().predict(table[number::3])["p_slow"]
        np.testing.assert_array_equal(read_table(summary.out)["p_slow"], expected)


@pytest.mark.slow
def test_many_files_on_dask_equal_a_local_run(sources, tmp_path, need):
    need("distributed")
    from distributed import Client

    local = predict_files(fitted(), sources, tmp_path / "local")
    with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as c:
        remote = predict_files(fitted(), sources, tmp_path / "remote", c)
    assert [s.out.read_bytes() for s in remote] == [s.out.read_bytes() for s in local]


def test_one_bad_file_does_not_lose_the_others(sources, tmp_path):
    sources[0].write_text("a,b\n1,2\n")
    with pytest.raises(KinregError, match=r"(?s)1 of 3 files failed.*a\.csv"):
        predict_files(fitted(), sources, tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_outputs_that_would_collide_are_refused(sources, tmp_path):
    with pytest.raises(KinregError, match="Several inputs"):
        predict_files(fitted(), [*sources, tmp_path / "A.fits"], tmp_path / "out")
    earlier = sources[1].rename(tmp_path / "a.predicted.csv")
    with pytest.raises(KinregError, match="overwrite"):
        predict_files(fitted(), [sources[0], earlier], tmp_path)


def test_predicting_imports_no_backend_and_nothing_heavy(source):
    script = (
        "import io, sys, kinreg; from kinreg.prediction import predict_file;"
        "predict_file(kinreg.load_model('sami-dr3'), sys.argv[1], io.BytesIO());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, source], text=True).split()
    heavy = ("kinreg_", "astropy", "matplotlib", "formulaic", "scipy.stats", "scipy.special")
    assert not pd.Series(loaded).str.startswith(heavy).any()
