"""Choosing predictors by the LASSO (Tibshirani 1996), as a check on the exhaustive search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, as_sample
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.model.fitting import checked_seed
from kinreg.regression.folds import stratified_folds
from kinreg.regression.problem import Problem
from kinreg.selection.lasso_path import cross_validate, default_lambdas, solve_path, useful_length

_FOLD = "kinreg fold"


@dataclass(frozen=True, eq=False, repr=False)
class Lasso(Readable):
    """A LASSO path and its cross-validation. λ is on glmnet's scale, and falls along the path."""

    coefficients: pd.DataFrame
    """A row per λ: the intercept and each column's coefficient, in the table's own units."""
    scales: pd.Series
    """Each column's sd. The penalty is on the coefficient times this."""
    cv_deviance: np.ndarray
    """Held-out binomial deviance per galaxy, at each λ."""
    cv_se: np.ndarray
    folds: np.ndarray
    """The fold of each galaxy used."""
    problem: Problem

    @property
    def lambdas(self) -> np.ndarray:
        return self.coefficients.index.to_numpy()

    @property
    def lambda_min(self) -> float:
        """The λ of least cross-validated deviance."""
        return float(self.lambdas[self.cv_deviance.argmin()])

    @property
    def lambda_1se(self) -> float:
        """The largest λ whose deviance is within one standard error of the least."""
        best = self.cv_deviance.argmin()
        close = self.cv_deviance <= self.cv_deviance[best] + self.cv_se[best]
        return float(self.lambdas[close].max())

    @property
    def drop_order(self) -> tuple[str, ...]:
        """The columns in the order that they leave for good as λ rises; the strongest is last."""
        size = (self.coefficients[self.scales.index] * self.scales).abs()
        # Compared from the largest λ down, so that size settles a tie within one step.
        return tuple(sorted(size, key=lambda column: size[column].tolist()))

    @property
    def selected(self) -> tuple[str, ...]:
        """The columns that remain at `lambda_1se`."""
        chosen = self.coefficients.loc[self.lambda_1se]
        return tuple(column for column in self.scales.index if chosen[column] != 0)

    @property
    def simulated(self) -> bool:
        return self.problem.sample.simulated

    @property
    def cuts(self) -> pd.DataFrame:
        return self.problem.sample.cuts

    @property
    def table(self) -> pd.DataFrame:
        """A row per λ: lambda, cv_deviance, cv_se and the coefficients."""
        scores = {"lambda": self.lambdas, "cv_deviance": self.cv_deviance, "cv_se": self.cv_se}
        return pd.concat([pd.DataFrame(scores), self.coefficients.reset_index(drop=True)], axis=1)

    def to_dict(self) -> dict[str, Any]:
        """The findings, ready for JSON."""
        return {
            "galaxies": len(self.folds),
            "folds": len(np.unique(self.folds)),
            "simulated": self.simulated,
            "lambda_min": self.lambda_min,
            "lambda_1se": self.lambda_1se,
            "selected": list(self.selected),
            "drop_order": list(self.drop_order),
            "coefficients_min": self.coefficients.loc[self.lambda_min].to_dict(),
            "coefficients_1se": self.coefficients.loc[self.lambda_1se].to_dict(),
        }

    def describe(self) -> list[str | pd.DataFrame]:
        chosen = self.coefficients.loc[[self.lambda_min, self.lambda_1se]]
        return [
            f"The LASSO on {len(self.folds):,}{' simulated' * self.simulated} galaxies, in "
            f"{len(np.unique(self.folds))} folds: lambda_min = {self.lambda_min:.3g}, "
            f"lambda_1se = {self.lambda_1se:.3g}",
            f"Kept at lambda_1se: {', '.join(self.selected) or 'no predictor'}",
            f"Order of dropping out: {', '.join(self.drop_order)}",
            chosen.set_axis(["lambda_min", "lambda_1se"]).T.rename_axis("coefficient"),
        ]


