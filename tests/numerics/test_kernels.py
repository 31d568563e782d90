"""The vectorised exponentials, and compilation where nothing can be cached."""

import numpy as np
import pytest

from kinreg.numerics import fast_exp, kernel
from kinreg.numerics.exponential import precise_exp


@pytest.mark.parametrize(
    ("function", "dtype", "limit", "error"),
    [(fast_exp, np.float32, 80, 1e-6), (precise_exp, np.float64, 300, 1e-13)],
)
def test_exponential_is_accurate_and_saturates(function, dtype, limit, error):
    x = np.r_[np.linspace(-limit, limit, 5001), -np.inf, -1e30, 1e30, np.inf].astype(dtype)
    expected = np.exp(x.astype(float).clip(-limit, limit))
    assert np.array([function(value) for value in x]) / expected == pytest.approx(1, abs=error)
    assert function(dtype(0)) == 1


def test_a_kernel_runs_with_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # no source file, so no cache folder
    assert kernel(namespace["double"])(21) == 42
