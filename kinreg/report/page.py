"""report.html: one file that needs nothing else."""

import base64
import math
from pathlib import Path

import jinja2

from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.provenance import versions
from kinreg.report import record
from kinreg.report.contents import SEARCHES, sheets
from kinreg.report.gallery import Gallery
from kinreg.report.layout import lay_out
from kinreg.report.paragraphs import answers

MODEL_ROWS = 1024
OTHER_ROWS = 200


def write_report(study: FittedStudy, folder: str | Path) -> Path:
    """Write report.html, and each figure as figures/NAME.pdf and .png.

    Parameters
    ----------
    study : Study
    folder : str or Path
        It is made if need be.

    Returns
    -------
    Path
        The page's.
    """
    with Gallery() as gallery:
        return write_page(study, Path(folder), gallery)


def write_page(study: FittedStudy, folder: Path, gallery: Gallery) -> Path:
    """`write_report`, with a gallery that may have begun the figures."""
    tables = {
        name: lay_out(name, sheet, MODEL_ROWS if name in SEARCHES else OTHER_ROWS)
        for name, sheet in sheets(study).items()
        if len(sheet.table.frame)
    }
    subject = say.capital(say.noun(study.fit.card.labels.outcome))
    if set(study.fit.classes) == {"slow", "fast"}:
        subject = "Slow and fast rotators"
    source = "a simulated survey" if study.simulated else say.survey(study.sample)
    page = _environment().get_template("report.html")
    text = page.render(
        study=study,
        title=study.settings.report.title or f"{subject} in {source}",
        answers=answers(study),
        cuts=tables.pop("cuts", None),
        searches=[tables.pop(name) for name in SEARCHES if name in tables],
        coefficients=tables.pop("coefficients"),
        tables=tables.values(),
        notes=map(say.in_words, study.fit.card.notes),
        diagnostics=record.diagnostics(study),
        citations=record.citations(study),
        versions=versions(),
        sections=gallery.write(study, folder / "figures"),
    )
    (path := folder / "report.html").write_text(text, encoding="utf-8")
    return path


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kinreg.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode("ascii")
    environment.tests["finite"] = math.isfinite
    return environment
