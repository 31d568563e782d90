"""A study's tables as files."""

from pathlib import Path

from kinreg.report.latex import typeset
from kinreg.report.layout import is_simulated, lay_out
from kinreg.study.result import Study
from kinreg.tables import write_table

LATEX_ROWS = 200


def write_tables(study: Study, folder: str | Path) -> None:
    """Write each of `study.tables()` into `folder`: whole as NAME.csv, and typeset as NAME.tex.

    A CSV file of simulated results gets a last column, `simulated_data`, that says so.
    """
    for name, table in study.tables().items():
        labelled = table.assign(simulated_data=True) if is_simulated(study, name) else table
        write_table(labelled, Path(folder) / f"{name}.csv")
        latex = typeset(lay_out(study, name, table, LATEX_ROWS))
        (Path(folder) / f"{name}.tex").write_text(latex, encoding="ascii")
