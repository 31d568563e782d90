"""Is the straight line enough? A model against a smooth surface over the same inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import wording as say
from kinreg.analyses.curves import curve_through, typical_galaxy, values_across
from kinreg.analyses.evidence import SMALL_DIFFERENCE, gain_scorer, is_clear, paired_gain
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.refitting import quoted, rebuild
from kinreg.catalogue import measurements, rederive, source_columns
from kinreg.display import Readable
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Panels, canvas, expect
from kinreg.errors import KinregError
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for, fit_problem
from kinreg.selection.ranking import formula
from kinreg.settings.sections import ChosenBackend

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_VALUES = 10  # of an input, for a curve through them to mean anything


@dataclass(frozen=True, eq=False, repr=False)
class StraightLine(Readable):
    """A model and its smooth counterpart, on the same galaxies."""

    line: Fit
    smooth: Fit
    inputs: tuple[str, ...]
    """What the surface is over."""
    gain: float
    """The smooth model's lead in leave-one-out ELPD."""
    gain_se: float

    @property
    def verdict(self) -> bool:
        """Whether the straight line is enough: the surface gains too little to matter."""
        return self.gain <= SMALL_DIFFERENCE["elpd_loo"]

    @property
    def table(self) -> pd.DataFrame:
        fits = {"straight line": self.line, "smooth": self.smooth}
        return pd.DataFrame(
            {
                "model": list(fits),
                "predictors": [formula(fit.predictors) for fit in fits.values()],
                "elpd": [fit.score("elpd_loo").value for fit in fits.values()],
                "gain": [0.0, self.gain],
                "gain_se": [0.0, self.gain_se],
            }
        )

    def sentences(self) -> Iterator[str]:
        lead = (
            f"a smooth surface over {say.model(self.inputs)} changes the leave-one-out ELPD by "
            f"{say.with_error(self.gain, self.gain_se, '+')}"
        )
        if self.verdict:
            yield f"The straight line is enough for these galaxies: {lead}."
        elif is_clear(self.gain, self.gain_se, "elpd_loo"):
            yield f"The straight line is not enough: {lead}."
        else:
            yield f"The straight line may not be enough: {lead}, within two standard errors."
        if not self.verdict:
            yield "The coefficients are then average trends, and a prediction depends on the shape."

    def describe(self) -> list[str | pd.DataFrame]:
        return [*self.sentences(), self.table.set_index("model")]


