"""A model with the tested terms against the same without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kinreg.analyses.added.result import Test
from kinreg.analyses.evidence import (
    ALPHA,
    MOST_INFLUENTIAL,
    gain_scorer,
    is_clear,
    paired_gain,
    some_draws,
    term_intervals,
    wald_statistic,
)
from kinreg.analyses.refitting import reads, rebuild, without_inputs
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.model.fit import Fit
from kinreg.regression.problem import Problem
from kinreg.regression.terms import Term
from kinreg.selection.ranking import formula

_INFLUENCE_DRAWS = 1000
_CELLS = 2**21  # rows × draws held at once


@dataclass(frozen=True, eq=False)
class Comparison:
    """`problem` holds the `tested` terms, and the others that they are given."""

    problem: Problem
    tested: tuple[str, ...]

    @classmethod
    def of(cls, problem: Problem, tested: Sequence[str], given: Sequence[str]) -> "Comparison":
        """`given` loses any term that would carry the effect of a tested one in its absence."""
        names, by_name = problem.names(tested), {term.name: term for term in problem.terms}
        others = [name for name in problem.names(given) if name not in names]
        for name in names:
            others = _apart_from(by_name[name], [by_name[other] for other in others])
            if not set(others) <= set(by_name):
                problem = rebuild(problem, problem.sample, [*others, *names])
                by_name = {term.name: term for term in problem.terms}
                others = list(problem.names(others))
        comparison = cls(problem.with_predictors([*others, *names]), names)
        comparison._refuse_collinear()
        return comparison

    @property
    def given(self) -> tuple[str, ...]:
        return tuple(name for name in self.problem.predictors if name not in self.tested)

    @property
    def test(self) -> Test:
        if any(term.blocks for term in self.problem.terms if term.name in self.tested):
            return "gain"
        return "joint" if len(self.tested) > 1 else "intervals"

    @property
    def span(self) -> list[int]:
        """The columns of the design that only the tested terms have."""
        shared = self.problem.with_predictors(self.given).design.columns
        return [j for j, name in enumerate(self.problem.design.columns) if name not in shared]

    def _refuse_collinear(self) -> None:
        added = _rank(self.problem) - _rank(self.problem.with_predictors(self.given))
        if added < len(self.span):
            raise KinregError(
                f"{formula(self.tested)} is wholly or partly a linear combination of "
                f"{formula(self.given)}, or of itself, so its coefficients cannot be told apart. "
                "Leave one term out or, for the shape of an effect, use critical_mass."
            )

    def evidence(self, fit: Fit, *, scored: bool = True) -> pd.DataFrame:
        """A row for each tested coefficient of `fit`, with the whole test's result in each."""
        table = term_intervals(fit, *self.tested)
        table.insert(0, "galaxies", len(self.problem.sample))
        supported = table["excludes_zero"].any()
        if self.test == "joint":
            from scipy.special import chdtrc

            statistic, degrees = wald_statistic(fit.posterior, self.span)
            table["joint_p"] = p = chdtrc(degrees, statistic)
            supported = p < ALPHA
        if scored or self.test == "gain":
            scorer = gain_scorer(fit.backend)
            without = Fit(self.problem.with_predictors(self.given), fit.backend, fit.seed)
            gain = paired_gain(fit.score(scorer), without.score(scorer), scorer)
            table = table.assign(**gain)
            if self.test == "gain":
                supported = is_clear(gain["gain"], gain["gain_se"], scorer.name)
        note = ""
        if table["mean"].isna().any():
            note = (
                f"{formula(self.tested)} has no finite maximum-likelihood estimate, and so no "
                'interval. Use a Bayesian backend such as "native".'
            )
        return table.assign(supported=bool(supported), note=note)

    def fitted_evidence(self, backend: Backend, seed: int, scored: bool = True) -> pd.DataFrame:
        return self.evidence(Fit(self.problem, backend, seed), scored=scored)

    def leans_on(self, fit: Fit) -> int | None:
        """How few galaxies overturn a supported test when they are left out, if 20 or fewer do.

        A galaxy's influence on a coefficient is its covariance with the galaxy's log likelihood
        (Broderick, Giordano & Meager 2020). Refits without the most influential confirm it.
        """
        if self.test == "gain":
            return None
        order = np.argsort(-_influence(fit, self.span), kind="stable")

        def survives(removed: int) -> bool:
            kept = np.ones(len(order), dtype=bool)
            kept[order[:removed]] = False
            rest = self.problem.keep(kept, "is not among the most influential")
            table = replace(self, problem=rest).fitted_evidence(fit.backend, fit.seed, False)
            return bool(table["supported"].any())

        enough, too_few = min(MOST_INFLUENTIAL, len(order) // 4), 0
        if not enough or survives(enough):
            return None
        while enough - too_few > 1:
            middle = (enough + too_few) // 2
            too_few, enough = (middle, enough) if survives(middle) else (too_few, middle)
        return enough


def _apart_from(tested: Term, others: list[Term]) -> list[str]:
    is_plain = all(factor.kind in ("continuous", "flag") for factor in tested.factors)
    if tested.kind == "product" and is_plain:
        return without_inputs(others, tested.inputs)
    hides = (
        o.contains(tested) or (o.kind == tested.kind == "smooth" and reads(o, tested.inputs))
        for o in others
    )
    return [other.name for other, hidden in zip(others, hides, strict=True) if not hidden]


def _rank(problem: Problem) -> int:
    x = problem.design.x / np.linalg.norm(problem.design.x, axis=0)
    return int(np.linalg.matrix_rank(x.T @ x, tol=1e-10, hermitian=True))


def _influence(fit: Fit, span: Sequence[int]) -> np.ndarray:
    """How far each galaxy pulls these columns' coefficients away from zero."""
    design, posterior = fit.design, fit.posterior
    thinned = slice(None, None, max(1, len(posterior.flat) // _INFLUENCE_DRAWS))
    draws, parameters = some_draws(posterior, thinned)
    tested = draws[..., span].reshape(len(draws), -1)
    centred = tested - tested.mean(axis=0)
    outward = centred @ np.linalg.lstsq(centred.T @ centred, tested.mean(axis=0))[0]
    step = max(1, _CELLS * design.galaxies // (len(design.x) * len(draws)))
    parts = [
        design.take(slice(start, start + step)).log_likelihood(draws, parameters) @ outward
        for start in range(0, design.galaxies, step)
    ]
    return np.concatenate(parts) * (1.0 if design.weights is None else design.weights)