def lasso(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    folds: int | Sequence[int] | np.ndarray = 5,
    lambdas: Sequence[float] | np.ndarray | None = None,
    seed: int = 0,
    positive: bool | int | str | None = None,
) -> Lasso:
    """The cross-validated LASSO path for two classes, on the galaxies that have every predictor.

    `folds` is a number of stratified folds, drawn with `seed`, or a fold number for each row of
    `data`. Each column of a spline or category is penalised alone.
    """
    sample = as_sample(data)
    if not isinstance(folds, Integral):
        sample = _with_folds(sample, folds)
    problem = Problem.build(sample, outcome=outcome, predictors=predictors, positive=positive)
    if isinstance(folds, Integral):
        return lasso_problem(problem, int(folds), lambdas, seed)
    return lasso_problem(problem, problem.sample.table[_FOLD].to_numpy(), lambdas, seed)


def lasso_problem(
    problem: Problem,
    folds: int | np.ndarray = 5,
    lambdas: Sequence[float] | np.ndarray | None = None,
    seed: int = 0,
) -> Lasso:
    """`lasso` on rows already chosen, such as a search's."""
    design = problem.design
    if len(design.classes) > 2:
        raise KinregError(
            f"The LASSO takes two classes, not {len(design.classes)} ({', '.join(design.classes)})."
            " Merge some, or use the search."
        )
    if not problem.terms:
        raise KinregError("The LASSO needs at least one predictor.")
    x, y = design.x[:, 1:], design.y
    if isinstance(folds, int):
        folds = stratified_folds(y, folds, checked_seed(seed))
    _check_folds(folds, y, design.classes)
    grid = default_lambdas(x, y) if lambdas is None else _checked_lambdas(lambdas)
    path = solve_path(x, y, grid)
    if lambdas is None:
        path = path[: useful_length(x, y, path)]
        grid = grid[: len(path)]
    cv_deviance, cv_se = cross_validate(x, y, grid, folds)

    coefficients = pd.DataFrame(path, pd.Index(grid, name="lambda"), design.columns)
    for term in problem.terms:
        if len(term.factors) == 1:  # products and splines stay as the model defines them
            centre = getattr(term.factors[0], "centre", 0.0)
            coefficients["intercept"] -= centre * coefficients[term.columns[0]]
    listed = [column for term in problem.terms for column in term.columns]
    scales = pd.Series(x.std(axis=0), design.columns[1:])[listed]
    for array in (cv_deviance, cv_se):
        array.flags.writeable = False
    return Lasso(coefficients[["intercept", *listed]], scales, cv_deviance, cv_se, folds, problem)


def _with_folds(sample: Sample, folds: Any) -> Sample:
    """The fold numbers as a column, so that they stay with their rows through any cut."""
    numbers = np.asarray(folds)
    if numbers.shape != (len(sample),) or numbers.dtype.kind not in "iuf" or (numbers % 1).any():
        raise KinregError(
            f"folds must be a whole number, or one for each of the table's {len(sample):,} rows."
        )
    return replace(sample, table=sample.table.assign(**{_FOLD: numbers}))


def _check_folds(folds: np.ndarray, y: np.ndarray, classes: tuple[str, ...]) -> None:
    for position, name in enumerate(classes):
        if len(np.unique(folds[y == position])) < 2:
            raise KinregError(
                f"Cross-validation needs {name} galaxies in at least two folds, but all "
                f"{(y == position).sum():,} are in one. Use other folds, or a larger sample."
            )


def _checked_lambdas(lambdas: Any) -> np.ndarray:
    values = np.atleast_1d(lambdas)
    numeric = values.size and values.ndim == 1 and values.dtype.kind in "iuf"
    if not (numeric and np.isfinite(values).all() and (values > 0).all()):
        raise KinregError("lambdas must be a list of positive numbers.")
    return np.unique(values.astype(float))[::-1]
