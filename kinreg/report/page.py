"""The report's page."""

from pathlib import Path

from kinreg.study.result import Study


def write_report(study: Study, folder: str | Path) -> None:
    """Write report.html into `folder`."""
    page = f'<!doctype html><meta charset="utf-8">{study._repr_html_()}'
    (Path(folder) / "report.html").write_text(page, encoding="utf-8")
