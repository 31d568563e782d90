"""kinreg against the default classifiers: python -m tests.benchmarks.classifiers TABLE..."""

import sys

import numpy as np
from sklearn.model_selection import StratifiedKFold

import kinreg
from kinreg.learning import compare_classifiers

PAPER = ["log_mass", "log_sfr", "log_re", "round"]
SMOOTH = ["gp(log_mass, log_sfr, log_re, ellipticity)", "round"]

if __name__ == "__main__":
    for path in sys.argv[1:]:
        table = kinreg.read_table(path)
        folds = np.empty(len(table), int)
        splits = StratifiedKFold(10, shuffle=True, random_state=7).split(table, table["slow"])
        for number, (_, rows) in enumerate(splits):
            folds[rows] = number
        print(compare_classifiers(table, predictors=PAPER, models={"smooth": SMOOTH}, folds=folds))
