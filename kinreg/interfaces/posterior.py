"""What a backend returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Loo:
    """Leave-one-out predictive densities.

    Examples
    --------
    >>> import numpy as np
    >>> float(Loo(np.log([0.5, 0.25]), mcse=0.01).pointwise.sum().round(2))
    -2.08
    """

    pointwise: np.ndarray
    """Log density of each galaxy's outcome under the model fitted without it, before weights."""
    mcse: float
    """Monte Carlo error of their weighted sum."""
    diagnostics: Mapping[str, float | str] = field(default_factory=dict)
    unreliable: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """Positions of the galaxies whose Pareto k is too high, and which need an exact refit."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally weighted draws of the coefficients.

    A backend that is not Bayesian draws from its estimate's sampling distribution, so that
    intervals and predictions are computed in one way for all.

    Examples
    --------
    >>> import numpy as np
    >>> Posterior(np.zeros((4, 1000, 1, 3))).flat.shape
    (4000, 1, 3)
    """

    draws: np.ndarray
    """Finite float64 (chains, draws, linear predictors, columns)."""
    diagnostics: Mapping[str, float | str] = field(default_factory=dict)
    """Facts about the whole fit, such as the number of divergences."""
    coefficient_diagnostics: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Arrays (linear predictors, columns), such as R-hat; each becomes a column of the summary."""
    loo: Loo | None = None
    """The backend's own leave-one-out densities, if it has better than the draws give."""
    estimate: np.ndarray | None = None
    standard_error: np.ndarray | None = None
    """A point estimate and its error, shaped as one draw, shown in place of the draws' own.

    Both are NaN where separation leaves no finite estimate. `draws` is then one point, far enough
    along the separating direction to give the limiting probabilities, and kinreg gives no interval
    that rests on it.
    """
    sampler_statistics: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Arrays (chains, draws) under ArviZ's names, such as `diverging` and `energy`."""
    parameters: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The same draws of all else, as (chains, draws, `*shape`) for each of the design's
    `parameter_shapes`. A block's effects may be float32, and are not divided by its scale."""
    parameter_diagnostics: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)
    """For a family's parameter or a scale, arrays (size,) under the names of the summary's
    columns. A point estimate gives its "mean" and "sd" here."""

    @property
    def flat(self) -> np.ndarray:
        """The draws with chains joined: (draws, linear predictors, columns)."""
        return _joined(self.draws)

    @property
    def flat_parameters(self) -> dict[str, np.ndarray]:
        """The parameters with chains joined."""
        return {name: _joined(values) for name, values in self.parameters.items()}


def _joined(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, *values.shape[2:])
