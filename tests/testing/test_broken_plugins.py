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
from kinreg_families import Beta, Ordinal
from kinreg_native import Native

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


class Logit(kinreg.Family):
    """The logistic likelihood again."""

    name = "logit"
    outcome = "binary"

    def log_probabilities(self, eta):
        return -np.logaddexp(0, np.concatenate([eta, -eta]))


class Shrink(kinreg.Correction):
    """λ for a smaller aperture."""

    name = "shrink"
    needs = ("ellipticity",)

    def correct(self, table, conventions):
        return table["lambda_r"] * (1 - table["ellipticity"] / 10)


class Count(kinreg.Analysis):
    """The number of galaxies."""

    name = "count"

    def run(self, study):
        n = np.int64(len(study.sample))
        return kinreg.AnalysisResult(
            findings={"How many?": f"{n}."},
            tables={"count": pd.DataFrame({"n": [n]})},
            figures={"count": kinreg.Plot(lambda ax: ax.bar([0], [n]), "Galaxies")},
            data={"n": n},
        )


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


def linking(log_probabilities, **members):
    return broken(Logit, log_probabilities=lambda self, eta: log_probabilities(eta), **members)


def logs(p):
    return np.log(np.concatenate([1 - p, p]))


def correcting(correct):
    return broken(Shrink, correct=lambda self, table, conventions: correct(table))


def analysing(**parts):
    def run(self, study):
        return kinreg.AnalysisResult(**{name: part(study) for name, part in parts.items()})

    return broken(Count, run=run)


def ignoring(feature, change):
    """Declares `feature`, and fits what `change` leaves of it."""
    return fitting(change, features=(feature,))


def first_rows(design):
    return replace(design, x=design.x[design.starts[:-1]], starts=None)


def misreporting(name, factor, **members):
    def fit(self, design, seed):
        posterior = Native().fit(design, seed)
        changed = {name: factor * posterior.parameters[name]}
        return replace(posterior, parameters=posterior.parameters | changed)

    return broken(Laplace, fit=fit, **members)


def skip(study):
    raise kinreg.NotApplicable("no reason")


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
    ("check_coefficients", misreporting("precision", 1.1, families=("beta",))),
    ("check_coefficients", fitting(families=("ordinal",))),
    ("check_features", ignoring("weights", lambda design: replace(design, weights=None))),
    ("check_features", ignoring("possible_rows", first_rows)),
    (
        "check_features",
        ignoring("probabilistic_labels", lambda d: replace(d, label_probabilities=None)),
    ),
    ("check_features", ignoring("groups", lambda design: replace(design, blocks=()))),
    ("check_features", misreporting("sd(wave)", 1.2, features=("smooths",))),
    ("check_features", broken(Laplace, features=("weight",))),
    ("check_separation", fitting(flat_prior, bayesian=False)),
    ("check_repeatable", fitting(change_draws=lambda draws: draws + 1e-9 * next(counter))),
    ("check_no_side_effects", fitting(overwrite)),
    ("check_no_side_effects", fitting(seed_globally)),
    ("check_thread_safety", fitting(change_draws=lambda d: d + in_main_thread(), thread_safe=True)),
    ("check_loo_shortcut", broken(Laplace, loo=lambda s, d, seed: kinreg.Loo(-0.7 + 0 * d.y, 0))),
    ("check_labels_form", classifying(lambda table: (table["lambda_r"] < 0.2).astype(int))),
    ("check_labels_form", classifying(lambda t: pd.Series(t["lambda_r"].to_numpy() < 0.2))),
    ("check_labels_form", classifying(lambda table: 100 * (1 - table["lambda_r"]))),
    ("check_slow_is_true", classifying(lambda table: table["lambda_r"])),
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
    ("check_parameters", broken(Logit, parameters=lambda s, c: (kinreg.Parameter("a"),) * 2)),
    ("check_sums_to_one", linking(lambda eta: np.concatenate([0 * eta, eta]))),
    ("check_sums_to_one", linking(lambda eta: -np.logaddexp(0, -eta))),
    ("check_sums_to_one", linking(lambda eta: logs(0.5 + eta / 3.1) + 0.1)),
    ("check_sums_to_one", broken(Beta, log_likelihood=lambda s, y, eta, **p: y * eta[0])),
    ("check_log_likelihood", broken(Logit, log_likelihood=lambda s, y, eta: y * eta[0])),
    ("check_log_likelihood", linking(lambda e: Logit().log_probabilities(2 * e), is_softmax=True)),
    ("check_gradient", broken(Logit, log_likelihood_gradient=lambda s, y, eta: y - eta)),
    ("check_gradient", broken(Beta, log_likelihood_gradient=lambda s, y, eta, **p: eta)),
    ("check_elementwise", linking(lambda eta: Logit().log_probabilities(eta - eta.mean()))),
    ("check_elementwise", linking(lambda eta: Logit().log_probabilities(np.negative(eta, eta)))),
    ("check_far_values", linking(lambda eta: logs(0.5 + eta / 4))),
    ("check_simulation", broken(Ordinal, simulate=lambda s, eta, rng, **p: 0 * eta[0])),
    ("check_simulation", broken(Logit, simulate=lambda s, eta, rng: eta[0] + next(counter))),
    ("check_mean_and_cdf", broken(Beta, mean=lambda s, eta, **p: eta[0])),
    ("check_mean_and_cdf", broken(Beta, cdf=lambda s, y, eta, **p: y + 0 * eta[0])),
    ("check_spin_form", correcting(lambda table: 1.5 * table["lambda_r"])),
    ("check_spin_form", correcting(lambda table: table["lambda_r"][1:])),
    ("check_needs", broken(Shrink, needs=())),
    ("check_order_free", correcting(lambda table: table["lambda_r"].sort_values())),
    ("check_table_untouched", correcting(lambda table: table.pop("lambda_r"))),
    ("check_result_form", broken(Count, run=lambda self, study: {"n": 1})),
    ("check_result_form", analysing()),
    ("check_result_form", analysing(data=skip)),
    ("check_can_be_written", analysing(data=lambda study: {"lock": threading.Lock()})),
    ("check_figures", analysing(figures=lambda study: {"a": kinreg.Plot(lambda ax: None, "A")})),
    ("check_figures", analysing(figures=lambda study: {"a": kinreg.Plot(lambda: None, "A")})),
    ("check_repeatable", analysing(data=lambda study: {"n": next(counter)})),
    ("check_study_untouched", analysing(data=lambda s: {"n": s.sample.table.pop("log_re").size})),
]
SOUND = [Laplace(), Cut(), Likelihood(), Invented(), Logit(), Shrink(), Count()]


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
