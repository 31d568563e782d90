"""A fitted model: everything that can be done without its training galaxies."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.regression.trained import Trained

if TYPE_CHECKING:
    from kinreg.checks import Check, Validation
    from kinreg.interfaces.scorer import Score
    from kinreg.prediction import Candidates, Contrast, Fraction
    from kinreg.prediction.bins import Bins, By
    from kinreg.prediction.target import Target


class Model(Trained, Readable):
    """Coefficient draws and the card that says what they mean. It cannot be changed.

    The methods that take galaxies accept a Sample, a DataFrame, an astropy Table, a file or a dict.
    Their further keywords describe that table, as the fields of `kinreg.catalogue.Declared` do:
    `columns={"log_mass": "MSTAR"}`, `imf="salpeter"`, `h=1`. `accept` names the mismatches to let
    pass although they cannot be converted: "sfr_kind" and "label".
    """

    def predict(
        self, data: Any, *, columns: Any = None, accept: Collection[str] = (), **declared: Any
    ) -> pd.DataFrame:
        """`id`, `p_slow`, `p_slow_sd` and `extrapolated` for every row, on the input's index.

        Several classes get `p_<class>` and `p_<class>_sd` each. A row that lacks an input gets NaN.
        `attrs["assumptions"]` says what was converted and assumed.
        """
        from kinreg.prediction.probability import predict

        return predict(self, self._target(data, accept, columns=columns, **declared))

    def predict_draws(
        self, data: Any, *, accept: Collection[str] = (), **declared: Any
    ) -> np.ndarray:
        """The probabilities under each draw, as (classes, galaxies, draws). For small tables."""
        from kinreg.prediction.probability import probability_draws

        return probability_draws(self, self._target(data, accept, **declared))

    def fraction(
        self,
        data: Any,
        weights: Any = None,
        by: By = None,
        *,
        bins: Bins = None,
        accept: Collection[str] = (),
        seed: int | None = None,
        **declared: Any,
    ) -> Fraction:
        """The fraction of slow rotators, or of each class, overall and in the groups of `by`.

        `weights` is a column's name or an array. `by` is a column, several, or a dict from each to
        its bins: a number, edges, or "each" value. `seed` defaults to the model's.
        """
        from kinreg.prediction.fraction import fraction

        target = self._target(data, accept, **declared)
        return fraction(self, target, weights, by, bins, self._seed(seed))

    def validate(
        self,
        labelled: Any,
        by: By = None,
        *,
        bins: Bins = None,
        outcome: str | None = None,
        accept: Collection[str] = (),
        seed: int | None = None,
        **declared: Any,
    ) -> Validation:
        """Predicted against observed classes, overall and in bins of `by` (default: the inputs).

        `outcome` is the column of labels, if its name is not the one used in training.
        """
        from kinreg.checks.comparing import validate

        target = self._target(labelled, accept, **declared)
        return validate(self, target, outcome, accept, by, bins, self._seed(seed))

    def contrast(
        self, first: Any, second: Any, *, accept: Collection[str] = (), **declared: Any
    ) -> Contrast:
        """The second galaxy's probability minus the first's. Each is a dict or a table's row."""
        from kinreg.prediction.contrast import contrast

        return contrast(self, *(self._target(row, accept, **declared) for row in (first, second)))

    def candidates(
        self,
        data: Any,
        n: int = 100,
        *,
        of: str | None = None,
        extrapolate: bool = True,
        accept: Collection[str] = (),
        seed: int | None = None,
        **declared: Any,
    ) -> Candidates:
        """The `n` likeliest slow rotators, or members of the class `of`, and their yield.

        With `extrapolate=False`, galaxies outside the training range are passed over.
        """
        from kinreg.prediction.candidates import candidates

        target = self._target(data, accept, **declared)
        return candidates(self, target, n, of, extrapolate, self._seed(seed))

    def score(self, *args: Any, **options: Any) -> Score:
        """Only a Fit can be scored."""
        raise _needs_training_galaxies("score")

    def check(self, *args: Any, **options: Any) -> Check:
        """Only a Fit can be checked."""
        raise _needs_training_galaxies("check")

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file, usually NAME.kinreg, for `kinreg.load_model`. It holds no galaxies."""
        from kinreg.storage import save_model

        return save_model(self, path)

    def describe(self) -> list[str | pd.DataFrame]:
        card, separation = self.card, self.diagnostics.get("separation")
        counts = ", ".join(
            f"{n:,} {name}" for name, n in zip(self.classes, card.counts, strict=True)
        )
        return [
            f"A {card.family} model of {sum(card.counts):,}{' simulated' * card.simulated} "
            f"galaxies ({counts}), fitted by {card.backend['name']}",
            *filter(None, [card.origin]),
            *([f"The classes are separated by {separation}."] if separation else []),
            self.summary(),
        ]

    def to_arviz(self) -> Any:
        """The draws for ArviZ, with the log likelihood if the training galaxies are at hand."""
        from kinreg.mcmc import to_arviz

        return to_arviz(self)

    def _target(self, data: Any, accept: Collection[str], **declared: Any) -> Target:
        from kinreg.prediction.target import Target

        return Target.of(self, data, accept, **declared)

    def _seed(self, seed: int | None) -> int:
        from kinreg.model.fitting import checked_seed

        return checked_seed(self.card.seed if seed is None else seed)


def _needs_training_galaxies(method: str) -> KinregError:
    return KinregError(
        f"{method} needs the galaxies that the model was fitted to, and a saved model holds none. "
        "Use validate on a labelled table, or fit the model again."
    )
