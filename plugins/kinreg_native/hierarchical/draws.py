"""Kept draws, as the arguments of a likelihood."""

from dataclasses import dataclass

import numpy as np

from kinreg import Design


@dataclass(frozen=True, eq=False)
class Draws:
    """In random order, so that the first few are a fair sample."""

    coefficients: np.ndarray
    parameters: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.coefficients)

    def first(self, count: int) -> "Draws":
        some = {name: values[:count] for name, values in self.parameters.items()}
        return Draws(self.coefficients[:count], some)

    def inputs(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """The linear predictors of a design's rows, and the family's free values."""
        free = [p.unconstrain(self.parameters[p.name]).T for p in design.family_parameters]
        eta = np.ascontiguousarray(design.eta(self.coefficients, self.parameters), np.float32)
        return eta, np.vstack([np.empty((0, len(self))), *free])
