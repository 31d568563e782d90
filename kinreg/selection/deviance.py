"""The least deviance of any subset of a problem's terms, quickly."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinreg import numerics
from kinreg.numerics.newton import NEAR_MAXIMUM, climb
from kinreg.regression.problem import Problem

_SAFE_START = 60.0  # in log odds per sd; a larger coefficient may have left no curvature to follow


class Maximum(NamedTuple):
    deviance: float
    coefficients: np.ndarray
    """(linear predictors, all columns), with zeros for those left out."""


class Deviances:
    """Subsets are whole numbers, with a bit for each of `names`."""

    def __init__(self, problem: Problem, names: tuple[str, ...]) -> None:
        problem = problem.with_predictors(names)
        design, positions = problem.design, problem.positions
        self.design = replace(design, x=design.x / np.append(1, design.x[:, 1:].std(axis=0)))
        self.is_plain = numerics.is_plain_softmax(design)
        self.widths = [len(positions[name]) * design.shape[0] for name in names]
        self._by_width = [
            (width, sum(1 << bit for bit, own in enumerate(self.widths) if own == width))
            for width in set(self.widths)
        ]
        self.bits = np.zeros(design.shape[1], dtype=np.int64)
        for bit, name in enumerate(names):
            self.bits[positions[name]] = 1 << bit
        whole = numerics.maximise_likelihood(self.design)
        self.shared = design.shape[0] + sum(p.size for p in design.family_parameters)
        self.redundant = self.shared + sum(self.widths) - whole.n_parameters
        """Parameters that others determine in the whole model. No subset has more such."""

    def columns(self, members: int) -> np.ndarray:
        return np.flatnonzero((self.bits & members) == self.bits)

    def width(self, members: int) -> int:
        """Its parameters, whether or not they are independent."""
        return self.shared + sum([w * (members & bits).bit_count() for w, bits in self._by_width])

    def parameters(self, members: int) -> int:
        if not self.redundant:
            return self.width(members)
        return self._from_scratch(self.columns(members)).n_parameters

    def maximise(self, members: int, start: np.ndarray | None = None) -> Maximum:
        """`start` is the coefficients of a similar subset."""
        columns, coefficients = self.columns(members), np.zeros(self.design.shape)
        value = math.nan
        if self.is_plain and start is not None and np.abs(start).max() < _SAFE_START:
            beta = start[:, columns].ravel()
            x, y = numerics.read_only(self.design.x.T[columns]), numerics.read_only(self.design.y)
            prior, curvature = np.zeros((2, len(x))), np.empty((len(beta), len(beta)))
            value = climb(x, y, prior, beta, curvature, NEAR_MAXIMUM)
            coefficients[:, columns] = beta.reshape(-1, len(columns))
        if math.isnan(value):
            maximum = self._from_scratch(columns)
            value, coefficients[:, columns] = maximum.log_likelihood, maximum.coefficients
        return Maximum(-2 * value, coefficients)

    def _from_scratch(self, columns: np.ndarray) -> numerics.MaxLikelihood:
        return numerics.maximise_likelihood(self.design.with_columns(columns.tolist()))
