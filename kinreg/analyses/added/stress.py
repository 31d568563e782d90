"""Does a test survive keeping the galaxies with gaps, and allowing for measurement errors?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.added.comparison import Comparison
from kinreg.analyses.refitting import rebuild
from kinreg.catalogue import Sample, error_column, has, measurements, source_columns
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.regression.problem import Problem

ASSUMED_ERRORS = {"log_mass": 0.1, "log_sfr": 0.3}
"""In dex: about the scatter between methods, for a catalogue that declares no errors."""


def stress_tests(headline: Comparison, sample: Sample, engine: Backend, seed: int) -> pd.DataFrame:
    """The test again under each condition that differs from the headline's."""
    model, tables = headline.problem, []
    for test, condition, rows, changes in _conditions(model, sample):
        try:
            problem = rebuild(model, rows, model.predictors, **changes)
            if test == "kept" and len(problem.sample) <= len(model.sample):
                continue
            table = Comparison(problem, headline.tested).fitted_evidence(engine, seed, scored=False)
        except KinregError as error:
            table = pd.DataFrame({"supported": [False], "note": str(error)})
        tables.append(table.assign(test=test, condition=condition))
    first = ["test", "condition", "galaxies", "class", "coefficient", "mean"]
    stress = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return stress.reindex(columns=list(dict.fromkeys([*first, *stress.columns])))


def _conditions(
    model: Problem, sample: Sample
) -> Iterator[tuple[str, str, Sample, dict[str, Any]]]:
    if model.specification.missing != "model" and len(sample) > len(model.sample):
        yield "kept", "all galaxies kept", sample, {"missing": "model"}
    own = dict(model.specification.errors)
    numeric = (f.column for term in model.terms for f in term.factors if f.kind != "C")
    inputs = [c for c in source_columns(sample.conventions, numeric, sample.table) if c not in own]
    table = model.sample.table
    offered = {c: error_column(c) for c in inputs if has(table, error_column(c))}
    declared = {c: e for c, e in offered.items() if np.isfinite(measurements(table, e)).any()}
    assumed = {c: sd for c, sd in ASSUMED_ERRORS.items() if c in inputs and c not in declared}
    words = [f"the declared errors in {say.model(declared)}"] if declared else []
    if assumed:
        sizes = say.listed(f"{sd:g} dex in {say.noun(column)}" for column, sd in assumed.items())
        words.append(f"assumed errors of {sizes}")
    if words:
        yield "errors", " and ".join(words), model.sample, {"errors": own | declared | assumed}
