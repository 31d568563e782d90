"""The population that a model carries: parameters, never rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from pydantic import PositiveFloat, model_validator

from kinreg.options import Options
from kinreg.regression.population.mixture import Mixture, Observed
from kinreg.regression.population.reading import Variable, slices

# In sds of a normal distribution: a combination is always usual below the first, and never above
# the second, however strange the strangest training galaxy is.
_UNUSUAL = 3.1, 5.0


class Population(Options):
    """The Gaussian mixture of the training galaxies' true inputs."""

    variables: tuple[Variable, ...]
    weights: tuple[PositiveFloat, ...]
    means: tuple[tuple[float, ...], ...]
    covariances: tuple[tuple[tuple[float, ...], ...], ...]
    unusual: float
    """The `surprise` past which a combination of measurements is an extrapolation."""

    @classmethod
    def describe(
        cls, variables: tuple[Variable, ...], mixture: Mixture, surprises: np.ndarray
    ) -> Population:
        """`surprises` are those of the training galaxies."""
        return cls(
            variables=variables,
            weights=mixture.weights.tolist(),
            means=mixture.means.tolist(),
            covariances=mixture.covariances.tolist(),
            unusual=np.clip(surprises.max() + 1e-6, *_UNUSUAL),
        )

    @model_validator(mode="after")
    def _is_mixture(self) -> Population:
        components, size = len(self.weights), sum(variable.width for variable in self.variables)
        continuous = [variable.kind == "continuous" for variable in self.variables]
        if not (
            components
            and continuous == sorted(continuous)
            and all(variable.width > 0 for variable in self.variables)
            and np.shape(self.means) == (components, size)
            and np.shape(self.covariances) == (components, size, size)
        ):
            raise ValueError("its population's parameters do not match its variables")
        np.linalg.cholesky(self.covariances)  # which raises a ValueError unless they are valid
        return self

    def over(self, columns: Collection[str]) -> tuple[tuple[Variable, ...], Mixture]:
        """The variables with these columns, and their mixture whatever the others are."""
        whole = Mixture(*map(np.array, (self.weights, self.means, self.covariances)))
        kept = tuple(variable for variable in self.variables if variable.column in columns)
        return kept, whole.over(dimensions(self.variables, columns))


def dimensions(variables: Sequence[Variable], columns: Collection[str]) -> np.ndarray:
    """The positions of these columns in a mixture of `variables`."""
    places = (place for column, place in slices(variables).items() if column in columns)
    return np.array([k for place in places for k in range(place.start, place.stop)], dtype=np.intp)


def surprise(mixture: Mixture, observed: Observed, judged: np.ndarray) -> np.ndarray:
    """How far each galaxy's `judged` dimensions lie from the nearest component, in normal sds.

    That is its Mahalanobis distance, made comparable between galaxies with different numbers of
    measurements (Wilson & Hilferty 1931). One measurement alone is no combination, and gives 0.
    """
    result = np.zeros(len(observed))
    if len(judged) < 2:
        return result
    mixture, observed = mixture.over(judged), observed.over(judged)
    for galaxies, batch in observed.alike(observed.exact, len(mixture)):
        measured = len(judged) if batch.measured.all() else batch.measured.sum(axis=0).clip(1)
        spread = 2 / (9 * measured)
        root = np.cbrt(mixture.given(batch).distance.min(axis=0) / measured)
        result[galaxies] = np.where(measured > 1, (root - 1 + spread) / np.sqrt(spread), 0)
    return result
