"""All that a study found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kinreg import report
from kinreg.analyses.fitted import FittedStudy
from kinreg.display import Readable
from kinreg.report.gallery import Gallery
from kinreg.settings.study_file import installed_analyses
from kinreg.study.folder import ResultsFolder
from kinreg.study.writing import contents, write_study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(FittedStudy, Readable):
    """The result of `kinreg.run`.

    `results` holds what every analysis found. Each also gives attributes, such as `added_value`,
    `check` or `fractions`, which are None or empty if it did not run.

    Examples
    --------
    >>> import kinreg
    >>> off = dict.fromkeys(["search", "added_value", "straight_line"], {"enabled": False})
    >>> study = kinreg.run(kinreg.Settings(survey="simulated", **off))
    >>> study.check.used, study.added_value
    (1500, None)
    """

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in self.__dataclass_fields__:
            raise AttributeError(name)
        analyses = self.settings.analyses
        for kind in [type(each) for each in analyses] + list(installed_analyses().values()):
            if name not in (kind.provides or [kind.name]):
                continue
            ran = (a for a in analyses if type(a) is kind and a.key in self.results)
            found = {each.entry: self.results[each.key] for each in ran}
            if kind.provides:
                found = {k: r.objects[name] for k, r in found.items() if name in r.objects}
            return found if kind.repeats else found.get("")
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        kinds = installed_analyses().values()
        return [*super().__dir__(), *(name for k in kinds for name in k.provides or [k.name])]

    @property
    def findings(self) -> list[str]:
        """The answers in plain sentences, a paragraph for each question."""
        return report.findings(self)

    def describe(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.fit.summary()]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of results, by the name of its file."""
        return {name: sheet.table.frame for name, sheet in report.sheets(self).items()}

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return contents(self)

    def save(self, folder: str | Path) -> Path:
        """Write the report, results.json, tables, figures, models and settings into `folder`.

        Returns
        -------
        Path
            The folder, which `kinreg.load_study` opens.
        """
        with ResultsFolder(Path(folder), self.inputs) as results, Gallery() as gallery:
            write_study(self, results, gallery)
        return results.path
