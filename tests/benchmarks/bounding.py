"""Branch and bound against scoring every subset: python -m tests.benchmarks.bounding [PROBLEMS]."""

import logging
import sys

from tests.selection.test_bounding import assert_same_winners

if __name__ == "__main__":
    logging.disable()
    problems = int(sys.argv[1]) if sys.argv[1:] else 100
    for most, scorers in ((14, ["aic", "bic"]), (8, ["elpd_loo", "aic", "bic"])):
        different = []
        for seed in range(problems):
            try:
                assert_same_winners(seed, most, scorers)
            except AssertionError:
                different.append(seed)
        print(f"Up to {most} predictors, by {scorers}: of {problems}, these differ: {different}")
