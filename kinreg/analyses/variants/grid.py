"""The choices behind a study, the grid of alternatives to them, and each one's galaxies."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import InstanceOf, PositiveFloat

from kinreg import wording as say
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.catalogue import Sample
from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.registry import create
from kinreg.settings.sources import TrainingSet

MAX_VARIANTS = 1000
PUBLISHED = ("cappellari2016", "vandesande2021", "emsellem2011", "emsellem2007")
CORRECTIONS: tuple[tuple[str, ...], ...] = ((), ("seeing",), ("seeing", "edge_on"))
_OF_THE_SURVEY = ("min_log_mass", "sfr_floor")

Changes = Mapping[str, Any]
"""The settings in which a variant differs from the baseline."""


class RobustnessOptions(AnalysisOptions):
    """Does it hold under other choices? An empty list leaves that choice as it is."""

    boundaries: tuple[str | dict[str, Any] | InstanceOf[Boundary], ...] | None = None
    """Boundaries, by name or with settings. By default the four published ones, if the study's
    own divides slow from fast by λ."""
    correction_sets: tuple[tuple[str, ...], ...] | None = None
    """Lists of corrections to λ. By default none, seeing, and seeing with edge-on, if the study's
    boundary uses λ."""
    mass_limits: tuple[float, ...] = (10.0, 10.5)
    """Values for the survey's `min_log_mass`."""
    sfr_floors: tuple[float, ...] = (-11.5, -13.0)
    """Values for the survey's `sfr_floor`."""
    prior_widths: tuple[PositiveFloat, ...] = (0.5, 2.0)
    """Values for the model's `prior_width`."""
    product: bool = False
    """Try every combination, up to 1,000, and not one change at a time."""


@dataclass(frozen=True, eq=False)
class VariantSamples:
    """A study's galaxies under any choices. Each mass limit and floor is loaded once."""

    source: TrainingSet
    _loaded: dict[tuple[Any, ...], dict[str, Sample]] = field(default_factory=dict)

    def parts(self, changes: Changes) -> dict[str, Sample]:
        settings = {key: changes[key] for key in _OF_THE_SURVEY if key in changes}
        if (key := tuple(settings.items())) not in self._loaded:
            parts = self.source.parts(**settings)
            if len(self._loaded) > 1:
                self._loaded.popitem()  # variants come in order, so only the baseline's is needed
            self._loaded[key] = parts
        return self._loaded[key]

    def classified(self, baseline: Changes, changes: Changes) -> Sample:
        choices = {**baseline, **changes}
        return self.source.pooled(self.parts(changes), choices["boundary"], choices["corrections"])


def list_variants(grid: RobustnessOptions, baseline: Changes, binary: bool) -> Sequence[Changes]:
    """Each variant's changes, without the baseline itself and without repeats."""
    uses_lambda = baseline["boundary"] is not None and "lambda_r" in baseline["boundary"].needs
    boundaries, sets = grid.boundaries, grid.correction_sets
    if boundaries is None:
        boundaries = PUBLISHED if uses_lambda and binary else ()
    if sets is None:
        sets = CORRECTIONS if uses_lambda and baseline["by_boundary"] else ()
    offered: dict[str, Sequence[Any]] = {
        "min_log_mass": grid.mass_limits,
        "sfr_floor": grid.sfr_floors,
        "boundary": [create(Boundary, choice) for choice in boundaries],
        "corrections": [in_order(corrections) for corrections in sets],
        "prior_width": grid.prior_widths,
    }
    axes = [
        [{key: v} for n, v in enumerate(values) if v != baseline[key] and v not in values[:n]]
        for key, values in offered.items()
    ]
    count = math.prod(len(axis) + 1 for axis in axes) if grid.product else 1 + sum(map(len, axes))
    if count > MAX_VARIANTS:
        raise KinregError(
            f"This grid has {count:,} variants, and the limit is {MAX_VARIANTS:,}. "
            "List fewer values, or set product to false."
        )
    if not grid.product:
        return [changes for axis in axes for changes in axis]
    combinations = itertools.product(*([{}, *axis] for axis in axes))
    return [{k: v for part in parts for k, v in part.items()} for parts in combinations][1:]


def in_order(corrections: Sequence[str]) -> tuple[str, ...]:
    """Seeing first, as they are applied."""
    return tuple(sorted(set(corrections), reverse=True))


def variant_name(changes: Changes) -> str:
    return ", ".join(f"{key} = {_text(value)}" for key, value in changes.items()) or "baseline"


def variant_description(changes: Changes) -> str:
    """The same in words."""
    return ", ".join(_words(key, value) for key, value in changes.items()) or "baseline"


def _words(key: str, value: Any) -> str:
    if key == "boundary":
        return _text(value).replace(value.name, f"the {say.plugin(value)} boundary", 1)
    if key == "corrections":
        return f"{say.corrections(value)} correction"
    forms = {
        "min_log_mass": "log mass above {:g}",
        "sfr_floor": "a floor of {:g} in log sSFR",
        "prior_width": "priors {:g} times as wide",
    }
    return forms[key].format(value).replace("-", "−")


def _text(value: Any) -> str:
    if isinstance(value, Boundary):
        settings = value.model_dump(mode="json", exclude_defaults=True)
        return value.name + "".join(f" ({key} = {item})" for key, item in settings.items())
    return (" + ".join(value) or "none") if isinstance(value, tuple) else f"{value:g}"
