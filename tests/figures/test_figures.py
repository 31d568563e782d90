import io
import itertools
from functools import cache

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.naive_bayes import GaussianNB

import kinreg
from kinreg import KinregError, figures

AWKWARD = ["_cost_$5_$^", "<b>50% of a very long name that goes on and on \\frac"]
PREDICTORS = ["log_mass", "log_sfr", "round", "log_sigma5"]


@pytest.fixture(scope="module")
def table():
    table = kinreg.classify(kinreg.load_survey("simulated", n=700))
    table.loc[table["log_sigma5"] > 1.5, "log_sfr"] = np.nan
    return table


@pytest.fixture(scope="module")
def result(table):
    """result(name) is what that figure draws. Each is made once, when it is first needed."""
    grid = {"boundaries": [], "correction_sets": [], "sfr_floors": [], "prior_widths": []}
    survey = {"name": "simulated", "n": 700}
    off = {step: {"enabled": False} for step in ("search", "lasso", "checks", "added_value")}
    settings = kinreg.Settings(survey=survey, model={"predictors": PREDICTORS[:3]}, **off)
    noisy = kinreg.load_survey(survey, errors={"log_mass": 0.1})
    search = cache(lambda: kinreg.search(table, predictors=PREDICTORS))
    fit = cache(lambda: search().fit(PREDICTORS[:3]))
    lasso = cache(lambda: kinreg.lasso(table, predictors=PREDICTORS))
    makers = {
        "straight_line": lambda: kinreg.run(settings).straight_line,
        "classifiers": lambda: kinreg.compare_classifiers(
            table, predictors=PREDICTORS[:2], classifiers={"Bayes": GaussianNB()}, folds=2
        ),
        "group_effects": lambda: kinreg.fit(table, predictors=["log_mass", "(1|host)"]),
        "zero_points": lambda: kinreg.cross_calibrate(table, noisy, columns=["log_mass"]),
        **dict.fromkeys(["sample", "class_fractions", "spin_plane"], lambda: table),
        **dict.fromkeys(["coefficients", "probability"], fit),
        **dict.fromkeys(["lasso_path", "lasso_cv"], lasso),
        **dict.fromkeys(["predictive_checks", "calibration"], lambda: fit().check()),
        "validation": lambda: fit().validate(table, by="log_mass"),
        "scores_by_size": search,
        "inclusion": lambda: kinreg.average_models(search(), members=2),
        "added_value": lambda: kinreg.added_value(table, given=["log_mass"], simulations=20),
        "attrition": lambda: kinreg.attrition(fit()),
        "robustness": lambda: kinreg.robustness(
            survey, predictors=PREDICTORS[:2], mass_limits=[10], **grid
        ),
        "critical_mass": lambda: kinreg.critical_mass(
            table, predictors=[], simulations=39, breaks=3
        ),
    }

    @cache
    def made(name):
        with kinreg.limit_cores(1):
            return makers[name]()

    return made


def drawn_labels(figure):
    """Each piece of text that reaches the page, with its box."""
    canvas, found = FigureCanvasAgg(figure), {}
    renderer = canvas.get_renderer()
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    original = mpl.text.Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mpl.text.Text, "draw", lambda t, r: (found.setdefault(t), original(t, r)))
        figure.draw(renderer)
    shown = (text for text in found if text.get_visible() and text.get_text())
    return [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in shown]


def assert_legible(figure):
    labels = drawn_labels(figure)
    for text, box in labels:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for (first, a), (second, b) in itertools.combinations(labels, 2):
        assert not a.overlaps(b), (first, second)
    assert all(ax.has_data() for ax in figure.axes)
    return [text for text, _ in labels]


@pytest.mark.parametrize("name", figures.__all__)
def test_each_figure_is_legible_labelled_and_leaves_matplotlib_alone(result, name):
    from matplotlib import pyplot

    with mpl.rc_context({"font.size": 30, "text.usetex": True, "axes.grid": True}):
        before = dict(mpl.rcParams.copy())
        figure = getattr(figures, name)(result(name))
        assert dict(mpl.rcParams.copy()) == before
    assert not pyplot.get_fignums()
    assert figure.get_figwidth() in (3.32, 6.97)
    assert any(text.startswith("Simulated data") for text in assert_legible(figure))


