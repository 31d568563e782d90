"""What kind of outcome a column is, and so which family fits it and what its classes are called."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, follows_spin, is_spin
from kinreg.errors import KinregError
from kinreg.interfaces.family import ContinuousFamily, Family
from kinreg.interfaces.logistic import Logistic
from kinreg.registry import create
from kinreg.regression.labels import SLOW_AND_FAST, Labels, labels_in, listed, shares_in, spelling
from kinreg.tables import find_column

_KINDS = {"slow": "slow", "sr": "slow", "fast": "fast", "fr": "fast"}
_NEGATIONS = {"not", "non", "no"}
_SPIN_WORDS = {"lambda", "lambdar", "spin"}
_PROBABILITY_WORDS = {"p", "prob", "probability", "vote", "votes"}


def implied_family(outcome: str, family: Family | None) -> Family | None:
    """The family given or, where the outcome's name alone settles it, the one implied."""
    if family is None:
        return create(Family, "beta") if is_spin(outcome) else None
    if is_spin(outcome) and family.outcome != "continuous":
        raise KinregError(
            f"{outcome!r} is a measurement, and the {family.name} family fits classes. Leave "
            "family out to model λ itself, or give the galaxies classes with kinreg.classify."
        )
    return family


def labelling(
    table: pd.DataFrame,
    outcome: str,
    family: Family | None,
    positive: object,
    classes: Sequence[object] | None,
) -> tuple[Family, Labels]:
    """The family, and the meaning of the outcome's values. All rows of `table` have one."""
    family = implied_family(outcome, family)
    if isinstance(family, ContinuousFamily):
        if positive is not None or classes is not None:
            raise KinregError(
                f"The {family.name} family has no classes: drop positive and classes."
            )
        return family, Labels.measured(outcome, family.support)
    if positive is not None and classes is not None:
        raise KinregError("Give positive= or classes=, not both.")
    if classes is None and shares_in(table, outcome) is not None:
        return _probabilistic(outcome, family, positive)
    if family is None:
        binary = classes is None and (
            positive is not None
            or outcome.lower() == "slow"
            or (len(labels_in(table, outcome)) == 2 and outcome != "kinematic_class")
        )
        family = Logistic() if binary else create(Family, "multinomial")
    if classes is None and _takes_as_binary(family, table, outcome, positive):
        return family, _two_classes(list(labels_in(table, outcome)), outcome, positive)
    if positive is not None:
        raise KinregError(f"The {family.name} family takes classes=, not positive=.")
    labels = Labels.several(table, outcome, classes)
    if family.outcome == "binary" and len(labels.classes) > 2:
        raise KinregError(f'The {family.name} family fits two classes. Use family="multinomial".')
    shares_slopes = family.linear_predictors(labels.classes) == 1 and len(labels.classes) > 2
    if shares_slopes and classes is None and not _has_order(table[find_column(table, outcome)]):
        raise KinregError(
            f"The {family.name} family takes classes in order, and {outcome!r} does not give one. "
            f"List them from first to last with classes=: {listed(labels.classes)}."
        )
    return family, labels


def _has_order(labels: pd.Series) -> bool:
    """Whether the values are numbers or an ordered categorical. The alphabet is no order."""
    if isinstance(labels.dtype, pd.CategoricalDtype) and labels.dtype.ordered:
        return True
    return bool(pd.to_numeric(labels.astype(object), errors="coerce").notna().all())


def _takes_as_binary(family: Family, table: pd.DataFrame, outcome: str, positive: object) -> bool:
    """A plugin's link for two classes need not declare that it is only for two."""
    if family.outcome == "binary" or family.is_softmax:
        return family.outcome == "binary"
    found = set(labels_in(table, outcome))
    return len(found) == 2 and (positive is not None or found in ({"0", "1"}, {*SLOW_AND_FAST}))


