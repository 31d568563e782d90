import numpy as np
import pytest

import kinreg
from kinreg.analyses import cross_validate_search

NOISE = [f"noise{i}" for i in range(6)]


@pytest.mark.slow
def test_noise_gives_the_naive_winner_a_gain_and_the_honest_search_none(galaxies):
    tables = (galaxies(seed, n=200, log_odds=lambda mass: 0 * mass - 1) for seed in range(30))
    checks = [cross_validate_search(t, predictors=NOISE, max_size=2, folds=5) for t in tables]
    naive, honest = np.array([(check.naive_gain, check.gain) for check in checks]).T
    assert naive.mean() > 2 * naive.std() / np.sqrt(len(naive))
    assert honest.mean() < 0
    assert not any(check.verdict for check in checks)


def test_a_real_predictor_is_chosen_in_every_fold(galaxies):
    check = cross_validate_search(galaxies(1), predictors=["log_mass", *NOISE[:2]], rule="one-se")
    assert check.to_dict()["frequencies"] == {"log_mass": 1, "noise0": 0, "noise1": 0}
    assert check.verdict
    assert check.optimism == 0


def test_it_equals_searching_and_predicting_each_fold_by_hand(galaxies):
    table = galaxies(2, n=300, effect=0.3)
    settings = {"predictors": ["x", *NOISE[:3]], "always": ["log_mass"], "seed": 3}
    folds = kinreg.stratified_folds(table["slow"].to_numpy(int), 4, 3)
    elpd = 0.0
    for fold in range(4):
        train, test = table[folds != fold], table[folds == fold]
        p = kinreg.search(train, scorers="aic", **settings).fit("best").predict(test)["p_slow"]
        elpd += np.log(np.where(test["slow"], p, 1 - p)).sum()
    check = cross_validate_search(table, folds=4, scorers="aic", **settings)
    scores = check.scores.set_index(["rule", "selection"])
    assert check.choices["best"].nunique() > 1
    assert scores.loc[("best", "honest"), "elpd"] == pytest.approx(elpd, abs=0.2)
    assert scores.loc[("none", "baseline"), "predictors"] == "log_mass"


@pytest.mark.parametrize("backend", ["native", "statsmodels"])
def test_a_finished_search_of_several_classes(three_classes, backend):
    table = three_classes(1, effect=1.5)
    found = kinreg.search(table, outcome="kind", predictors=["x", "log_mass"], backend=backend)
    check = cross_validate_search(found, folds=3)
    assert check.verdict
    assert check.to_dict()["frequencies"]["x"] == 1
    with pytest.raises(kinreg.KinregError, match="Remove seed"):
        cross_validate_search(found, seed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "needs predictors"), ({"folds": 1}, "folds"), ({"rule": "luck"}, "rule must")],
)
def test_bad_settings_are_refused(galaxies, options, message):
    with pytest.raises(kinreg.KinregError, match=message):
        cross_validate_search(galaxies(1), **options)
