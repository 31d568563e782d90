"""Is the sample biased? How the galaxies lost at each cut differ from those kept."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import ALPHA
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.catalogue import STANDARD, Sample, as_sample, derive_flags, measurements
from kinreg.display import Readable
from kinreg.errors import KinregError, suggest
from kinreg.model.model import Model
from kinreg.regression.labels import MAX_CLASSES, has_label
from kinreg.regression.levels import categories
from kinreg.regression.problem import Problem, as_names
from kinreg.settings.sources import SURVEY_COLUMN
from kinreg.tables import find_column

NOTABLE_DIFFERENCE = 0.25
_FEWEST = 5  # galaxies on each side, below which no difference is called notable
_COLUMNS = ["cut", "column", "kind", "n_lost", "n_kept", "lost", "kept", "difference", "z"]


class AttritionOptions(AnalysisOptions):
    """Is the sample biased?"""

    columns: tuple[str, ...] | None = None
    """What to compare. By default the classes, the standard predictors, ε, λ and every flag."""


@dataclass(frozen=True, eq=False, repr=False)
class Attrition(Readable):
    """The galaxies that each cut removed, beside those that passed it."""

    cuts: pd.DataFrame
    table: pd.DataFrame
    """A row per cut and column: `kind` ("mean" or "fraction"), its value among those `lost` and
    `kept`, how many had a value (n_lost, n_kept), the standardised `difference`, its z, and
    whether it is `notable`: over 0.25, and beyond chance among the cut's comparisons."""
    galaxies: int
    lost: int
    """Galaxies that the cuts removed, not counting stars and repeat observations."""
    simulated: bool

    @property
    def notable(self) -> pd.DataFrame:
        """The notable rows, cut by cut, with the largest differences first."""
        rows = self.table[self.table["notable"]]
        order = np.lexsort([-rows["difference"].abs(), pd.factorize(rows["cut"])[0]])
        return rows.iloc[order].reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"attrition": self.table}

    def to_dict(self) -> dict[str, Any]:
        return {
            "cuts": self.cuts.to_dict("records"),
            "lost": self.lost,
            "notable": self.notable.to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        left = say.galaxies(self.galaxies, self.simulated)
        size = f"Cuts removed {self.lost:,} and left {left}."
        if not self.lost:
            return [f"No cut on record removed any of these {left}."]
        if self.notable.empty:
            return [size, self.cuts, "No difference between lost and kept galaxies stands out."]
        largest = self.notable.groupby("cut", sort=False).head(3).set_index(["cut", "column"])
        shown = largest[["kind", "n_lost", "lost", "kept", "difference"]]
        return [size, self.cuts, "The largest differences between lost and kept:", shown]


def attrition(source: Any, columns: Iterable[str] | None = None) -> Attrition:
    """Compare the galaxies lost at each cut of a Sample, Fit or Search with those that passed it.

    A difference is standardised by the root mean of the two variances (Austin 2009). Cuts that
    lose no galaxy, such as those of stars and repeat observations, are not compared.

    Parameters
    ----------
    source : Sample, Fit or Search
    columns : list of str, optional
        By default the classes, the standard predictors, ε, λ and every flag.

    Returns
    -------
    Attrition

    Examples
    --------
    >>> import kinreg
    >>> lost = kinreg.attrition(kinreg.load_survey("simulated", min_log_mass=10))
    >>> lost.notable["column"][0]
    'log_mass'
    """
    problem = source if isinstance(source, Problem) else getattr(source, "problem", None)
    if not isinstance(problem, Problem):
        if isinstance(source, Model):
            raise KinregError("A loaded model holds no galaxies. Give a sample, fit or search.")
        problem = None
    sample = as_sample(source) if problem is None else problem.sample
    # The removed rows in the order of their cuts, and then the survivors.
    stages = [*(cut.removed for cut in sample.history), sample.table]
    stages = [derive_flags(stage, sample.conventions) for stage in stages]
    names = _default_columns(sample, problem) if columns is None else as_names(columns)
    stage_of = np.repeat(np.arange(len(stages)), [len(stage) for stage in stages])
    # In a pooled sample, a cut's galaxies are compared with those of the same surveys.
    survey_of = np.zeros_like(stage_of)
    if all(SURVEY_COLUMN in stage for stage in stages):
        survey_of = pd.factorize(pd.concat([stage[SURVEY_COLUMN] for stage in stages]))[0]
    passed = [
        (stage_of > position) & np.isin(survey_of, np.unique(survey_of[stage_of == position]))
        for position in range(len(sample.history))
    ]
    rows = [
        (position, cut.reason, name, *comparison)
        for column in names
        for name, values in _values(stages, column)
        for position, cut in enumerate(sample.history)
        if say.is_loss(cut)
        and (comparison := _compare(values[stage_of == position], values[passed[position]]))
    ]
    table = pd.DataFrame(rows, columns=["position", *_COLUMNS])
    table = table.sort_values("position", kind="stable", ignore_index=True)
    tests = table.groupby("position")["z"].transform("size")
    critical = [NormalDist().inv_cdf(1 - ALPHA / 2 / count) for count in tests]
    table["notable"] = (
        (table["difference"].abs() > NOTABLE_DIFFERENCE)
        & (table["z"].abs() > critical)
        & (table[["n_lost", "n_kept"]].min(axis=1) >= _FEWEST)
    ).astype(bool)
    lost = sum(len(cut.removed) for cut in sample.history if say.is_loss(cut))
    table = table.drop(columns="position")
    return Attrition(sample.cuts, table, len(sample), lost, sample.simulated)


def _default_columns(sample: Sample, problem: Problem | None) -> list[str]:
    table = derive_flags(sample.table, sample.conventions)
    names = ["slow", "kinematic_class"]
    if problem is not None:
        names += [problem.labels.outcome, *(f.column for t in problem.terms for f in t.factors)]
    names += [name for name, column in STANDARD.items() if column.is_predictor]
    names += ["ellipticity", "lambda_r"]
    numeric = table.select_dtypes(["number", "bool", "boolean"])
    names += [str(name) for name, values in numeric.items() if _is_flag(values.dropna())]
    found = (find_column(table, name, required=False) for name in names)
    return list(dict.fromkeys(str(label) for label in found if label is not None))


def _is_flag(values: Any) -> bool:
    return len(values) > 0 and bool(((values == 0) | (values == 1)).all())


def _values(stages: list[pd.DataFrame], name: str) -> Iterator[tuple[str, np.ndarray]]:
    """A column over all stages: as numbers, or as a 0/1 flag for each of its labels."""
    labels = [find_column(stage, name, required=False) for stage in stages]
    if all(label is None for label in labels):
        raise KinregError(f"The sample has no column {name!r}. {suggest(name, stages[-1])}")
    pieces = [
        pd.DataFrame(index=stage.index)
        if label is None
        else stage[[label]].set_axis([name], axis=1)
        for stage, label in zip(stages, labels, strict=True)
    ]
    if not any(isinstance(dtype, pd.CategoricalDtype) for p in pieces for dtype in p.dtypes):
        try:
            blocks = [
                measurements(p, name) if name in p else np.full(len(p), np.nan) for p in pieces
            ]
        except KinregError:
            if name.lower() in STANDARD:
                raise
        else:
            yield name, np.concatenate(blocks)
            return
    joined = pd.concat(pieces, ignore_index=True)
    known = has_label(joined, name)
    for level in categories(joined[known], name).categories[:MAX_CLASSES]:
        yield f"{name} = {level}", np.where(known, categories(joined, name) == level, np.nan)


def _compare(lost: np.ndarray, kept: np.ndarray) -> tuple[Any, ...] | None:
    lost, kept = lost[~np.isnan(lost)], kept[~np.isnan(kept)]
    if not (len(lost) and len(kept)):
        return None
    both, gap = np.concatenate([lost, kept]), lost.mean() - kept.mean()
    difference = z = 0.0
    if np.ptp(both):
        with np.errstate(divide="ignore"):
            difference = gap / np.sqrt((lost.var() + kept.var()) / 2)
        # The spread that the gap would have if the cut removed galaxies at random.
        z = gap / np.sqrt(both.var(ddof=1) * (1 / len(lost) + 1 / len(kept)))
    kind = "fraction" if _is_flag(both) else "mean"
    return kind, len(lost), len(kept), lost.mean(), kept.mean(), difference, z
