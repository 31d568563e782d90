"""Each check fails on a plugin with the fault that it is meant to catch."""

import itertools
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.testing import ConformanceError, check_plugin, checks_for

counter = itertools.count()


class Laplace(kinreg.Backend):
    """A normal approximation at the mode."""

    name = "laplace"

    def fit(self, design, seed):
        mode = kinreg.numerics.find_mode(design)
        rng = np.random.default_rng(seed)
        draws = rng.multivariate_normal(mode.coefficients[0], np.linalg.inv(mode.curvature), 2000)
        return kinreg.Posterior(draws[None, :, None])


class Cut(kinreg.Boundary):
    """A cut in λ."""

    name = "cut"

    def classify(self, table):
        return table["lambda_r"] < 0.2


class Likelihood(kinreg.Scorer):
    """The maximised likelihood."""

    name = "likelihood"

    def score(self, fit):
        return kinreg.Score(fit.max_likelihood.log_likelihood)


class Invented(kinreg.Survey):
    """Three invented galaxies."""

    name = "invented"

    def read(self):
        table = pd.DataFrame({"id": ["a", "b", "c"], "log_mass": [9.0, 10.0, 11.0]})
        return kinreg.Sample(table, simulated=True).keep(table["log_mass"] > 9.5, "massive")


def broken(base, **members):
    """An instance of `base` with these methods or class variables replaced."""
    return type("Broken", (base,), {"__doc__": "Broken.", "__module__": __name__} | members)()


def fitting(change_design=lambda design: design, change_draws=lambda draws: draws, **members):
    def fit(self, design, seed):
        return kinreg.Posterior(change_draws(Laplace.fit(self, change_design(design), seed).draws))

    return broken(Laplace, fit=fit, **members)


def classifying(classify):
    return broken(Cut, classify=lambda self, table: classify(table))


def scoring(score):
    return broken(Likelihood, score=lambda self, fit: score(fit))


def reading(change=lambda table: table, **fields):
    def read(self):
        sample = Invented.read(self)
        return replace(sample, table=change(sample.table), **fields)

    return broken(Invented, read=read)


def flat_prior(design):
    return replace(design, prior_scale=design.prior_scale * 1e4)


def overwrite(design):
    design.x[:, -1] *= 2
    return design


def seed_globally(design):
    np.random.seed(next(counter))  # noqa: NPY002
    return design


def in_main_thread():
    return threading.current_thread() is threading.main_thread()


class Undocumented(Cut):
    """A setting without a docstring."""

    limit: float = 0.2


class Unstorable(Cut):
    """A setting that JSON cannot hold."""

    limit: object = np.arange(3)
    """An array."""


class Locked(Cut):
    """State that cannot be pickled."""

    _lock: object = None

    def model_post_init(self, context):
        self._lock = threading.Lock()


FAULTS = [
    ("check_documented", Undocumented()),
    ("check_documented", broken(Cut, __doc__=None)),
    ("check_settings_round_trip", Unstorable()),
    ("check_reaches_workers", Locked()),
    ("check_posterior_form", fitting(change_draws=lambda draws: draws[0])),
    ("check_posterior_form", fitting(change_draws=lambda draws: draws * np.nan)),
    ("check_coefficients", fitting(lambda design: replace(design, y=1 - design.y))),
    ("check_coefficients", fitting(change_draws=lambda d: (d + d.mean(1, keepdims=True)) / 2)),
    ("check_priors", fitting(flat_prior)),
    ("check_separation", fitting(flat_prior, bayesian=False)),
    ("check_repeatable", fitting(change_draws=lambda draws: draws + 1e-9 * next(counter))),
    ("check_no_side_effects", fitting(overwrite)),
    ("check_no_side_effects", fitting(seed_globally)),
    ("check_thread_safety", fitting(change_draws=lambda d: d + in_main_thread(), thread_safe=True)),
    ("check_loo_shortcut", broken(Laplace, loo=lambda s, d, seed: kinreg.Loo(-0.7 + 0 * d.y, 0))),
    ("check_labels_form", classifying(lambda table: (table["lambda_r"] < 0.2).astype(int))),
    ("check_labels_form", classifying(lambda t: pd.Series(t["lambda_r"].to_numpy() < 0.2))),
    ("check_divides", classifying(lambda table: table["lambda_r"] < 20)),
    ("check_slow_is_true", classifying(lambda table: table["lambda_r"] > 0.2)),
    ("check_needs", broken(Cut, needs=property(lambda self: ("ellipticity",)))),
    ("check_order_free", classifying(lambda table: table["lambda_r"].diff() < 0)),
    ("check_table_untouched", classifying(lambda table: table.pop("lambda_r") < 0.2)),
    ("check_score_form", scoring(lambda fit: 1.0)),
    ("check_score_form", scoring(lambda fit: kinreg.Score(np.nan))),
    ("check_pointwise", scoring(lambda fit: kinreg.Score(1.0, np.ones(len(fit.design.y))))),
    ("check_direction", broken(Likelihood, higher_is_better=False)),
    ("check_repeatable", scoring(lambda fit: kinreg.Score(next(counter)))),
    ("check_needs_posterior", scoring(lambda fit: fit.score("elpd_loo"))),
    ("check_has_galaxies", reading(lambda table: table.rename(columns={"log_mass": "MSTAR"}))),
    ("check_identifiers", reading(lambda table: table.assign(id=[1, 2]))),
    ("check_identifiers", reading(lambda table: table.assign(id="a"))),
    ("check_standard_values", reading(lambda table: table.assign(log_mass=[10, -99]))),
    ("check_standard_values", reading(lambda table: table.assign(log_mass=[1e10, 1e11]))),
    ("check_cuts_add_up", reading(lambda table: table[:1])),
    ("check_origin", reading(simulated=False)),
    ("check_origin", reading(sources=(Path("absent.csv"),))),
    ("check_repeatable", reading(lambda table: table.assign(weight=next(counter)))),
]
SOUND = [Laplace(), Cut(), Likelihood(), Invented()]


@pytest.mark.parametrize("plugin", SOUND, ids=lambda plugin: plugin.name)
def test_the_sound_plugins_pass(plugin):
    check_plugin(plugin)


@pytest.mark.parametrize(("name", "plugin"), FAULTS, ids=[name for name, _ in FAULTS])
def test_a_fault_fails_its_check(name, plugin):
    (check,) = (check for check in checks_for(plugin) if check.name == name)
    with pytest.raises(ConformanceError, match=name):
        check()


def test_every_check_has_a_fault():
    caught = {(plugin.kind, name) for name, plugin in FAULTS}
    common = set.intersection(*({check.name for check in checks_for(each)} for each in SOUND))
    for plugin in SOUND:
        for check in checks_for(plugin):
            assert ("boundary" if check.name in common else plugin.kind, check.name) in caught


def test_all_failures_are_listed_together():
    with pytest.raises(ConformanceError, match=r"check_priors(.|\n)*check_separation"):
        check_plugin(fitting(flat_prior))


def test_a_class_in_place_of_an_instance_is_explained():
    with pytest.raises(kinreg.KinregError, match=r"MyPlugin\(\)"):
        checks_for(Cut)
