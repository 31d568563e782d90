"""The files that a study leaves."""

from typing import Any

import numpy as np
from pydantic_core import to_json

from kinreg.study.folder import INDEX, ResultsFolder, files_in
from kinreg.study.result import Study
from kinreg.tables import write_table


def write_study(study: Study, results: ResultsFolder) -> None:
    from kinreg import report  # it imports matplotlib

    with results.staged(study.inputs) as stage:
        (stage / "settings.toml").write_text(study.settings.to_toml(), encoding="utf-8")
        study.fit.save(stage / "model.kinreg")
        if study.averaging is not None:
            study.averaging.model.save(stage / "averaged.kinreg")
        for name, table in study.predictions.items():
            write_table(table, stage / "predictions" / f"{name}.csv")
        report.write_tables(study, stage / "tables")
        if study.settings.report.enabled:
            report.write_report(study, stage)
        index = study.to_dict() | {"files": [*files_in(stage), INDEX]}
        (stage / INDEX).write_bytes(to_json(index, indent=1, inf_nan_mode="null", fallback=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else None
