"""What a backend is asked to fit: plain arrays, priors and class order."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from kinreg.interfaces.family import Family, Parameter
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.rows import Parameters, Rows

Feature = Literal["groups", "smooths", "possible_rows", "weights", "probabilistic_labels"]


@dataclass(frozen=True, eq=False)
class Design(Rows):
    """A regression problem. Each of the family's linear predictors has a row of coefficients.

    Examples
    --------
    >>> x = np.column_stack([np.ones(3), [-0.5, 0.0, 0.5]])
    >>> design = Design(x, [0, 0, 1], ("intercept", "log_mass"), np.zeros(2), np.full(2, 5.0))
    >>> design.shape
    (1, 2)
    >>> np.exp(design.log_likelihood(np.array([[[0.0, 2.0]]]))).round(2).ravel()
    array([0.73, 0.5 , 0.73])
    """

    y: np.ndarray
    """Each galaxy's position in `classes`, as int64; with no classes, its outcome as float64."""
    columns: tuple[str, ...]
    prior_mean: np.ndarray
    prior_scale: np.ndarray
    """Mean and sd of each column's independent normal prior, shared by the linear predictors."""
    classes: tuple[str, ...] = ("fast", "slow")
    """The reference class comes first. A continuous outcome has none."""
    family: Family = field(default_factory=Logistic)
    weights: np.ndarray | None = None
    """What each galaxy's log likelihood is multiplied by in the posterior. None if all are 1."""
    label_probabilities: np.ndarray | None = None
    """(galaxies, classes), if labels are uncertain. A galaxy's log likelihood is then the mean of
    its classes' under these probabilities, and `y` is only its likeliest class."""

    def __post_init__(self) -> None:
        super().__post_init__()
        dtype = np.int64 if self.classes else np.float64
        object.__setattr__(self, "y", np.ascontiguousarray(self.y, dtype=dtype))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one draw of the coefficients: (linear predictors, columns)."""
        return self.family.linear_predictors(self.classes), len(self.columns)

    @property
    def family_parameters(self) -> tuple[Parameter, ...]:
        """What the family fits besides the coefficients, for these classes."""
        return self.family.parameters(self.classes)

    @property
    def parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of one draw of everything that a backend returns beside the coefficients."""
        shapes: dict[str, tuple[int, ...]] = {p.name: (p.size,) for p in self.family_parameters}
        for block in self.blocks:
            shapes |= {block.scale_name: (1,), block.name: (self.shape[0], block.size)}
        return shapes

    @property
    def features(self) -> tuple[Feature, ...]:
        """What a backend must declare in order to fit this."""
        present: dict[Feature, bool] = {
            "groups": any(block.index is not None for block in self.blocks),
            "smooths": any(block.basis is not None for block in self.blocks),
            "possible_rows": self.starts is not None,
            "weights": self.weights is not None,
            "probabilistic_labels": self.label_probabilities is not None,
        }
        return tuple(feature for feature, used in present.items() if used)

    def with_columns(self, positions: Sequence[int], blocks: Collection[str] = ()) -> Design:
        """The same galaxies with only these columns, and the blocks named."""
        keep = np.asarray(positions)
        # A search does this for every subset, and nothing here needs checking again.
        subset = object.__new__(type(self))
        vars(subset).update(
            vars(self),
            x=self.x.T.take(keep, axis=0).T,
            blocks=tuple([block for block in self.blocks if block.name in blocks]),
            columns=tuple([self.columns[position] for position in positions]),
            prior_mean=self.prior_mean.take(keep),
            prior_scale=self.prior_scale.take(keep),
        )
        return subset

    def _taken(self, galaxies: np.ndarray | slice) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("y", "weights", "label_probabilities")}
        taken = {name: values[galaxies] for name, values in own.items() if values is not None}
        return super()._taken(galaxies) | taken

    def log_probabilities(
        self, draws: np.ndarray, parameters: Parameters | None = None
    ) -> np.ndarray:
        """Log probabilities (classes, galaxies, draws) from coefficients (draws, `*shape`)."""
        eta, keywords = self._arguments(draws, parameters or {})
        return self.log_mean(self.family.log_probabilities(eta, **keywords))

    def log_likelihood(self, draws: np.ndarray, parameters: Parameters | None = None) -> np.ndarray:
        """Log likelihood (galaxies, draws) of each galaxy's outcome, before `weights`.

        This defines the model: every backend's likelihood must agree with it.
        """
        if self.label_probabilities is not None:
            shares = self.label_probabilities.T[:, :, None]
            return (shares * np.where(shares, self.log_probabilities(draws, parameters), 0)).sum(0)
        eta, keywords = self._arguments(draws, parameters or {})
        y = self.each_row(self.y)[:, None]
        return self.log_mean(self.family.log_likelihood(y, eta, **keywords))

    def _arguments(
        self, draws: np.ndarray, parameters: Parameters
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return self.eta(draws, parameters), self.family.keywords(self.classes, parameters)

    def digest(self) -> str:
        """A checksum of everything that decides a fit."""
        blocks = [(block.name, block.size, block.prior_scale) for block in self.blocks]
        arrays = (
            *(self.x.T, self.y, self.prior_mean, self.prior_scale),
            *(self.starts, self.weights, self.label_probabilities),
            *(block.basis if block.index is None else block.index for block in self.blocks),
        )
        facts = self.columns, self.classes, self.family, self.features, blocks
        digest = hashlib.sha256(repr(facts).encode())
        for array in arrays:
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
