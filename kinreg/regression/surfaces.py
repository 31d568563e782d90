"""Smooth departures from a plane: Gaussian processes, as a few fixed functions of the inputs.

A squared-exponential kernel has known eigenfunctions under a normal population: products of
Hermite functions along its principal axes (Rasmussen & Williams 2006, section 4.3.1). So the
best short basis follows from means and covariances, and needs no galaxy as an inducing point.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from kinreg.options import Options

MAX_INPUTS = 8
AMPLITUDE_SCALE = 0.5
"""Of the half-normal prior on each departure's rms. A term has several, and their squares add."""

_MOST_FUNCTIONS = 200
_HIGHEST_ORDER = 40
# Length scale, in standard deviations of an input, and number of basis functions.
_CURVE = 1.0, 10
_JOINT = 1.5, 60
_NARROWEST = 0.05  # sd along a principal axis, for inputs that all but repeat one another


class Surface(Options):
    """The basis of one block. Its effects, with a scale of 1, give a departure of rms 1."""

    name: str
    inputs: tuple[int, ...] = Field(min_length=1, max_length=MAX_INPUTS)
    """Positions among its term's factors."""
    bounds: tuple[tuple[float, float], ...]
    """The training range of each centred input, beyond which the departure stays level."""
    axes: tuple[tuple[float, ...], ...]
    """(inputs, axes): from centred inputs to uncorrelated coordinates of unit variance."""
    lengths: tuple[PositiveFloat, ...]
    """The kernel's length scale along each of those."""
    orders: tuple[tuple[Annotated[int, Field(ge=0, le=_HIGHEST_ORDER)], ...], ...] = Field(
        min_length=1, max_length=_MOST_FUNCTIONS
    )
    """(functions, axes): the order of each function's Hermite factors."""
    planes: tuple[tuple[float, ...], ...]
    """(functions, 1 + axes): the best plane through each function, which is taken from it."""
    gain: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _shapes_agree(self) -> Surface:
        size = len(self.inputs)
        rows = [self.bounds, self.axes, self.lengths, *self.axes, *self.orders]
        if (
            {len(row) for row in rows} | {len(plane) - 1 for plane in self.planes} != {size}
            or len(self.planes) != len(self.orders)
            or any(least >= greatest for least, greatest in self.bounds)
        ):
            raise ValueError("a smooth surface's parts do not fit together")
        return self

    @classmethod
    def learn(cls, name: str, inputs: tuple[int, ...], centred: np.ndarray) -> Surface:
        """From the training values (galaxies, factors) of a term, less their centres."""
        values = centred[:, inputs]
        length, size = _CURVE if len(inputs) == 1 else _JOINT
        spread = values.std(axis=0)
        variances, rotation = np.linalg.eigh(np.atleast_2d(np.corrcoef(values.T)))
        widths = np.sqrt(variances.clip(min=_NARROWEST**2))
        axes, lengths = rotation / spread[:, None] / widths, length / widths
        orders = _leading_orders(lengths, size)
        coordinates = values @ axes
        functions = _eigenfunctions(coordinates, lengths, orders)
        linear = np.column_stack([np.ones(len(values)), coordinates])
        planes = np.linalg.lstsq(linear, functions)[0]
        power = np.square(functions - linear @ planes).sum(axis=1).mean()
        if power < 1e-12:
            raise ValueError("a plane already passes through all the values of its inputs")
        return cls(
            name=name,
            inputs=inputs,
            bounds=np.column_stack([values.min(axis=0), values.max(axis=0)]).tolist(),
            axes=axes.tolist(),
            lengths=lengths.tolist(),
            orders=orders.tolist(),
            planes=planes.T.tolist(),
            gain=power**-0.5,
        )

    def basis(self, centred: np.ndarray) -> np.ndarray:
        """(galaxies, functions). A missing input counts as its centre, so that all are finite."""
        values = np.nan_to_num(centred[:, self.inputs]).clip(*np.transpose(self.bounds))
        coordinates, planes = values @ self.axes, np.transpose(self.planes)
        basis = _eigenfunctions(coordinates, np.array(self.lengths), np.array(self.orders))
        basis -= planes[0] + coordinates @ planes[1:]
        basis *= self.gain
        return basis


def _ratios(lengths: np.ndarray) -> np.ndarray:
    """Along each axis, an eigenvalue over the one before."""
    return 2 / (2 + lengths**2 + lengths * np.sqrt(lengths**2 + 4))


def _leading_orders(lengths: np.ndarray, size: int) -> np.ndarray:
    """The orders (functions, axes) of the eigenfunctions that hold the most variance."""
    costs, origin = -np.log(_ratios(lengths)), (0,) * len(lengths)
    queue, chosen = [(0.0, origin)], list[tuple[int, ...]]()
    while len(chosen) < size:
        _, orders = heapq.heappop(queue)
        if orders not in chosen and max(orders) <= _HIGHEST_ORDER:
            chosen.append(orders)
            for raised in orders + np.eye(len(lengths), dtype=int):
                heapq.heappush(queue, (float(costs @ raised), tuple(raised.tolist())))
    return np.array(chosen)


def _eigenfunctions(coordinates: np.ndarray, lengths: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """(galaxies, functions), each times the root of its eigenvalue, up to one constant."""
    product = np.ones((len(orders), len(coordinates)))
    for x, length, ratio, own in zip(
        coordinates.T, lengths, _ratios(lengths), orders.T, strict=True
    ):
        stretch = math.sqrt(1 + 4 / length**2)
        envelope = np.exp(-(stretch - 1) / 4 * x**2)
        polynomials = _hermite(math.sqrt(stretch) * x, own.max())
        factors = [envelope * ratio ** (k / 2) * value for k, value in enumerate(polynomials)]
        for function, order in zip(product, own, strict=True):
            function *= factors[order]
    return product.T


def _hermite(x: np.ndarray, highest: int) -> Iterator[np.ndarray]:
    """The polynomials that are orthonormal under a standard normal, by their recurrence."""
    before, value = np.zeros_like(x), np.ones_like(x)
    for order in range(highest + 1):
        yield value
        before, value = value, (x * value - math.sqrt(order) * before) / math.sqrt(order + 1)
