"""The choices behind a study, the grid of alternatives to them, and each one's galaxies."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import InstanceOf, PositiveFloat

from kinreg.analyses.switch import AnalysisOptions
from kinreg.catalogue import Correction, Join, Sample
from kinreg.classification.classifying import classify_sample
from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.survey import Survey
from kinreg.registry import create

MAX_VARIANTS = 1000
PUBLISHED = ("cappellari2016", "vandesande2021", "emsellem2011", "emsellem2007")
CORRECTIONS: tuple[tuple[Correction, ...], ...] = ((), ("seeing",), ("seeing", "edge_on"))

Changes = Mapping[str, Any]
"""The settings in which a variant differs from the baseline."""


class RobustnessOptions(AnalysisOptions):
    """Does it hold under other choices? An empty list leaves that choice as it is."""

    boundaries: tuple[str | dict[str, Any] | InstanceOf[Boundary], ...] | None = None
    """Boundaries, by name or with settings. By default the four published ones, if the study's
    own divides slow from fast by λ."""
    correction_sets: tuple[tuple[Correction, ...], ...] | None = None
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
class Source:
    """Where a study's galaxies come from. Each mass limit and floor is loaded once."""

    survey: Survey
    joins: Sequence[Join]
    _loaded: dict[tuple[Any, Any], Sample] = field(default_factory=dict)

    def load(self, min_log_mass: float | None, sfr_floor: float) -> Sample:
        if (key := (min_log_mass, sfr_floor)) not in self._loaded:
            sample = create(Survey, self.survey, min_log_mass=key[0], sfr_floor=key[1]).load()
            for join in self.joins:
                sample = join.apply(sample)
            if len(self._loaded) > 1:
                self._loaded.popitem()  # variants come in order, so only the baseline's is needed
            self._loaded[key] = sample
        return self._loaded[key]

    def classified(self, choices: Mapping[str, Any]) -> Sample:
        sample = self.load(choices["min_log_mass"], choices["sfr_floor"])
        if choices["boundary"] is None:
            return sample
        return classify_sample(sample, choices["boundary"], choices["corrections"])


def list_variants(grid: RobustnessOptions, baseline: Changes, binary: bool) -> Sequence[Changes]:
    """Each variant's changes, without the baseline itself and without repeats."""
    uses_lambda = baseline["boundary"] is not None and "lambda_r" in baseline["boundary"].needs
    boundaries = (
        PUBLISHED * (uses_lambda and binary) if grid.boundaries is None else grid.boundaries
    )
    sets = CORRECTIONS * uses_lambda if grid.correction_sets is None else grid.correction_sets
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


def _text(value: Any) -> str:
    if isinstance(value, Boundary):
        settings = value.model_dump(mode="json", exclude_defaults=True)
        return value.name + "".join(f" ({key} = {item})" for key, item in settings.items())
    return (" + ".join(value) or "none") if isinstance(value, tuple) else f"{value:g}"
