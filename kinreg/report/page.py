"""report.html: one file that needs nothing else."""

import base64
import math
from pathlib import Path

import jinja2

from kinreg.provenance import versions
from kinreg.report import record, wording
from kinreg.report.answers import answers
from kinreg.report.gallery import draw_all
from kinreg.report.layout import lay_out
from kinreg.study.result import Study

MODEL_ROWS = 1024
OTHER_ROWS = 200
_SEARCHES = ("search", "wider_search")


def write_report(study: Study, folder: str | Path) -> Path:
    """Write report.html, and each figure as figures/NAME.pdf and .png. Returns the page's path."""
    folder = Path(folder)
    sections = draw_all(study, folder / "figures")
    tables = {
        name: lay_out(study, name, table, MODEL_ROWS if name in _SEARCHES else OTHER_ROWS)
        for name, table in study.tables().items()
        if len(table)
    }
    subject = "Slow and fast rotators" if len(study.fit.classes) == 2 else "Kinematic classes"
    source = "a simulated survey" if study.simulated else wording.survey(study.sample)
    page = _environment().get_template("report.html")
    text = page.render(
        study=study,
        title=study.settings.report.title or f"{subject} in {source}",
        answers=answers(study),
        cuts=tables.pop("cuts", None),
        searches=[tables.pop(name) for name in _SEARCHES if name in tables],
        coefficients=tables.pop("coefficients"),
        tables=tables.values(),
        sections=sections,
        diagnostics=record.diagnostics(study),
        citations=record.citations(study),
        versions=versions(),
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
