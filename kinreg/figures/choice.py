"""The scores of a search."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from kinreg.drawing import style
from kinreg.drawing.canvas import canvas, expect
from kinreg.selection.ranking import Search

# Each score's name on the deviance scale, and the factor that puts it there.
_DEVIANCE = {
    "elpd_loo": (r"$-2\,\mathrm{ELPD_{LOO}}$", -2),
    "kfold": (r"$-2\,\mathrm{ELPD}_K$", -2),
    "aic": ("AIC", 1),
    "bic": ("BIC", 1),
}


def scores_by_size(search: Search, ax: Axes | None = None) -> Figure:
    """The best score for each number of predictors, with each scorer's winner ringed.

    Scores are shown as how far they fall behind that winner, on a scale that is linear up to 2
    and then logarithmic: otherwise the empty model would flatten all that matters.

    Parameters
    ----------
    search
        The result of `kinreg.search`.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = scores_by_size(kinreg.search(table, predictors=["log_mass", "round"]))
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