class StraightLineAnalysis(Analysis):
    """Is the straight line enough? If it is not, fractions are also predicted by a smooth model."""

    name = "straight_line"
    default, order = True, 55
    provides = ("straight_line",)
    citations = ("Rasmussen & Williams 2006, Gaussian Processes for Machine Learning, MIT Press",)

    inputs: tuple[str, ...] | None = None
    """The columns of the surface. By default the model's continuous inputs, with those that its
    flags come from."""
    backend: ChosenBackend = Field("native", validate_default=True)
    """The engine for both models, whichever the study uses."""
    max_galaxies: int = Field(default=10_000, ge=100)
    """Of a larger sample, this many are taken at random."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        if any(term.kind == "smooth" for term in study.fit.problem.terms):
            raise NotApplicable("The adopted model is a smooth one already.")
        if not (inputs := _inputs(study) if self.inputs is None else self.inputs):
            raise NotApplicable("The adopted model has no continuous input.")
        result = self._compare(study.fit, inputs)
        sentences = list(result.sentences())
        if (used := len(result.line.problem.sample)) < len(study.problem.sample):
            sentences.append(f"Both were fitted to {used:,} of the galaxies.")
        plot = Plot(
            partial(straight_line, result),
            "The straight line against a smooth surface",
            "Each input in turn, with 95% bands. The others are held at a typical galaxy's.",
            panels=0,
            section="The adopted model",
        )
        facts = {name: getattr(result, name) for name in ("verdict", "inputs", "gain", "gain_se")}
        return AnalysisResult(
            findings={"Is the straight line enough?": sentences},
            tables={self.name: Table(result.table, "Leave-one-out scores of the two models")},
            figures={self.name: plot},
            data=facts | {"galaxies": used, "smooth": result.smooth.predictors},
            files={} if result.verdict else {"smooth.kinreg": result.smooth.save},
            objects={self.name: result},
        )

    def _compare(self, fit: Fit, inputs: tuple[str, ...]) -> StraightLine:
        sample = fit.problem.sample
        if len(sample) > self.max_galaxies:
            ranks = np.random.default_rng(fit.seed).permutation(len(sample))
            sample = sample.keep(ranks < self.max_galaxies, "is in a random part")
        surface = f"gp({', '.join(map(quoted, inputs))})"
        try:
            both = rebuild(fit.problem, sample, [*fit.predictors, surface])
        except KinregError as error:
            raise NotApplicable(str(error)) from None
        engine = backend_for(both, self.backend)
        if (scorer := gain_scorer(engine)).name != "elpd_loo":
            raise KinregError(f"It needs a Bayesian backend, which {engine.name} is not.")
        others = [name for name in both.predictors[:-1] if name not in inputs]
        smooth, line = (
            fit_problem(both.with_predictors(names), engine, fit.seed)
            for names in ([both.predictors[-1], *others], both.predictors[:-1])
        )
        gain = paired_gain(smooth.score(scorer), line.score(scorer), scorer)
        return StraightLine(line, smooth, inputs, **gain)


def _inputs(study: FittedStudy) -> tuple[str, ...]:
    factors = (f for term in study.fit.problem.terms for f in term.factors if f.kind != "C")
    table = study.problem.sample.table
    measured = filter(study.varies, study.measured_columns(factors))
    return tuple(c for c in measured if len(pd.unique(measurements(table, c))) >= _FEWEST_VALUES)


def straight_line(result: StraightLine, axes: Panels = None) -> Figure:
    """The probability, or the mean outcome, against each input under both models.

    Parameters
    ----------
    result
        A study's `straight_line`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> off = dict.fromkeys(["search", "lasso", "added_value", "checks"], {"enabled": False})
    >>> survey, model = {"name": "simulated", "n": 300}, {"predictors": ["log_mass"]}
    >>> study = kinreg.run(kinreg.Settings(survey=survey, model=model, **off))
    >>> figure = straight_line(study.straight_line)
    """
    expect(result, StraightLine, "a study's straight_line")
    fits, problem = {"straight line": result.line, "smooth": result.smooth}, result.smooth.problem
    simulated, count = problem.sample.simulated, len(result.inputs)
    with canvas(axes, simulated, count, height=2.0, shared_rows=True) as drawing:
        for ax, column in zip(drawing.axes, result.inputs, strict=True):
            grid = values_across(result.smooth, column)
            galaxies = pd.DataFrame(typical_galaxy(problem, column) | {column: grid})
            # A flag follows its source, as roundness does the ellipticity.
            conventions, known = result.smooth.conventions, set(galaxies)
            sources = {name: set(source_columns(conventions, [name])) for name in known - {column}}
            following = [name for name, own in sources.items() if column in own and own <= known]
            galaxies = rederive(galaxies, conventions, following)
            for series, (name, fit) in enumerate(fits.items()):
                curves = curve_through([fit], grid, galaxies)
                for _, curve in curves.groupby("class", sort=False):
                    drawing.key[name] = marks.curve(ax, curve, series)
            axis: dict[str, Any] = marks.outcome_axis(curve["class"].iloc[0], result.smooth)
            if len(result.smooth.classes) > 2:
                axis["ylabel"] = "probability of each class"
            if axes is None and not ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                axis["ylabel"] = ""
                ax.sharey(drawing.ax)
            ax.set(xlim=(grid[0], grid[-1]), xlabel=style.label(column), **axis)
    return drawing.figure
