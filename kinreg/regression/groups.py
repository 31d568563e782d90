"""The table of group intercepts."""

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.regression.summary import PERCENTILES
from kinreg.regression.trained import Trained

_GROUPS_AT_ONCE = 1000


def group_effects(model: Trained, column: str | None = None) -> pd.DataFrame:
    """Each group's intercept, as a departure from the common one.

    Parameters
    ----------
    model
        A fit or a saved model with a term such as `(1|host)`.
    column
        The column of groups. Needed only if the model has several.

    Returns
    -------
    DataFrame
        The mean, sd and percentiles of each group, indexed by its label. With several linear
        predictors, the class comes before the label.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated")).head(200)
    >>> table["host"] = ["a", "b"] * 100
    >>> fit = kinreg.fit(table, predictors=["log_mass", "(1|host)"])
    >>> list(group_effects(fit).index)
    ['a', 'b']
    """
    terms = {term.parts[0]: term for term in model.card.terms if term.kind == "groups"}
    if not terms:
        raise KinregError('This model has no groups. Fit one with a predictor such as "(1|host)".')
    chosen = [name for name in terms if column is None or name.lower() == column.lower()]
    if len(chosen) != 1:
        raise KinregError(f"Name the column of groups: one of {', '.join(map(repr, terms))}.")
    effects = model.posterior.flat_parameters[chosen[0]]
    index = pd.Index(terms[chosen[0]].groups, name=chosen[0])
    if effects.shape[1] > 1:
        index = pd.MultiIndex.from_product([pd.Index(model.classes[1:], name="class"), index])
    flat = effects.reshape(len(effects), -1)
    parts = np.split(flat, range(_GROUPS_AT_ONCE, len(index), _GROUPS_AT_ONCE), axis=1)
    columns = ["mean", "sd", *(f"q{percent}" for percent in PERCENTILES)]
    return pd.DataFrame(
        np.vstack([_describe(part.astype(float)) for part in parts]), index, columns
    )


def _describe(draws: np.ndarray) -> np.ndarray:
    points = np.percentile(draws, PERCENTILES, axis=0)
    return np.column_stack([draws.mean(axis=0), draws.std(axis=0, ddof=1), *points])
