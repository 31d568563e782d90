"""The files that a study leaves."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from kinreg import report
from kinreg.analyses.fitted import FittedStudy
from kinreg.provenance import versions
from kinreg.report.gallery import Gallery
from kinreg.report.page import write_page
from kinreg.settings.study_file import installed_analyses
from kinreg.study.folder import INDEX, ResultsFolder, files_in

log = logging.getLogger("kinreg")

FORMAT, FORMAT_VERSION = "kinreg-study", 1
"""The version rises when a key is renamed or changes its meaning. Adding one leaves it."""
SETTINGS, MODEL = "settings.toml", "model.kinreg"


def contents(study: FittedStudy) -> dict[str, Any]:
    """What results.json holds, but for the list of files."""
    fit, card = study.fit, study.fit.card
    searches = {"search": study.search, "wider_search": study.wider_search}
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "simulated": study.simulated,
        "findings": report.findings(study),
        "answers": report.answers(study),
        "sample": {
            "survey": study.sample.name,
            "galaxies": len(study.problem.sample),
            "classes": dict(zip(fit.classes, card.counts, strict=True)),
            "cuts": study.cuts.to_dict("records"),
            "notes": card.notes,
            "conventions": card.conventions.model_dump(mode="json"),
        },
        "model": {
            "predictors": fit.predictors,
            "outcome": card.labels.outcome,
            "family": card.family,
            "coefficients": report.coefficient_table(fit).to_dict("records"),
            "diagnostics": dict(fit.diagnostics),
        },
        **{name: search.to_dict() for name, search in searches.items() if search is not None},
        **_analyses(study),
        "skipped": dict(study.skipped),
        "failed": dict(study.failed),
        "settings": study.settings.to_dict(),
        "versions": versions(),
        "checksums": dict(study.checksums),
    }


def _analyses(study: FittedStudy) -> dict[str, Any]:
    kinds = installed_analyses().values()
    found: dict[str, Any] = {kind.saved_as or kind.name: {} for kind in kinds if kind.repeats}
    for analysis in study.settings.analyses:
        result, name = study.results.get(analysis.key), analysis.saved_as or analysis.name
        if result is None:
            continue
        if analysis.repeats:
            found.setdefault(name, {})[analysis.entry] = result.data
        else:
            found[name] = result.data
    return found


def write_study(study: FittedStudy, folder: ResultsFolder, gallery: Gallery) -> None:
    with folder.staged(study.inputs) as stage:
        if study.settings.report.enabled:
            gallery.add(study)
        study = _with_own_files(study, stage)
        (stage / SETTINGS).write_text(study.settings.to_toml(), encoding="utf-8")
        study.fit.save(stage / MODEL)
        report.write_tables(study, stage / "tables")
        index = contents(study)
        if study.settings.report.enabled:
            write_page(study, stage, gallery)
        index |= {"files": [*files_in(stage), INDEX]}
        (stage / INDEX).write_bytes(_json(index, indent=1))


def _with_own_files(study: FittedStudy, stage: Path) -> FittedStudy:
    """Write the analyses' own files. One that cannot be written joins the study's failures."""
    failed = dict(study.failed)
    for key, result in study.results.items():
        for name, write in result.files.items():
            (path := stage / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                write(path)
            except OSError:
                raise
            except Exception as error:
                path.unlink(missing_ok=True)
                failed[key] = f"{name} was not written. {type(error).__name__}: {error}"
                log.error("[%s] %s", key, failed[key])
    return replace(study, failed=failed)


def plain(value: Any) -> Any:
    """`value` as JSON would return it."""
    return json.loads(_json(_with_plain_keys(value)))


def _json(value: Any, indent: int | None = None) -> bytes:
    return to_json(value, indent=indent, inf_nan_mode="null", fallback=_converted)


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _with_plain_keys(item) for key, item in value.items()}
    return value


def _converted(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.reset_index(drop=not any(value.index.names)).to_dict("records")
    if isinstance(value, pd.Series | Mapping):
        return _with_plain_keys(dict(value.items()))
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        return value.tolist()
    if value is pd.NA or value is pd.NaT:
        return None
    raise TypeError(f"results.json cannot hold a {type(value).__name__}")
