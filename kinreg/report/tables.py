"""A study's tables as files."""

from pathlib import Path

from kinreg.analyses.fitted import FittedStudy
from kinreg.report.contents import sheets
from kinreg.report.latex import typeset
from kinreg.report.layout import lay_out
from kinreg.tables import write_table

LATEX_ROWS = 200


def write_tables(study: FittedStudy, folder: str | Path) -> None:
    """Write each of `study.tables()`: whole as NAME.csv, and typeset as NAME.tex.

    A CSV file of simulated results gets a last column, `simulated_data`, that says so.

    Parameters
    ----------
    study : Study
    folder : str or Path
        It is made if need be.
    """
    for name, sheet in sheets(study).items():
        frame = sheet.table.frame.copy(deep=False)
        frame.attrs = {}  # a result is not a catalogue, whichever one it was computed from
        labelled = frame.assign(simulated_data=True) if sheet.simulated else frame
        write_table(labelled, Path(folder) / f"{name}.csv")
        latex = typeset(lay_out(name, sheet, LATEX_ROWS))
        (Path(folder) / f"{name}.tex").write_text(latex, encoding="ascii")