@pytest.mark.parametrize("name", figures.__all__)
def test_each_figure_draws_on_the_axes_given(result, name):
    figure = Figure()
    axes = figure.subplots(1, 8 if name == "class_fractions" else 5)
    assert getattr(figures, name)(result(name), axes) is figure
    assert axes[0].has_data()
    assert axes[0].get_title("left").startswith("Simulated")


def test_a_figure_shows_in_a_notebook(result):
    assert figures.lasso_cv(result("lasso_cv"))._repr_png_().startswith(b"\x89PNG")


def test_awkward_names_stay_text(galaxies):
    table = galaxies.rename(columns=dict(zip(["log_mass", "log_sfr"], AWKWARD, strict=True)))
    fit = kinreg.fit(table, predictors=AWKWARD)
    lasso = figures.lasso_path(kinreg.lasso(table, predictors=AWKWARD))
    for figure in lasso, figures.coefficients(fit), figures.probability(fit), figures.sample(fit):
        labels = assert_legible(figure)
        assert any(r"_cost_\$5_\$^" in text for text in labels)
        assert not any("Simulated" in text for text in labels)
        figure.savefig(io.BytesIO(), format="pdf")


def test_the_curve_is_the_models_prediction(result):
    fit, at = result("probability"), {"log_sfr": [-1.5, 0.5], "round": 1}
    lines = figures.probability(fit, at=at).axes[0].lines
    for line, log_sfr in zip(lines, at["log_sfr"], strict=True):
        galaxies = pd.DataFrame({"log_mass": line.get_xdata(), "log_sfr": log_sfr, "round": 1})
        assert line.get_ydata() == pytest.approx(fit.predict(galaxies)["p_slow"], abs=1e-5)


def test_scores_are_on_the_deviance_scale(result):
    search = result("scores_by_size")
    best = search.table.groupby("size")["elpd_loo"].max()
    line = figures.scores_by_size(search).axes[0].lines[0]
    assert line.get_ydata() == pytest.approx(2 * (best.max() - best))


def test_the_plane_shows_the_lambda_that_was_classified():
    table = kinreg.classify(kinreg.load_survey("simulated"), "emsellem2007", ["seeing"])
    fast, slow, boundary = figures.spin_plane(table).axes[0].lines
    assert slow.get_ydata().max() < boundary.get_ydata()[0] == 0.1 <= fast.get_ydata().min()
    assert (table.loc[~table["slow"], "lambda_r"] < 0.1).any()


def test_an_unbounded_coefficient_is_named_and_not_drawn(table):
    fit = kinreg.fit(table, predictors=["log_mass", "round"], backend="statsmodels")
    figure = figures.coefficients(fit)
    assert "no finite estimate" in assert_legible(figure)
    assert figure.axes[0].get_xlim()[1] < 10


def test_a_large_sample_is_thinned_and_says_so():
    table = kinreg.classify(kinreg.load_survey("simulated", n=30_000))
    figure = figures.spin_plane(table)
    fast, slow, _ = figure.axes[0].lines
    assert len(fast.get_xdata()) + len(slow.get_xdata()) == 5000
    assert len(slow.get_xdata()) / 5000 == pytest.approx(table["slow"].mean(), abs=1e-3)
    assert fast.get_rasterized()
    assert "a random 5,000 of 30,000" in figure.get_suptitle().replace("\n", " ")


@pytest.mark.slow
def test_several_classes_are_legible(table):
    classes = pd.qcut(table["lambda_r"], 4, labels=["a_$1", "non_regular_features", "c", "d"])
    fit = kinreg.fit(table.assign(kind=classes), outcome="kind", predictors=PREDICTORS[:2])
    for draw in figures.sample, figures.class_fractions, figures.coefficients, figures.probability:
        assert_legible(draw(fit))
    assert len(assert_legible(figures.predictive_checks(fit.check(by="log_mass")))) > 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: figures.lasso_path(r("probability")), "kinreg.lasso, not Fit"),
        (lambda r: figures.class_fractions(r("sample"), Figure().subplots()), "needs 8"),
        (lambda r: figures.probability(r("probability"), column="log_mas"), "log_mass"),
        (lambda r: figures.probability(r("probability"), at={"sfr": 1}), "other inputs"),
        (lambda r: figures.sample(r("sample"), columns=["log_mass"]), "two continuous"),
        (lambda r: figures.spin_plane(r("sample").drop(columns="slow")), "slow"),
    ],
)
def test_mistakes_are_named(result, call, message):
    with pytest.raises(KinregError, match=message):
        call(result)
