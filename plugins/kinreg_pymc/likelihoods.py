"""Each row's log likelihood up to a constant, from `eta` (rows,).

For the multinomial it is (linear predictors, rows). `free` holds the free values of the family's
parameters.
"""

import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.tensor import TensorVariable as Tensor

_INFINITY = 1e30  # one that arithmetic survives


def logistic(y: Tensor, eta: Tensor, free: Tensor) -> Tensor:
    return -pt.softplus((1 - 2 * y) * eta)


def multinomial(y: Tensor, eta: Tensor, free: Tensor) -> Tensor:
    own = pt.eq(pt.arange(1, eta.shape[0] + 1)[:, None], y)
    top = disconnected_grad(pt.maximum(eta.max(axis=0), 0))
    total = pt.exp(-top) + pt.exp(eta - top).sum(axis=0)
    return (own * eta).sum(axis=0) - top - pt.log(total)


def probit(y: Tensor, eta: Tensor, free: Tensor) -> Tensor:
    return pm.logcdf(pm.Normal.dist(), (2 * y - 1) * eta)


def ordinal(y: Tensor, eta: Tensor, free: Tensor) -> Tensor:
    cuts = pt.concatenate([[-_INFINITY, 0.0], pt.exp(free).cumsum(), [_INFINITY]])
    below, above = cuts[:-1], cuts[1:]
    gaps = pt.log1mexp(below - above)
    return gaps[y] - pt.softplus(below[y] - eta) - pt.softplus(eta - above[y])


def beta(y: Tensor, eta: Tensor, free: Tensor) -> Tensor:
    precision = pt.exp(free.sum())  # of one value
    a, b = precision * pt.sigmoid(eta), precision * pt.sigmoid(-eta)
    return pt.gammaln(precision) - pt.gammaln(a) - pt.gammaln(b) + a * pt.log(y) + b * pt.log1p(-y)


BY_FAMILY = {each.__name__: each for each in (logistic, multinomial, probit, ordinal, beta)}
