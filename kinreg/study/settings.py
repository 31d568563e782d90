"""Everything that decides a study."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from kinreg import analyses
from kinreg.catalogue import Join
from kinreg.errors import KinregError
from kinreg.model.fitting import MAX_SEED
from kinreg.options import Options, explained
from kinreg.study import sections
from kinreg.study.layers import Layer, anchor_paths, leaves, merge, parse_assignments, read_layer

_PREFIX = "KINREG_"


class Settings(Options, BaseSettings):
    """A study's settings. Python and `--set` override KINREG_* variables, which override a file."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__")

    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Decides every random number. The same seed gives the same results."""
    out: Path | None = None
    """The results folder. The command's default is kinreg-results; the library's is none."""
    survey: sections.ChosenSurvey
    """The survey that the model learns from: its name and its own settings."""
    join: tuple[Join, ...] = ()
    """Tables of further columns for that survey."""
    boundary: sections.ChosenBoundary = "cappellari2016"  # type: ignore[assignment]
    """The rule that classifies galaxies: its name and its own settings."""
    backend: sections.ChosenBackend = "native"  # type: ignore[assignment]
    """The engine that fits models: its name and its own settings."""
    search: sections.SearchSettings = sections.SearchSettings()
    model: sections.ModelSettings = sections.ModelSettings()
    lasso: sections.LassoSettings = sections.LassoSettings()
    checks: sections.CheckSettings = sections.CheckSettings()
    validation: dict[sections.TargetName, sections.ValidationTarget] = Field(default_factory=dict)
    """Surveys with kinematics to test the model on, each under a name of your choice."""
    prediction: dict[sections.TargetName, sections.PredictionTarget] = Field(default_factory=dict)
    """Surveys to predict for, each under a name of your choice."""
    added_value: analyses.AddedValueOptions = analyses.AddedValueOptions()
    attrition: analyses.AttritionOptions = analyses.AttritionOptions()
    selection: analyses.SelectionCheckOptions = analyses.SelectionCheckOptions(enabled=False)
    """Runs if its table is given."""
    averaging: analyses.AveragingOptions = analyses.AveragingOptions(enabled=False)
    """Runs if its table is given."""
    robustness: analyses.RobustnessOptions = analyses.RobustnessOptions(enabled=False)
    """Runs if its table is given."""
    critical_mass: analyses.CriticalMassOptions = analyses.CriticalMassOptions(enabled=False)
    """Runs if its table is given."""
    compute: sections.ComputeSettings = sections.ComputeSettings()
    report: sections.ReportSettings = sections.ReportSettings()

    _file: Path | None = None

    def __init__(self, /, **values: Any) -> None:
        with explained("settings"):
            super().__init__(**merge(_environment(type(self)), values))

    @classmethod
    def settings_customise_sources(cls, *_: Any, init_settings: Any, **others: Any) -> tuple[Any]:  # type: ignore[override]
        return (init_settings,)  # the layers are merged above, where "stan" can mean a table

    @classmethod
    def from_file(cls, path: str | Path, assignments: Iterable[str] = (), **values: Any) -> Self:
        """Read a TOML file. `assignments`, such as "backend.name=stan", and `values` override it.

        A relative path in the file starts at the file's folder.
        """
        path = Path(path).expanduser()
        overrides = merge(_environment(cls), parse_assignments(assignments), values)
        layers = merge(read_layer(path), overrides)
        try:
            settings = cls(**layers)
        except KinregError as error:
            raise KinregError(f"{path}: {str(error).removeprefix('settings: ')}") from None
        typed = {Path(leaf) for leaf in leaves(overrides) if isinstance(leaf, str | Path)}
        anchored = anchor_paths(settings, path.parent, typed)
        anchored._file = path
        return anchored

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


def _environment(settings: type[Settings]) -> Layer:
    # Other KINREG_* variables exist, so only a near miss of a setting counts as a mistake.
    for variable in os.environ:
        key = variable.upper().removeprefix(_PREFIX).partition("__")[0].lower()
        if variable.upper().startswith(_PREFIX) and key not in settings.model_fields:
            stem, _, rest = key.partition("_")
            near = difflib.get_close_matches(key, settings.model_fields, n=1, cutoff=0.7)
            if meant := near or [f"{stem}__{rest}"] * (stem in settings.model_fields):
                raise KinregError(
                    f"{variable} is no setting. Did you mean {_PREFIX}{meant[0].upper()}?"
                )
    try:
        return _Environment(settings)()
    except SettingsError as error:
        raise KinregError(f"A {_PREFIX}* variable cannot be read: {error}") from None


class _Environment(EnvSettingsSource):
    def decode_complex_value(self, field_name: str, field: Any, value: Any) -> Any:
        """Values are spelled as for `--set`, so KINREG_BACKEND=stan needs no JSON."""
        return parse_assignments([f"value={value}"])["value"]
