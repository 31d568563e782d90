"""The LASSO as a step of a study: a second opinion on the choice of predictors."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.refitting import rebuild
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, canvas, expect
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table
from kinreg.regression.terms import fixed_terms
from kinreg.selection.penalised import Lasso, lasso_problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMED_PATHS = 14
_HEADINGS = {"lambda": "λ", "cv_deviance": "Deviance", "cv_se": "SE"}


class LassoAnalysis(Analysis):
    """The cross-validated LASSO over the first search's candidates."""

    name = "lasso"
    default, strict, order = True, True, 10
    needs = ("candidates",)
    provides = ("lasso",)
    citations = ("Tibshirani 1996, Journal of the Royal Statistical Society B, 58, 267 (LASSO)",)

    folds: int = Field(5, ge=2)
    """The number of cross-validation folds."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        problem = study.problem.with_predictors(study.candidates)
        if problem.design.blocks:  # whose effects are shrunk already
            slopes = [term.name for term in fixed_terms(problem.terms)]
            problem = rebuild(problem, problem.sample, slopes)
        if not problem.terms:
            raise NotApplicable("No candidate has a coefficient to shrink.")
        lasso = lasso_problem(problem, self.folds, seed=study.settings.seed)
        kept = say.model(lasso.selected) if lasso.selected else "no predictor"
        headings = {str(name): str(name) for name in lasso.table} | _HEADINGS
        caption = "The LASSO path and its cross-validated deviance"
        plot = partial(Plot, panels=0, section="Choosing a model")
        return AnalysisResult(
            findings={say.ADOPTED: f"The LASSO, at one standard error, keeps {kept}."},
            tables={"lasso": Table(lasso.table, caption, title="LASSO path", headings=headings)},
            figures={
                "lasso_path": plot(
                    partial(lasso_path, lasso),
                    "The LASSO path",
                    "The legend starts with the predictor that is last to drop out as the penalty "
                    "grows.",
                ),
                "lasso_cv": plot(
                    partial(lasso_cv, lasso),
                    "The LASSO's cross-validation",
                    "Lines mark the least deviance, and the largest penalty within one standard "
                    "error.",
                ),
            },
            data=lasso.to_dict(),
            objects={"lasso": lasso},
        )


def lasso_path(lasso: Lasso, ax: Axes | None = None) -> Figure:
    """Standardised coefficients against the penalty. The legend starts with the last to leave.

    Parameters
    ----------
    lasso
        The result of `kinreg.lasso`.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = lasso_path(kinreg.lasso(table, predictors=["log_mass", "log_sfr"]))
    """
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
    """The cross-validated deviance against the penalty, with one standard error.

    Parameters
    ----------
    lasso
        The result of `kinreg.lasso`.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = lasso_cv(kinreg.lasso(table, predictors=["log_mass", "log_sfr"]))
    """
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
    from matplotlib.ticker import NullLocator, StrMethodFormatter

    ax = drawing.ax
    for name, value, dashes in ("min", lasso.lambda_min, "--"), ("1se", lasso.lambda_1se, ":"):
        rule = ax.axvline(value, color=style.GREY, linestyle=dashes, linewidth=0.8)
        drawing.key[rf"$\lambda_\mathrm{{{name}}}$"] = rule
    ax.set(xscale="log", xlabel=r"penalty $\lambda$")
    if lasso.lambdas.max() > 10 * lasso.lambdas.min():
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())
