"""Classes from a column of labels, or from bands in λ."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from kinreg import Boundary, KinregError, suggest


def _spelling(label: object) -> str:
    """A label as text, with 1, 1.0 and "1" alike and without padding."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    if isinstance(label, float | np.floating) and label.is_integer():
        return str(int(label))
    return str(label).strip()


def _key(label: object) -> str:
    """What labels are matched by: "Slow" is "slow", and "1.0" typed in a file is 1."""
    return _spelling(label).casefold().removesuffix(".0")


Label = Annotated[str, BeforeValidator(_spelling)]
# What catalogues write where nobody gave a label.
_BLANKS = ("", "-", "--", "?", "nan", "-99", "-999", "-9999")


class Labels(Boundary):
    """Classes that a column already holds, such as published or visual ones."""

    name = "labels"

    column: str
    """The column of labels. Letter case and padding do not matter."""
    merge: dict[Label, Label] = Field(default_factory=dict)
    """The class that a label stands for, such as {E = "early", S0 = "early"}."""
    unlabelled: tuple[Label, ...] = ()
    """Labels that mean "not classified". Those galaxies get no class."""
    classes: tuple[Label, ...] = ()
    """Every class in order, the reference first. By default they are sorted by name."""
    reference: Label | None = None
    """The class that the others are compared with. By default it is the first."""
    slow: Label | None = None
    """For two classes, the one that is slow. The outcome is then slow or fast."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({_key(name) for name in self.classes}) < len(self.classes):
            raise ValueError("classes names a class twice")
        if self.slow is not None and self.reference is not None:
            raise ValueError("give slow or reference, not both: with slow the reference is fast")
        return self

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.column,)

    def classify(self, table: pd.DataFrame) -> pd.Series:
        codes, labels = pd.factorize(table[self.column], sort=_is_ordered(table[self.column]))
        merged = {_key(label): name for label, name in self.merge.items()}
        blank = {_key(label) for label in (*self.unlabelled, *_BLANKS)} - set(merged)
        names = [
            None if _key(label) in blank else merged.get(_key(label), _spelling(label))
            for label in labels
        ]
        found = [name for name in names if name is not None]
        order = self._order(found if _is_ordered(table[self.column]) else sorted(found))
        place = {_key(name): position for position, name in enumerate(order)}
        # The last entry serves missing values, whose code is -1.
        positions = np.array([-1 if name is None else place[_key(name)] for name in names] + [-1])
        classes = pd.Series(pd.Categorical.from_codes(positions[codes], order), index=table.index)
        return classes if self.slow is None else self._as_slow(classes, order)

    def _order(self, found: list[str]) -> list[str]:
        spelled: dict[str, str] = {}
        for name in self.classes or found:
            spelled.setdefault(_key(name), name)
        if strangers := [name for name in found if _key(name) not in spelled]:
            raise KinregError(
                f"Column {self.column!r} has the label {strangers[0]!r}, which is not in "
                f"classes ({', '.join(self.classes)}). Add it to classes, merge or unlabelled."
            )
        order = list(spelled.values())
        if self.reference is None:
            return order
        first = self._among(order, "reference", self.reference)
        return [first, *(name for name in order if name != first)]

    def _as_slow(self, classes: pd.Series, order: list[str]) -> pd.Series:
        if len(order) > 2:
            raise KinregError(
                f"Column {self.column!r} has {len(order)} classes ({', '.join(order[:10])}), but "
                "slow needs two. Use merge to join classes, or unlabelled to leave some out."
            )
        slow = self._among(order, "slow", str(self.slow))
        return (classes == slow).astype("boolean").mask(classes.isna())

    def _among(self, order: list[str], setting: str, wanted: str) -> str:
        # A column of booleans is spelled true and false, and one of flags 1 and 0.
        aliases = {"true": "1", "false": "0", "1": "true", "0": "false"}
        by_key = {_key(name): name for name in order}
        for key in (_key(wanted), aliases.get(_key(wanted))):
            if key in by_key:
                return by_key[key]
        raise KinregError(
            f"{setting} is {wanted!r}, but column {self.column!r} has no such class. "
            f"{suggest(wanted, order)}"
        )


def _is_ordered(labels: pd.Series) -> bool:
    """Numbers and categoricals have an order of their own."""
    return isinstance(labels.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(labels)


class LambdaBands(Boundary):
    """Classes from bands in λ, in order from the slowest, as an ordinal model needs them."""

    name = "lambda_bands"
    needs = ("lambda_r",)

    edges: tuple[float, ...] = (0.2, 0.5)
    """Rising values of λ between the bands. A galaxy on an edge is in the band above."""
    classes: tuple[str, ...] = ()
    """A name for each band, from the slowest up. By default they are named by their edges."""
    reference: str | None = None
    """The band that a multinomial model compares the others with. It goes first, so the bands
    are then no longer in order. By default the slowest."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.edges or any(low >= high for low, high in pairwise((0, *self.edges, 1))):
            raise ValueError("edges must be one or more rising values between 0 and 1")
        if not len(self._names) == len(set(self._names)) == len(self.edges) + 1:
            raise ValueError(f"classes must be {len(self.edges) + 1} different names, one a band")
        if self.reference is not None and self.reference not in self._names:
            raise ValueError(f"reference is not a band. {suggest(self.reference, self._names)}")
        return self

    @property
    def _names(self) -> tuple[str, ...]:
        between = (f"lambda_{low:g}_to_{high:g}" for low, high in pairwise((0, *self.edges, 1)))
        return self.classes or tuple(between)

    def classify(self, table: pd.DataFrame) -> pd.Series:
        bands = pd.cut(
            table["lambda_r"], [-np.inf, *self.edges, np.inf], right=False, labels=self._names
        )
        if self.reference in (None, self._names[0]):
            return bands
        order = [self.reference, *(name for name in self._names if name != self.reference)]
        return bands.cat.reorder_categories(order, ordered=False)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        ellipticity = np.tile([0, 1, np.nan], len(self.edges))
        return ellipticity, np.outer(self.edges, [1, 1, np.nan]).ravel()