def _two_classes(found: list[str], outcome: str, positive: object) -> Labels:
    if len(found) > 2:
        raise KinregError(
            f"The outcome {outcome!r} has {len(found)} values ({listed(found)}), not two. "
            'Leave unlabelled galaxies blank, or pass family="multinomial".'
        )
    if positive is not None and spelling(positive) not in found:
        raise KinregError(f"positive={positive!r} is not in {outcome!r}: {listed(found)}.")
    if set(found) == {"0", "1"} and (
        positive is None or (spelling(positive) == "1" and _kind_named(outcome) == "fast")
    ):
        return Labels(outcome=outcome, classes=flag_classes(outcome), values=("0", "1"))
    if positive is None and set(found) != set(SLOW_AND_FAST):
        raise KinregError(
            f"The outcome {outcome!r} holds {listed(found)}. Say which marks a slow rotator with "
            "positive=, or, if they are classes of another kind, list them with classes=."
        )
    slow = "slow" if positive is None else spelling(positive)
    (fast,) = set(found) - {slow}
    return Labels(outcome=outcome, classes=SLOW_AND_FAST, values=(fast, slow))


def _probabilistic(outcome: str, family: Family | None, positive: object) -> tuple[Family, Labels]:
    words = set(_words(outcome))
    says_so = positive is not None or _kind_named(outcome) or words & _PROBABILITY_WORDS
    if family is None and (not says_so or words & _SPIN_WORDS):
        raise KinregError(
            f"The outcome {outcome!r} lies between 0 and 1. If it is a measurement such as λ, pass "
            'family="beta"; if it is each galaxy\'s probability of a class, family="logistic".'
        )
    return family or Logistic(), _two_classes(["0", "1"], outcome, positive)


def flag_classes(outcome: str) -> tuple[str, str]:
    """What 0 and 1 are called. They are rotators only if the column's name says so."""
    if kind := _kind_named(outcome):
        return SLOW_AND_FAST if kind == "slow" else ("slow", "fast")
    name = re.sub(r"^(is|p|prob)_(?=.)", "", outcome, flags=re.IGNORECASE)
    return f"not_{name}", name


def _kind_named(outcome: str) -> str | None:
    """The kind of rotator that a flag of this name marks, if it names just one."""
    words = _words(outcome)
    kinds = {_KINDS[word] for word in words if word in _KINDS}
    if len(kinds) != 1:
        return None
    (kind,) = set(SLOW_AND_FAST) - kinds if _NEGATIONS & set(words) else kinds
    return kind


def _words(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return re.findall(r"[a-z]+", re.sub("(slow|fast)", r"_\1_", parted))


def refuse_circular(
    sample: Sample, outcome: str, inputs: Sequence[str], auxiliary: Sequence[str]
) -> None:
    """Refuse a predictor that is the outcome, or an auxiliary column that would give it away."""
    for column in auxiliary:
        if column.lower() == outcome.lower() or is_spin(column):
            raise KinregError(
                f"auxiliary names {column!r}, which would tell the model its outcome. Remove it."
            )
    # A standard λ column is guarded where a sample is prepared. This is λ under another name.
    is_own_spin = _SPIN_WORDS & set(_words(outcome)) and not is_spin(outcome)
    is_own_spin = is_own_spin and shares_in(sample.table, outcome) is not None
    for column in inputs:
        if column.lower() == outcome.lower():
            raise KinregError(f"{outcome!r} is the outcome. Remove it from the predictors.")
        if is_own_spin and follows_spin(sample, column, outcome):
            raise KinregError(
                f"{column!r} is λ or follows from it, so it cannot predict {outcome!r}. "
                "Remove it from the predictors."
            )


def intercept_mean(family: Family, labels: Labels) -> float:
    """The family's default, whose belief that the class is rare holds for slow rotators only."""
    is_other_flag = family.outcome == "binary" and labels.classes != SLOW_AND_FAST
    return 0.0 if is_other_flag else family.intercept_mean


def refuse_uninformative(labels: Labels, y: np.ndarray) -> None:
    if not labels.classes and y.min() == y.max():
        raise KinregError(
            f"All {len(y):,} galaxies in the fit have {labels.outcome} = {y[0]:g}. "
            "Check the outcome column and the cuts."
        )
