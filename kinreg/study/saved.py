"""Opening a folder of results."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.model.loading import load_model
from kinreg.model.model import Model
from kinreg.settings import Settings
from kinreg.study.folder import INDEX
from kinreg.study.writing import FORMAT, FORMAT_VERSION, MODEL, SETTINGS
from kinreg.tables import read_table

_REQUIRED = ("simulated", "findings", "sample", "model", "skipped", "settings", "files")


@dataclass(frozen=True, eq=False, repr=False)
class SavedStudy(Readable):
    """A study's results, as `load_study` finds them. It holds no galaxies, and refits nothing.

    Each key of results.json is also an attribute, such as `findings`, `skipped`, `versions` or
    `added_value`.

    Examples
    --------
    >>> SavedStudy(Path("results"), {"findings": ["It fits."]}).findings
    ['It fits.']
    """

    folder: Path
    results: Mapping[str, Any]
    """The content of results.json."""

    def __getattr__(self, name: str) -> Any:
        if name != "results" and name in self.results:
            return self.results[name]
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.results]

    @cached_property
    def settings(self) -> Settings:
        """What `kinreg.run` repeats the study with. Its plugins must be installed."""
        return Settings.as_saved(self._file(SETTINGS))

    @cached_property
    def model(self) -> Model:
        """The adopted model."""
        return load_model(self._file(MODEL))

    @property
    def fit(self) -> Model:
        """The same, under its name in a Study."""
        return self.model

    @property
    def models(self) -> dict[str, Model]:
        """Every saved model, by its file's name."""
        return {path.stem: load_model(path) for path in self._files(".", ".kinreg")}

    @property
    def cuts(self) -> pd.DataFrame:
        return pd.DataFrame(self.results["sample"]["cuts"], columns=["cut", "removed", "remaining"])

    @property
    def predictions(self) -> dict[str, pd.DataFrame]:
        """Each galaxy's predictions, by the name of its survey."""
        return {path.stem: read_table(path) for path in self._files("predictions", ".csv")}

    @property
    def figures(self) -> dict[str, Path]:
        """Each figure's PNG file, by its name."""
        return {path.stem: path for path in self._files("figures", ".png")}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of results, by the name of its file."""
        return {path.stem: read_table(path) for path in self._files("tables", ".csv")}

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return dict(self.results)

    def describe(self) -> list[str | pd.DataFrame]:
        return [f"The study in {self.folder}", *self.results["findings"]]

    def _files(self, parent: str, suffix: str) -> list[Path]:
        names = map(Path, self.results["files"])
        return [self._file(n) for n in names if n.parent == Path(parent) and n.suffix == suffix]

    def _file(self, name: str | Path) -> Path:
        if not (path := self.folder / name).is_file():
            raise KinregError(f"{path} is missing, though {INDEX} lists it. Run the study again.")
        return path


def load_study(folder: str | Path) -> SavedStudy:
    """Open the results that a study wrote, in this release or an earlier one.

    Parameters
    ----------
    folder : str or Path
        The results folder, or its results.json.

    Returns
    -------
    SavedStudy
        With `findings`, `results`, `settings`, `model`, `tables()` and `predictions`.

    Examples
    --------
    >>> import kinreg
    >>> off = {key: {"enabled": False} for key in ("added_value", "straight_line", "report")}
    >>> _ = kinreg.run(kinreg.Settings(survey="simulated", out="results", **off))
    >>> kinreg.load_study("results").sample["galaxies"]
    1500
    """
    folder = Path(folder).expanduser().absolute()
    index = folder if folder.name == INDEX else folder / INDEX
    try:
        results = json.loads(index.read_bytes())
    except OSError as error:
        raise KinregError(
            f"Cannot read {index}: {error.strerror}. Give the folder that a finished study wrote."
        ) from None
    except ValueError as error:
        raise KinregError(f"{index} is damaged ({error}). Run the study again.") from None
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise KinregError(f"{index} was not written by a kinreg study.")
    if results.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise KinregError(
            f"{index} has format version {results.get('format_version')}, and this kinreg reads "
            f"up to {FORMAT_VERSION}. Upgrade kinreg."
        )
    if absent := [key for key in _REQUIRED if key not in results]:
        raise KinregError(f"{index} is damaged: it lacks {', '.join(absent)}. Run the study again.")
    return SavedStudy(index.parent, {"failed": {}} | results)
