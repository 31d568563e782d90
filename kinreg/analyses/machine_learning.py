"""Would machine learning do better? The study's model against scikit-learn's classifiers."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import Field

from kinreg import learning
from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.catalogue import has, source_columns
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Panels, canvas, expect
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table
from kinreg.learning.result import CLEAR_LEAD, ClassifierComparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ADOPTED = "adopted model"
_FEWEST_IN_BIN = 10
_HEADINGS = {"difference_se": "SE", "auc": "AUC", "predicted": "Fraction predicted"}


class MachineLearningAnalysis(Analysis):
    """The adopted model against a tuned random forest and gradient boosting, on the same folds."""

    name = "machine_learning"
    strict, order = True, 58
    needs = ("classes",)
    citations = ("Pedregosa et al. 2011, Journal of Machine Learning Research, 12, 2825",)

    features: tuple[str, ...] | None = None
    """The columns that the classifiers get. By default those of every candidate predictor, and
    the measurements behind any flag, such as ellipticity."""
    folds: int = Field(10, ge=2)
    """The number of cross-validation folds."""
    top: int = Field(100, ge=1)
    """How many of the likeliest galaxies a follow-up would observe."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        if study.fit.design.label_probabilities is not None:
            raise NotApplicable("A classifier needs each galaxy's class, not its probability.")
        found = learning.compare_on(
            {_ADOPTED: study.fit.problem},
            features=self.features or _every_measurement(study),
            folds=self.folds,
            top=self.top,
            backend=study.settings.backend,
            seed=study.settings.seed,
        )
        caption = f"Held-out scores in {self.folds} folds; differences are from the adopted model"
        headings = _HEADINGS | {"top_yield": f"Found in top {found.top}"}
        bins = "The fraction predicted and the one seen, in bins of held-out probability"
        return AnalysisResult(
            findings={"Would machine learning do better?": _sentences(found)},
            tables={
                self.name: Table(found.table, caption, headings=headings),
                f"{self.name}_calibration": Table(found.calibration, bins),
            },
            figures={
                self.name: Plot(
                    partial(classifiers, found),
                    "Against machine learning",
                    f"Left: the gain in held-out log score, with {CLEAR_LEAD:g} standard errors. "
                    f"Right: calibration, in bins of at least {_FEWEST_IN_BIN} galaxies.",
                    panels=0,
                )
            },
            data=found.to_dict(),
        )


def classifiers(found: ClassifierComparison, axes: Panels = None) -> Figure:
    """Each model's gain in log score over the first, and how well all are calibrated.

    Parameters
    ----------
    found
        The result of `kinreg.compare_classifiers`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> from sklearn.naive_bayes import GaussianNB
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> options = {"predictors": ["log_mass"], "classifiers": {"Bayes": GaussianNB()}, "folds": 2}
    >>> with kinreg.limit_cores(1):
    ...     figure = classifiers(kinreg.compare_classifiers(table, **options))
    """
    table = expect(found, ClassifierComparison, "kinreg.compare_classifiers").table
    with canvas(axes, found.simulated, 2) as drawing:
        gains, calibration = drawing.axes
        gains.axvline(0, color=style.GREY, linewidth=0.6)
        calibration.axline((0, 0), slope=1, color=style.GREY, linewidth=0.6)
        for series, (name, row) in enumerate(table.iterrows()):
            look: dict[str, Any] = {"color": style.colour(series), "marker": style.marker(series)}
            error = CLEAR_LEAD * row["difference_se"]
            gains.errorbar(row["difference"], series, xerr=error, **look)
            bins = found.calibration[found.calibration["model"] == name]
            bins = bins[bins["n"] >= _FEWEST_IN_BIN]
            (line,) = calibration.plot(bins["predicted"], bins["observed"], lw=0.8, **look)
            drawing.key[style.text(name)] = line
        marks.name_rows(gains, map(style.text, table.index))
        gains.set_xlabel("gain in held-out log score")
        share = partial(style.share, found.sought)
        calibration.set(
            xlabel=f"predicted {share('fraction')}", ylabel=f"observed {share('fraction')}"
        )
    return drawing.figure


def _every_measurement(study: FittedStudy) -> list[str]:
    sample, searched = study.problem.sample, study.problem.with_predictors(study.candidates)
    terms = [term for term in (*study.fit.problem.terms, *searched.terms) if term.kind != "groups"]
    inputs = [column for term in terms for column in term.inputs]
    sources = source_columns(sample.conventions, inputs, sample.table)
    return list(dict.fromkeys([*inputs, *(name for name in sources if has(sample.table, name))]))


def _sentences(found: ClassifierComparison) -> list[str]:
    ours, best = found.table.iloc[0], found.table.loc[found.challenger]
    gain = say.with_error(best["difference"], best["difference_se"], "+")
    answer = (
        "Yes" if found.verdict == "better" else "Not clearly" if best["difference"] > 0 else "No"
    )
    winner = "the random forest" if found.challenger == "random forest" else found.challenger
    return [
        f"{answer}: of a tuned random forest and gradient boosting, {winner} did best, and differs "
        f"from the adopted model by {gain} in held-out log score.",
        f"Its AUC is {best['auc']:.3f} against {ours['auc']:.3f}, and among its {found.top:,} "
        f"likeliest galaxies {best['top_yield']:.0f} are {say.members(found.sought)} against "
        f"{ours['top_yield']:.0f}.",
        f"The classifiers were given {say.listed(map(say.noun, found.features))}.",
    ]
