"""The coverage of cross-calibration's 95% intervals: python -m tests.benchmarks.offsets."""

import numpy as np
import pandas as pd

from kinreg.pooling.offsets import measure

OFFSET = 0.2


def mismatched_pairs(rng, n, trend=0.0):
    """One pair in twenty is of a neighbour, which is a lighter galaxy."""
    true = rng.normal(10.4, 0.5, n)
    noise = rng.uniform(0.03, 0.15, n)
    other = rng.normal(true + OFFSET + trend * (true - 10.4), noise)
    other = np.where(rng.random(n) < 0.05, rng.normal(10.1, 0.5, n), other)
    return rng.normal(true, noise), other


def coverage(n, repeats):
    """For the offset and for the trend, on `repeats` simulated sets of `n` pairs."""
    rng = np.random.default_rng(n)
    found = pd.DataFrame(measure(*mismatched_pairs(rng, n)) for _ in range(repeats))
    offset = abs(found["offset"] - OFFSET) < 1.96 * found["error"]
    return offset.mean(), (abs(found["trend"]) < 1.96 * found["trend_error"]).mean()


if __name__ == "__main__":
    for pairs in (10, 20, 100, 1000):
        print("{:5} pairs: offset {:.1%}, trend {:.1%}".format(pairs, *coverage(pairs, 2000)))
