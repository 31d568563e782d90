"""Everything that decides a study."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from kinreg.catalogue import STANDARD, Sample
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.analysis import Analysis
from kinreg.options import Options, explained
from kinreg.registry import registry
from kinreg.seeds import MAX_SEED
from kinreg.settings import sections
from kinreg.settings.layers import (
    Layer,
    anchor_paths,
    environment_layers,
    leaves,
    merge,
    parse_assignments,
    read_layer,
)
from kinreg.settings.sources import TrainingSet


def installed_analyses() -> dict[str, type[Analysis]]:
    """By name, in the order in which a study runs them."""
    found = [plugin for plugin in registry().plugins if issubclass(plugin, Analysis)]
    return {plugin.name: plugin for plugin in sorted(found, key=lambda plugin: plugin.order)}


class Settings(TrainingSet):
    """A study's settings. Python and `--set` override KINREG_* variables, which override a file.

    Each installed analysis adds a table under its name, such as `added_value`.

    Examples
    --------
    >>> settings = Settings(survey={"name": "simulated", "n": 500}, lasso={"folds": 3})
    >>> settings.lasso.folds, settings.robustness.enabled
    (3, False)
    """

    model_config = ConfigDict(extra="allow", validate_default=True)

    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Decides every random number. The same seed gives the same results."""
    out: Path | None = None
    """The results folder. The command's default is kinreg-results; the library's is none."""
    boundary: sections.ChosenBoundary = "cappellari2016"  # type: ignore[assignment]
    """The rule that classifies galaxies: its name and its own settings."""
    backend: sections.ChosenBackend = "native"  # type: ignore[assignment]
    """The engine that fits models: its name and its own settings."""
    search: sections.SearchSettings = sections.SearchSettings()
    model: sections.ModelSettings = sections.ModelSettings()
    compute: sections.ComputeSettings = sections.ComputeSettings()
    report: sections.ReportSettings = sections.ReportSettings()

    _file: Path | None = None

    def __init__(self, /, **values: Any) -> None:
        self._build("settings", {}, _environment(), [values])

    @classmethod
    def from_file(cls, path: str | Path, assignments: Iterable[str] = (), **values: Any) -> Self:
        """Read a study file.

        Parameters
        ----------
        path : str or Path
            A TOML file. A relative path in it starts at its folder.
        assignments : iterable of str
            Overrides such as "backend.name=stan".
        **values
            Overrides of those in turn.

        Returns
        -------
        Settings

        Examples
        --------
        >>> _ = Path("study.toml").write_text('survey = "simulated"')
        >>> Settings.from_file("study.toml", ["survey.n=300"], seed=2).survey.n
        300
        """
        path, variables = Path(path).expanduser(), _environment()
        typed = [*(parse_assignments([assignment]) for assignment in assignments), values]
        settings = cls.__new__(cls)
        settings._build(str(path), read_layer(path), variables, typed)
        overrides = leaves([variables, typed])
        from_here = {Path(leaf) for leaf in overrides if isinstance(leaf, str | Path)}
        anchored = anchor_paths(settings, path.parent, from_here)
        anchored._file = path
        return anchored

    @classmethod
    def as_saved(cls, path: Path) -> Self:
        """The settings that a study wrote, whatever the environment says."""
        settings = cls.__new__(cls)
        settings._build(str(path), read_layer(path), {}, [])
        return settings

    def _build(
        self, origin: str, file: Layer, variables: Mapping[str, Layer], typed: list[Layer]
    ) -> None:
        """Validate the layers together. An error names the variables without which it differs."""

        def complaint(without: str | None = None) -> str | None:
            layers = (layer for name, layer in variables.items() if name != without)
            try:
                with explained(origin):
                    Options.__init__(self, **merge(file, *layers, *typed))
            except KinregError as error:
                return str(error).removeprefix(f"{origin}: ")
            return None

        if (message := complaint()) is not None:
            blamed = [name for name in variables if complaint(without=name) != message]
            source = f"The environment variable {' or '.join(blamed)}" if blamed else origin
            raise KinregError(f"{source}: {message}")

    @model_validator(mode="before")
    @classmethod
    def _with_analyses(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        own = {key: value for key, value in values.items() if key in cls.model_fields}
        kinds = installed_analyses()
        kinds |= {key: type(value) for key, value in values.items() if isinstance(value, Analysis)}
        for key in values:
            if key not in own and key not in kinds:
                raise ValueError(_unknown(key, [*cls.model_fields, *kinds]))
        for name, kind in kinds.items():
            if name in values or (kind.default and not kind.repeats):
                own[name] = _analyses(kind, values.get(name, {}))
        return own

    def __getattr__(self, name: str) -> Any:
        """An analysis's settings. Those of one that the study does not mention are switched off."""
        try:
            return super().__getattr__(name)  # type: ignore[misc]
        except AttributeError:
            if name.startswith("_") or (kind := installed_analyses().get(name)) is None:
                raise
            return {} if kind.repeats else kind.model_construct(enabled=False)

    @property
    def analyses(self) -> list[Analysis]:
        """The analyses that are switched on, in the order in which they run."""
        tables = (self.model_extra or {}).values()
        given = [a for t in tables for a in (t.values() if isinstance(t, Mapping) else [t])]
        return sorted((each for each in given if each.enabled), key=lambda each: each.order)

    @property
    def classifies(self) -> bool:
        """Whether the study classifies its galaxies, for their classes or for a corrected λ."""
        return self.model.outcome is None or self._correction is not None

    @property
    def _correction(self) -> str | None:
        """The last correction in the λ that is the outcome, if that is a corrected one."""
        standard = STANDARD.get(outcome := (self.model.outcome or "").lower())
        is_corrected = standard is not None and standard.is_spin and outcome != "lambda_r"
        return outcome.removeprefix("lambda_r_") if is_corrected else None

    def corrections_for(self, sample: Sample) -> tuple[str, ...] | None:
        """The corrections to λ that the outcome needs, or None for the survey's own choice."""
        if self._correction is None:
            return None
        return tuple(dict.fromkeys([*sample.corrections, self._correction]))

    @property
    def inputs(self) -> list[Path]:
        """The study file, and the files and folders that it names as inputs."""
        named = leaves({name: value for name, value in self if name != "out"})
        return [path for path in (self._file, *named) if isinstance(path, Path)]

    def to_dict(self) -> dict[str, Any]:
        """All that decides the results, defaults included, with absolute paths."""
        return anchor_paths(self, Path()).model_dump(
            mode="json", by_alias=True, exclude_none=True, exclude={"out", "compute"}
        )

    def to_toml(self) -> str:
        """A study file that repeats this study."""
        import tomli_w

        return tomli_w.dumps(self.to_dict())


def _environment() -> dict[str, Layer]:
    return environment_layers([*Settings.model_fields, *installed_analyses()])


def _unknown(key: str, known: list[str]) -> str:
    broken = "".join(f" Note that {why}" for why in registry().failures.values())
    return f"unknown setting {key!r}. {suggest(key, known)}{broken}"


def _analyses(kind: type[Analysis], table: Any) -> Analysis | dict[str, Analysis]:
    if not kind.repeats:
        return _analysis(kind, kind.name, table)
    if not isinstance(table, Mapping):
        raise ValueError(f"{kind.name}: give each a name, as in [{kind.name}.NAME]")
    entries = {}
    for entry, settings in table.items():
        if not re.fullmatch(sections.ENTRY_PATTERN, str(entry)):
            raise ValueError(f"{kind.name}.{entry}: name it with up to 40 letters, digits, _ or -")
        entries[entry] = _analysis(kind, f"{kind.name}.{entry}", settings).model_copy()
        entries[entry]._entry = entry
    return entries


def _analysis(kind: type[Analysis], key: str, table: Any) -> Analysis:
    if isinstance(table, kind):
        return table
    if not isinstance(table, Mapping):
        raise ValueError(f"{key}: this must be a table, as in [{key}], not {table!r:.60}")
    try:
        return kind(**table)
    except KinregError as error:
        problem = str(error).partition(": ")[2]
        names_a_setting = re.match(r"[\w.]+: ", problem)
        raise ValueError(f"{key}{'.' if names_a_setting else ': '}{problem}") from None
