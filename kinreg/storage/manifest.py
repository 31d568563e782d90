"""The text part of a saved model, and the rules that tie its fields together."""

from __future__ import annotations

import math
import re
from typing import Any, Final, Literal

import numpy as np
from pydantic import ConfigDict, PositiveInt, model_validator

from kinreg.errors import KinregError
from kinreg.interfaces.posterior import Posterior
from kinreg.options import Options
from kinreg.regression.card import Card
from kinreg.regression.labels import MAX_CLASSES
from kinreg.regression.population.possible import behind, input_columns
from kinreg.regression.terms import design_blocks, design_columns
from kinreg.regression.trained import Trained, family_of

FORMAT_VERSION: Final = 2

# The folders of an absolute path, whose names may hold a space or two. Not those of a URL.
_FOLDERS = re.compile(
    r"(?<![^\s'\"(=\[])(?:~|[A-Za-z]:)?[/\\]+(?:(?:[^\s/\\.]+ ){0,2}[^\s/\\]+[/\\]+)+"
)

Matrix = list[list[float]]


class Manifest(Options):
    """All of a model but its draws."""

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")

    format: Literal["kinreg-model"]
    version: Literal[2]
    card: Card
    columns: tuple[str, ...]
    shape: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    diagnostics: dict[str, int | float | str]
    coefficient_diagnostics: dict[str, Matrix]
    estimate: Matrix | None
    standard_error: Matrix | None
    parameters: dict[str, tuple[PositiveInt, ...]]
    """The shape of the draws of each."""
    parameter_diagnostics: dict[str, dict[str, list[float]]]

    @classmethod
    def describe(cls, model: Trained) -> Manifest:
        card, posterior = model.card, model.posterior
        free_text = card.model_dump(include={"notes", "backend", "survey", "family_settings"})
        return cls.model_validate(
            {
                "format": "kinreg-model",
                "version": FORMAT_VERSION,
                "card": card.model_copy(update=_without_folders(free_text)),
                "columns": model.columns,
                "shape": posterior.draws.shape,
                "diagnostics": _without_folders(
                    {name: np.asarray(value).item() for name, value in model.diagnostics.items()}
                ),
                "coefficient_diagnostics": {
                    name: _listed(values)
                    for name, values in posterior.coefficient_diagnostics.items()
                },
                "estimate": _listed(posterior.estimate),
                "standard_error": _listed(posterior.standard_error),
                "parameters": {name: values.shape for name, values in posterior.parameters.items()},
                "parameter_diagnostics": {
                    name: {column: _listed(values) for column, values in own.items()}
                    for name, own in posterior.parameter_diagnostics.items()
                },
            }
        )

    def model(self, draws: np.ndarray, parameters: dict[str, np.ndarray]) -> Trained:
        unbounded = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
        posterior = Posterior(
            draws,
            {name: unbounded.get(str(value), value) for name, value in self.diagnostics.items()},
            {name: np.array(values) for name, values in self.coefficient_diagnostics.items()},
            estimate=None if self.estimate is None else np.array(self.estimate),
            standard_error=None if self.standard_error is None else np.array(self.standard_error),
            parameters=parameters,
            parameter_diagnostics={
                name: {column: np.array(values) for column, values in own.items()}
                for name, own in self.parameter_diagnostics.items()
            },
        )
        return Trained(self.card, posterior)

    @model_validator(mode="after")
    def _consistent(self) -> Manifest:
        card, labels = self.card, self.card.labels
        classes, factors = len(labels.classes), [f for term in card.terms for f in term.factors]
        _require(
            classes in (0, *range(2, MAX_CLASSES + 1))
            and classes == len(set(labels.classes)) == len(labels.values) == len(card.counts)
            and (not classes or sum(card.counts) == card.galaxies),
            "its classes, their values and their counts do not match",
        )
        _require(
            self.columns == design_columns(card.terms) and set(self.columns) == set(card.priors),
            "its columns are not those of its terms and priors",
        )
        _require(
            set(card.ranges) == {factor.column for factor in factors if factor.kind != "C"}
            and all(least <= greatest for least, greatest in card.ranges.values()),
            "its training ranges are not those of its inputs",
        )
        inputs = [name for names in input_columns(card.terms) for name in names]
        _require(
            card.population is None
            or all(behind(name, card.population.variables, card.conventions) for name in inputs),
            "its population is not that of its inputs",
        )
        one_draw = self.shape[2], len(self.columns)
        matrices = [*self.coefficient_diagnostics.values(), self.estimate, self.standard_error]
        _require(
            self.shape[2:] == one_draw
            and all(matrix is None or np.shape(matrix) == one_draw for matrix in matrices),
            "its coefficients do not match its classes and columns",
        )
        self._check_parameters()
        return self

    def _check_parameters(self) -> None:
        classes, (chains, draws, predictors, _) = self.card.labels.classes, self.shape
        try:
            family = family_of(self.card)
        except KinregError:
            return  # without its plugin the model cannot be used, and says so when it is
        _require(
            (family.outcome == "continuous") == (not classes)
            and (family.outcome != "binary" or len(classes) == 2)
            and family.linear_predictors(classes) == predictors,
            "its classes and its family do not match",
        )
        blocks = design_blocks(self.card.terms)
        scalars = {p.name: p.size for p in family.parameters(classes)}
        scalars |= {f"sd({name})": 1 for name in blocks}
        expected = {name: (chains, draws, size) for name, size in scalars.items()}
        effects = {name: (chains, draws, predictors, size) for name, size in blocks.items()}
        _require(
            self.parameters == expected | effects
            and all(
                len(values) == scalars.get(name)
                for name, own in self.parameter_diagnostics.items()
                for values in own.values()
            ),
            "its parameters are not those of its family and terms",
        )


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _listed(values: np.ndarray | None) -> Any:
    return None if values is None else np.asarray(values, dtype=float).tolist()


def _without_folders(value: Any) -> Any:
    """Paths cut down to their last name: a shared model should not tell where its maker works."""
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_without_folders, value))
    return _FOLDERS.sub("", value) if isinstance(value, str) else value
