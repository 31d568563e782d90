"""All that a study found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kinreg.display import Readable
from kinreg.provenance import versions
from kinreg.selection.ranking import formula

if TYPE_CHECKING:
    from kinreg import analyses
    from kinreg.catalogue import Sample
    from kinreg.checks import Check, Validation
    from kinreg.model.fit import Fit
    from kinreg.prediction import Fraction
    from kinreg.selection.penalised import Lasso
    from kinreg.selection.ranking import Search
    from kinreg.study.settings import Settings

FORMAT_VERSION = 1
_STEPS = (
    *("search", "wider_search", "lasso", "check", "added_value", "attrition"),
    *("selection", "averaging", "robustness", "critical_mass"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Readable):
    """The result of `kinreg.run`. A step that did not run is None."""

    settings: Settings
    sample: Sample
    """The classified survey, before the cut to galaxies that have every predictor."""
    fit: Fit
    """The chosen model. `fit.problem.sample` holds the study's rows and every cut."""
    search: Search | None = None
    wider_search: Search | None = None
    lasso: Lasso | None = None
    check: Check | None = None
    validations: Mapping[str, Validation] = field(default_factory=dict)
    fractions: Mapping[str, Fraction] = field(default_factory=dict)
    predictions: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Each galaxy's probabilities, for the surveys of `fractions`."""
    targets: Mapping[str, Sample] = field(default_factory=dict)
    """The other surveys with their cuts, as "validation.NAME" and "prediction.NAME"."""
    added_value: analyses.AddedValue | None = None
    attrition: analyses.Attrition | None = None
    selection: analyses.SelectionCheck | None = None
    averaging: analyses.Averaging | None = None
    robustness: analyses.Robustness | None = None
    critical_mass: analyses.CriticalMass | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each step that was switched on could not run, by its table in the settings."""
    checksums: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that was read."""

    @property
    def simulated(self) -> bool:
        return self.sample.simulated

    @property
    def cuts(self) -> pd.DataFrame:
        return self.fit.cuts

    @property
    def findings(self) -> list[str]:
        """The answers, in plain sentences."""
        from kinreg.report import findings

        return findings(self)

    def describe(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.fit.summary()]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of results, by the name of its file."""
        tables = {"cuts": self.cuts, "coefficients": self.fit.summary().reset_index()}
        for step, result in self._results().items():
            if step.endswith("search"):
                tables[step] = result.table.assign(
                    predictors=result.table["predictors"].map(formula)
                )
            elif step == "lasso":
                tables[step] = result.table
            else:
                tables |= result.tables()
        for kind, results in (("validation", self.validations), ("prediction", self.fractions)):
            for name, result in results.items():
                own = result.tables() | {"cuts": self.targets[f"{kind}.{name}"].cuts}
                for key, table in own.items():
                    tables[f"{kind}_{name}_{key.removeprefix(f'{kind}_')}"] = table
        return tables

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        card = self.fit.card
        return {
            "format": "kinreg-study",
            "format_version": FORMAT_VERSION,
            "simulated": self.simulated,
            "findings": self.findings,
            "sample": {
                "survey": self.sample.name,
                "galaxies": sum(card.counts),
                "classes": dict(zip(self.fit.classes, card.counts, strict=True)),
                "cuts": self.cuts.to_dict("records"),
                "notes": card.notes,
                "conventions": card.conventions.model_dump(mode="json"),
            },
            "model": {
                "predictors": self.fit.predictors,
                "coefficients": self.fit.summary().reset_index().to_dict("records"),
                "diagnostics": dict(self.fit.diagnostics),
            },
            **{step: result.to_dict() for step, result in self._results().items()},
            "validation": {name: result.to_dict() for name, result in self.validations.items()},
            "prediction": {name: result.to_dict() for name, result in self.fractions.items()},
            "skipped": dict(self.skipped),
            "settings": self.settings.to_dict(),
            "versions": versions(),
            "checksums": dict(self.checksums),
        }

    def save(self, folder: str | Path) -> Path:
        """Write the report, results.json, tables, figures, models and settings into `folder`."""
        from kinreg.study.folder import ResultsFolder
        from kinreg.study.writing import write_study

        with ResultsFolder(Path(folder), self.inputs) as results:
            write_study(self, results)
        return results.path

    @property
    def inputs(self) -> list[Path]:
        return [*self.settings.inputs, *map(Path, self.checksums)]

    def _results(self) -> dict[str, Any]:
        return {step: result for step in _STEPS if (result := getattr(self, step)) is not None}
