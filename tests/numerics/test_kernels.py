"""Exponentials, logarithms and lanes, and compilation where nothing can be cached."""

import numba
import numpy as np
import pytest

from kinreg.numerics import (
    fast_exp,
    kernel,
    power_of_two,
    precise_exp,
    precise_log,
    single_exp,
    single_log,
)
from kinreg.numerics.lanes import (
    LANES,
    accumulate,
    across,
    all_between,
    is_positive,
    load,
    padded,
    padded_zeros,
    store,
)


@pytest.mark.parametrize(
    ("function", "dtype", "limit", "error"),
    [(fast_exp, np.float32, 80, 1e-6), (precise_exp, np.float64, 300, 1e-13)],
)
def test_exponential_is_accurate_and_saturates(function, dtype, limit, error):
    x = np.r_[np.linspace(-limit, limit, 5001), -np.inf, -1e30, 1e30, np.inf].astype(dtype)
    expected = np.exp(x.astype(float).clip(-limit, limit))
    assert np.array([function(value) for value in x]) / expected == pytest.approx(1, abs=error)
    assert function(dtype(0)) == 1


@pytest.mark.parametrize(
    ("function", "dtype", "limit", "error"),
    [(single_log, np.float32, 80, 3e-7), (precise_log, np.float64, 700, 1e-14)],
)
def test_logarithm_is_accurate(function, dtype, limit, error):
    x = np.exp(np.r_[np.linspace(-limit, limit, 1001), np.linspace(-1, 1, 1001)]).astype(dtype)
    expected = np.log(x.astype(float))
    assert [function(value) for value in x] == pytest.approx(expected, rel=error, abs=1e-16)


def test_lanes_have_the_arithmetic_of_numbers():
    @numba.njit
    def run(rows):
        x = load(rows, 0)
        x += 1
        store(rows, 1, single_log(2 * single_exp(x) - 1 / x) / load(rows, 1))
        return across(x), all_between(x, 0.9, 2.1), all_between(x, 0.9, 2)

    x = np.linspace(1, 2, LANES)
    rows = np.array([x - 1, x**2], np.float32)
    assert run(rows) == (pytest.approx(x.sum()), True, False)
    assert rows[1] == pytest.approx(np.log(2 * np.exp(x) - 1 / x) / x**2, rel=1e-5)


def test_lanes_may_start_at_any_element_and_add_up_in_double_precision():
    @numba.njit
    def run(x, sums):
        accumulate(sums, (1, 5), 1e-12, is_positive(load(x, (1, 38))))

    x, sums = padded(np.arange(80).reshape(2, 40) - 78), padded_zeros((2, 6), float) + 1
    run(x, sums)
    assert sums[sums != 1].tolist() == [sums[1, 6]] == [1 + 1e-12]


@pytest.mark.parametrize(("exact", "error"), [(True, 3e-7), (False, 7e-6)])
def test_a_power_of_two_is_a_close_ratio(exact, error):
    x = np.linspace(-110, 110, 5001, dtype=np.float32)
    over, under = np.array([power_of_two(value, exact) for value in x], dtype=float).T
    assert over / under / 2 ** x.astype(float) == pytest.approx(1, abs=error)


def test_a_kernel_runs_with_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # no source file, so no cache folder
    assert kernel(namespace["double"])(21) == 42
