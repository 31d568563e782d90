import csv
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinreg
from kinreg.report.contents import Sheet, sheets
from kinreg.report.latex import escape, typeset
from kinreg.report.layout import lay_out


@pytest.fixture
def compiled(need, tmp_path):
    """Typeset a body in two columns. Returns LaTeX's log."""
    need("pdflatex", present=shutil.which("pdflatex"))

    def run(body):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass[twocolumn]{article}\usepackage[margin=2cm]{geometry}"
            rf"\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
        )
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    return run


@pytest.mark.parametrize(
    "name", [pytest.param("full", marks=pytest.mark.slow), "awkward", "three classes", "separated"]
)
def test_every_table_compiles_and_fits_its_page(study, compiled, tmp_path, name):
    kinreg.report.write_tables(study(name), tmp_path)
    files = sorted(tmp_path.glob("*.tex"))
    assert {file.stem for file in files} == set(study(name).tables())
    log = compiled("".join(rf"\input{{{file.name}}}\clearpage" for file in files))
    assert "Overfull" not in log
    assert "too large" not in log


def made_up(table, most):
    return lay_out("made_up", Sheet(kinreg.Table(table), True, "made_up"), most)


def test_a_long_wide_table_continues_and_says_what_it_leaves_out(compiled):
    table = pd.DataFrame({"name": ["[a] *b* " * 12] * 300} | {f"c{i}": 1.5 + i for i in range(30)})
    text = typeset(made_up(table, 90))
    assert "first 90 of 300 rows" in text
    assert text.count("30.50") == 90
    assert text.count("Simulated data") == text.count(r"\caption") > 2
    assert "too large" not in compiled(text)


def test_every_character_compiles(compiled):
    every = "".join(map(chr, [*range(0x500), *range(0x2000, 0x2300), 0x661F, 0x1F30C]))
    compiled("\n\n".join(escape(every[start : start + 20]) for start in range(0, len(every), 20)))


@given(st.text())
def test_escaped_text_is_one_line_of_ascii(text):
    assert escape(text).isascii()
    assert "\n" not in escape(text)


def test_commands_stay_text():
    assert escape(r"\input{x}_5%$") == r"\textbackslash{}input\{x\}\_5\%\ensuremath{\$}"
    assert escape("λ é") == r"$\lambda$ \'{e}"


def test_csv_holds_no_formula_and_reads_back(study, awkward, tmp_path):
    kinreg.report.write_tables(study("awkward"), tmp_path)
    for path in tmp_path.glob("*.csv"):
        with path.open(encoding="utf-8") as file:
            assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    table = kinreg.read_table(tmp_path / "coefficients.csv")
    assert set(awkward) < set(table["coefficient"])
    assert table["mean"].tolist() == pytest.approx(study("awkward").fit.summary()["mean"], 1e-12)
    assert "simulated_data" not in table


@pytest.mark.slow
def test_every_simulated_table_says_so(study, tmp_path):
    kinreg.report.write_tables(study("full"), tmp_path)
    for name in study("full").tables():
        assert pd.read_csv(tmp_path / f"{name}.csv")["simulated_data"].all()
        assert r"\caption{Simulated data." in (tmp_path / f"{name}.tex").read_text()


@pytest.mark.slow
def test_the_coefficients_have_symbols_and_their_centres(study):
    fit = study("full").fit
    text = typeset(lay_out("coefficients", sheets(study("full"))["coefficients"], 9))
    assert rf"{{$\log_{{10}}\,M_\star$}} & {fit.summary().loc['log_mass', 'mean']:.2f} &" in text
    assert rf"log\_mass at {fit.problem.sample.table['log_mass'].mean():.5g}" in text


def test_a_tiny_coefficient_is_not_rounded_to_zero():
    table = pd.DataFrame({"coefficient": ["a", "b"], "mean": [3.0, -2.5e-11]})
    assert r"$-2.5\times10^{-11}$" in typeset(made_up(table, 9))
