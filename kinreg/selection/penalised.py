"""Choosing predictors by the LASSO (Tibshirani 1996), as a check on the exhaustive search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, as_sample
from kinreg.cores import single_blas_thread
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.numerics.possible import with_enough_rows
from kinreg.regression.folds import stratified_folds
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.problem import Problem
from kinreg.regression.terms import fixed_terms
from kinreg.seeds import checked_seed
from kinreg.selection.lasso_path import Objective, cross_validate
from kinreg.tables import aligned

_FOLD = "kinreg fold"


@dataclass(frozen=True, eq=False, repr=False)
class Lasso(Readable):
    """A LASSO path and its cross-validation. λ is on glmnet's scale, and falls along the path.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> path = kinreg.lasso(table, predictors=["log_mass", "log_sigma5"])
    >>> path.lambda_1se >= path.lambda_min
    True
    """

    coefficients: pd.DataFrame
    """A row per λ: the intercept and each column's coefficient, in the table's own units.
    With several classes each has its own, named as "log_mass (disc)"."""
    scales: pd.Series
    """Each column's sd. The penalty is on the coefficient times this."""
    cv_deviance: np.ndarray
    """Held-out deviance per galaxy, at each λ."""
    cv_se: np.ndarray
    folds: np.ndarray
    """The fold of each galaxy used."""
    problem: Problem

    @property
    def lambdas(self) -> np.ndarray:
        """The penalties, falling."""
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
        """Whether the galaxies are."""
        return self.problem.sample.simulated

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut on the way to the rows used, and the number it removed."""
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
            f"The LASSO on {len(self.folds):,} {'simulated ' if self.simulated else ''}galaxies, "
            f"in {len(np.unique(self.folds))} folds: lambda_min = {self.lambda_min:.3g}, "
            f"lambda_1se = {self.lambda_1se:.3g}",
            f"Kept at lambda_1se: {', '.join(self.selected) or 'no predictor'}",
            f"Order of dropping out: {', '.join(self.drop_order)}",
            chosen.set_axis(["lambda_min", "lambda_1se"]).T.rename_axis("coefficient"),
        ]


@with_model_keywords
def lasso(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    folds: int | Sequence[int] | np.ndarray = 5,
    lambdas: Sequence[float] | np.ndarray | None = None,
    seed: int = 0,
    **options: Unpack[ModelKeywords],
) -> Lasso:
    """The cross-validated LASSO path, on the galaxies that have every predictor.

    Each column of a spline or category is penalised alone. The penalty takes the priors' place.

    Parameters
    ----------
    data, outcome, predictors
        As for `fit`, without groups or smooths.
    folds
        A number of stratified folds, or a fold number for each row of `data`.
    lambdas
        The penalties. By default glmnet's sequence.
    seed
        Deals the folds.
    **options

    Returns
    -------
    Lasso

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> kinreg.lasso(table, predictors=["log_mass", "log_sigma5"]).drop_order
    ('log_sigma5', 'log_mass')
    """
    if priors := [name for name in options if name.startswith(("prior_", "intercept_"))]:
        raise KinregError(f"The LASSO has a penalty and no priors. Leave out {priors[0]}.")
    sample = as_sample(data)
    if not isinstance(folds, Integral):
        sample = _with_folds(sample, folds)
    problem = Problem.build(sample, outcome=outcome, predictors=predictors, **options)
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
    if problem.design.blocks:
        raise KinregError(
            "The LASSO takes no groups or smooths, whose effects have a learned scale already. "
            "Leave them out, or use the search."
        )
    if not problem.terms:
        raise KinregError("The LASSO needs at least one predictor.")
    problem = with_enough_rows(problem)
    design = problem.design
    if isinstance(folds, int):
        folds = stratified_folds(design.y, folds, checked_seed(seed))
    _check_folds(folds, design.y, design.classes)
    with single_blas_thread():
        objective = Objective(design)
        grid = objective.default_lambdas() if lambdas is None else _checked_lambdas(lambdas)
        path = objective.coefficients(objective.path(grid, may_end=lambdas is None))
        grid = grid[: len(path)]
        cv_deviance, cv_se = cross_validate(design, grid, folds)
    for array in (cv_deviance, cv_se):
        array.flags.writeable = False

    terms = fixed_terms(problem.terms)
    for term in terms:
        if len(term.factors) == 1:  # products and splines stay as the model defines them
            centre = getattr(term.factors[0], "centre", 0.0)
            path[:, :, 0] -= centre * path[:, :, design.columns.index(term.columns[0])]
    listed = [0, *(design.columns.index(column) for term in terms for column in term.columns)]
    suffixes = [f" ({name})" for name in design.classes[-path.shape[1] :]]
    suffixes = suffixes if path.shape[1] > 1 else [""]
    names = [design.columns[column] + suffix for column in listed for suffix in suffixes]
    values = path[:, :, listed].transpose(0, 2, 1).reshape(len(grid), -1)
    scales = pd.Series(objective.scales[listed].repeat(len(suffixes)), names)[len(suffixes) :]
    coefficients = pd.DataFrame(values, pd.Index(grid, name="lambda"), names)
    return Lasso(coefficients, scales, cv_deviance, cv_se, folds, problem)


def _with_folds(sample: Sample, folds: Any) -> Sample:
    """The fold numbers as a column, so that they stay with their rows through any cut."""
    numbers = aligned(folds, sample.table.index, "folds").to_numpy()
    if numbers.dtype.kind not in "iuf" or (numbers % 1).any():
        raise KinregError("folds must be a whole number, or one for each of the table's rows.")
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
