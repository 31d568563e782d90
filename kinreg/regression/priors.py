"""The normal prior of each coefficient: weak by default, whatever a column's units."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from kinreg.catalogue import STANDARD, has
from kinreg.errors import KinregError, suggest
from kinreg.regression.formula import parse_predictors
from kinreg.regression.spread import spread
from kinreg.regression.terms import Term, design_columns, fixed_terms

PAPER_SCALE = 5.0
PAPER_SPREAD = 0.2  # the least spread of a column for which the paper's prior is weak
SCALE_PER_SPREAD = 2.5  # as in Gelman et al. 2008


def default_scales(terms: Sequence[Term], x: np.ndarray) -> np.ndarray:
    """The default prior sd of each column of the design matrix `x`."""
    columns = design_columns(terms)
    scales = np.full(len(columns), PAPER_SCALE)
    for term in fixed_terms(terms):
        if not any(factor.kind == "continuous" for factor in term.factors):
            continue  # flags, categories and splines have no units
        standard = STANDARD.get(term.name.lower())
        for position in map(columns.index, term.columns):
            width = spread(x[:, position])
            scales[position] = SCALE_PER_SPREAD / width
            if standard and standard.is_predictor:
                # Without a jump, so that a sample just narrower than the paper's gets its like.
                widened = PAPER_SCALE * (PAPER_SPREAD / width) ** 2
                scales[position] = max(PAPER_SCALE, min(widened, scales[position]))
    return scales


def overridden(
    defaults: np.ndarray,
    setting: str,
    given: float | Mapping[str, float] | None,
    terms: Sequence[Term],
    table: pd.DataFrame,
) -> np.ndarray:
    """`defaults`, one for each column of the design, with what the user gave in their place.

    A name is a term's or one coefficient's. One that belongs to another model of the same table is
    passed over, so that one set of priors can serve them all.
    """
    values, columns = defaults.copy(), design_columns(terms)
    if not isinstance(given, Mapping):
        values[1:] = values[1:] if given is None else given
        return values
    owned: dict[str, Sequence[str]] = {column: (column,) for column in columns[1:]}
    owned |= {term.name: term.columns for term in (*terms, *fixed_terms(terms)) if term.columns}
    by_key = {_key(name): own for name, own in owned.items()}
    # A whole term first, so that what is said of one of its coefficients stands.
    for name in sorted(given, key=lambda name: name in columns):
        if (own := owned.get(name) or by_key.get(_key(name))) is not None:
            values[[columns.index(column) for column in own]] = given[name]
        elif not _is_term(name, table):
            hint = "Use intercept_mean and intercept_scale." if name == "intercept" else None
            raise KinregError(f"{setting} names {name!r}. {hint or suggest(name, owned)}")
    return values


def _is_term(name: str, table: pd.DataFrame) -> bool:
    """Whether some model of this table could have it, or a coefficient of that name."""
    with suppress(KinregError):
        requests = parse_predictors([re.sub(r"\[[^\]]*\](?=:|$)", "", name)], table).values()
        return has(table, *(factor.column for request in requests for factor in request))
    return False


def _key(name: str) -> frozenset[str]:
    """The same for all spellings of one term."""
    return frozenset(name.lower().replace(" ", "").split(":"))
