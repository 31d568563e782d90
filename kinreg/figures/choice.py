"""The choice of predictors: the search, the LASSO, and how often each predictor is chosen."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from kinreg.analyses import Averaging, SelectionCheck
from kinreg.errors import KinregError
from kinreg.figures import style
from kinreg.figures.canvas import Canvas, canvas, expect
from kinreg.figures.intervals import name_rows, rows_height
from kinreg.selection.penalised import Lasso
from kinreg.selection.ranking import Search

# Each score's name on the deviance scale, and the factor that puts it there.
_DEVIANCE = {
    "elpd_loo": (r"$-2\,\mathrm{ELPD_{LOO}}$", -2),
    "kfold": (r"$-2\,\mathrm{ELPD}_K$", -2),
    "aic": ("AIC", 1),
    "bic": ("BIC", 1),
}
_MOST_NAMED_PATHS = 14


def scores_by_size(search: Search, ax: Axes | None = None) -> Figure:
    """The best score for each number of predictors, with each scorer's winner ringed.

    Scores are shown as how far they fall behind that winner, on a scale that is linear up to 2
    and then logarithmic: otherwise the empty model would flatten all that matters.
    """
    expect(search, Search, "kinreg.search")
    with canvas(ax, search.simulated, height=2.5) as drawing:
        ax, worst = drawing.ax, 2.0
        for series, scorer in enumerate(search.scorers):
            name, factor = _DEVIANCE.get(scorer.name, (style.text(scorer.name), 1))
            best = search.best_by_size(scorer.name)
            behind = (factor * best[f"{scorer.name}_diff"]).abs()
            (drawing.key[name],) = ax.plot(
                best["size"], behind, marker=style.marker(series), ms=3.5, **style.line(series)
            )
            ring = {"ms": 8 + 3 * series, "mec": style.colour(series), "mfc": "none", "mew": 0.9}
            ax.plot(best["size"][behind.idxmin()], 0, "o", **ring)  # type: ignore[arg-type]
            worst = max(worst, behind.max())
        ax.set_yscale("symlog", linthresh=2, linscale=0.5)
        steps = (2, 5, 10) if worst < 500 else (10,)
        ticks = [step * 10**power for power in range(12) for step in steps]
        ax.set_yticks([0, *(tick for tick in ticks if tick < 1.3 * worst)])
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set(ylim=(-0.7, 1.3 * worst), xlabel="number of predictors")
        ax.set_ylabel("score behind the best model")
    return drawing.figure


def lasso_path(lasso: Lasso, ax: Axes | None = None) -> Figure:
    """Standardised coefficients against the penalty. The legend starts with the last to leave."""
    order = expect(lasso, Lasso, "kinreg.lasso").drop_order[::-1]
    with canvas(ax, lasso.simulated, height=2.4) as drawing:
        ax = drawing.ax
        ax.axhline(0, color=style.PALE, linewidth=0.6)
        for series, column in enumerate(order):
            path = lasso.lambdas, lasso.coefficients[column] * lasso.scales[column]
            if series < _MOST_NAMED_PATHS:
                (drawing.key[style.symbol(column)],) = ax.plot(*path, **style.line(series))
            else:
                (drawing.key["others"],) = ax.plot(*path, color=style.PALE, lw=0.6, zorder=1)
        _penalty_axis(drawing, lasso)
        ax.set_ylabel("coefficient per standard deviation")
    return drawing.figure


def lasso_cv(lasso: Lasso, ax: Axes | None = None) -> Figure:
    """The cross-validated deviance against the penalty, with one standard error."""
    deviance, error = expect(lasso, Lasso, "kinreg.lasso").cv_deviance, lasso.cv_se
    with canvas(ax, lasso.simulated, height=2.4) as drawing:
        ax = drawing.ax
        band = deviance - error, deviance + error
        shade = ax.fill_between(lasso.lambdas, *band, color=style.RED, alpha=0.2, linewidth=0)
        (mean,) = ax.plot(lasso.lambdas, deviance, color=style.RED)
        drawing.key[f"{len(np.unique(lasso.folds))} folds, ±1 SE"] = shade, mean
        _penalty_axis(drawing, lasso)
        ax.set_ylabel("held-out deviance per galaxy")
    return drawing.figure


def _penalty_axis(drawing: Canvas, lasso: Lasso) -> None:
    ax = drawing.ax
    for name, value, dashes in ("min", lasso.lambda_min, "--"), ("1se", lasso.lambda_1se, ":"):
        rule = ax.axvline(value, color=style.GREY, linestyle=dashes, linewidth=0.8)
        drawing.key[rf"$\lambda_\mathrm{{{name}}}$"] = rule
    ax.set(xscale="log", xlabel=r"penalty $\lambda$")
    if lasso.lambdas.max() > 10 * lasso.lambdas.min():
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())


def inclusion(result: Any, ax: Axes | None = None) -> Figure:
    """Each predictor's inclusion weight, or the share of folds that choose it.

    `result` is an Averaging, a SelectionCheck, or a list of both.
    """
    results = result if isinstance(result, list | tuple) else [result]
    if not results or not all(isinstance(r, Averaging | SelectionCheck) for r in results):
        raise KinregError("This figure needs results of average_models or cross_validate_search.")
    shares = {}
    for each in results:
        if isinstance(each, Averaging):
            shares["inclusion weight"] = each.inclusion.set_index("predictor")["weight"]
        else:
            name = f"share of {len(each.choices)} folds ({each.rule})"
            shares[name] = each.frequencies.set_index("predictor")[each.rule]
    order = next(iter(shares.values())).sort_values(ascending=False, kind="stable").index
    simulated, thickness = any(each.simulated for each in results), 0.7 / len(shares)
    with canvas(ax, simulated, height=rows_height(len(order), 0.24)) as drawing:
        for series, (name, share) in enumerate(shares.items()):
            places = np.arange(len(order)) + thickness * (series + 0.5) - 0.35
            colour = (style.BLUE, style.ORANGE)[series % 2]
            drawing.key[name] = drawing.ax.barh(
                places, share.reindex(order), thickness, color=colour
            )
        name_rows(drawing.ax, map(style.symbol, order))
        drawing.ax.set(xlim=(0, 1), xlabel="support for the predictor")
    return drawing.figure
