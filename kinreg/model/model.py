"""A fitted model: everything that can be done without its training galaxies."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from kinreg import checks, mcmc
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.prediction.bins import Bins, By
from kinreg.prediction.candidates import Candidates, candidates
from kinreg.prediction.contrast import Contrast, contrast
from kinreg.prediction.fraction import Fraction, fraction
from kinreg.prediction.keywords import TableKeywords
from kinreg.prediction.measurement import require_classes
from kinreg.prediction.probability import predict, value_draws
from kinreg.prediction.systematics import Systematics
from kinreg.prediction.target import Target
from kinreg.regression.groups import group_effects
from kinreg.regression.trained import Trained
from kinreg.seeds import checked_seed
from kinreg.storage import save_model


class NeedsGalaxies(KinregError, AttributeError):
    """A saved model was asked for something that only a Fit has."""


class Model(Trained, Readable):
    """Posterior draws and the card that says what they mean. It cannot be changed.

    Get one from `kinreg.fit` or `kinreg.load_model`. The methods that take galaxies accept a
    Sample, any table, a file or a dict, and these keywords, which describe it.

    Other Parameters
    ----------------
    columns
        The table's name for each input, and what it holds: `{"log_mass": "MSTAR"}`.
    h, imf, size, sfr_kind, lambda_corrections
        Its conventions. Those that differ from the model's are converted, or else refused.
    accept
        The mismatches to let pass although they cannot be converted: "sfr_kind" and "label".
    errors, upper_limits, missing, auxiliary
        How far its inputs can be trusted, as for `kinreg.fit`.
    hdu, sheet, names, format, readme
        How to read its file, as for `kinreg.read_table`.

    Examples
    --------
    >>> import kinreg
    >>> kinreg.load_model("sami-dr3").inputs
    ('log_mass', 'log_sfr', 'log_re', 'round')
    """

    def predict(
        self, data: Any, *, accept: Collection[str] = (), **described: Unpack[TableKeywords]
    ) -> pd.DataFrame:
        """Each galaxy's probability of being a slow rotator, or its λ.

        Parameters
        ----------
        data
            The galaxies.
        accept, **described
            What the table holds: see `Model`.

        Returns
        -------
        pandas.DataFrame
            `id`, `p_slow`, `p_slow_sd` and `extrapolated`, on the input's index, with NaN where a
            row lacks an input. Several classes get `p_<class>` and `p_<class>_sd` each. A
            measurement gets `<outcome>_mean`, `<outcome>_mean_sd`, and percentiles of a single
            galaxy's value. `attrs["assumptions"]` says what was converted and assumed.

        Examples
        --------
        >>> import kinreg
        >>> giant = {"log_mass": 11.5, "log_sfr": -2, "log_re": 0.9, "ellipticity": 0.2}
        >>> kinreg.load_model("sami-dr3").predict(giant)["p_slow"].item() > 0.5
        True
        """
        return predict(self, Target.of(self, data, accept, **described))

    def predict_draws(
        self, data: Any, *, accept: Collection[str] = (), **described: Unpack[TableKeywords]
    ) -> np.ndarray:
        """The class probabilities under each draw. For small tables.

        Parameters
        ----------
        data, accept, **described
            As for `predict`.

        Returns
        -------
        numpy.ndarray
            (classes, galaxies, draws).

        Examples
        --------
        >>> import kinreg
        >>> giant = {"log_mass": 11.5, "log_sfr": -2, "log_re": 0.9, "ellipticity": 0.2}
        >>> kinreg.load_model("sami-dr3").predict_draws(giant).shape
        (2, 1, 4000)
        """
        require_classes(self, "predict_draws")
        return value_draws(self, Target.of(self, data, accept, **described))

    def fraction(
        self,
        data: Any,
        weights: Any = None,
        by: By = None,
        *,
        bins: Bins = None,
        systematics: Systematics = None,
        accept: Collection[str] = (),
        seed: int | None = None,
        **described: Unpack[TableKeywords],
    ) -> Fraction:
        """The fraction of slow rotators, or of each class, overall and in groups.

        Parameters
        ----------
        data, accept, **described
            As for `predict`.
        weights
            A column's name, or a number for each row.
        by
            A column, several, or a dict from each to its bins.
        bins
            A number of bins, their edges, or "each" value.
        systematics
            The sd of each named column's zero point, in place of the measured or default one.
        seed
            Of the simulations. By default the model's.

        Returns
        -------
        kinreg.prediction.Fraction

        Examples
        --------
        >>> import kinreg
        >>> other = kinreg.load_survey("simulated", selection="manga")
        >>> found = kinreg.load_model("sami-dr3").fraction(other, "weight")
        >>> 0 < found.sd < found.with_systematics().sd
        True
        """
        target = Target.of(self, data, accept, **described)
        return fraction(self, target, weights, by, bins, systematics, self._seed(seed))

    def validate(
        self,
        labelled: Any,
        by: By = None,
        *,
        bins: Bins = None,
        outcome: str | None = None,
        weights: Any = None,
        systematics: Systematics = None,
        accept: Collection[str] = (),
        seed: int | None = None,
        **described: Unpack[TableKeywords],
    ) -> checks.Validation | checks.Distribution:
        """Predicted against observed outcomes, overall and in bins.

        Parameters
        ----------
        labelled
            Galaxies with known outcomes, that the model was not fitted to.
        by, bins, weights, systematics, accept, seed, **described
            As for `fraction`. By default the bins are in the model's inputs.
        outcome
            The column of labels, if its name is not the one used in training.

        Returns
        -------
        kinreg.checks.Validation or kinreg.checks.Distribution
            The second for a model of a measurement.

        Examples
        --------
        >>> import kinreg
        >>> table = kinreg.classify(kinreg.load_survey("simulated"))
        >>> fit = kinreg.fit(table[::2], predictors=["log_mass", "round"])
        >>> lower, upper = fit.validate(table[1::2]).offset.interval(0.99)
        >>> lower < 0 < upper
        True
        """
        return checks.validate(
            self,
            Target.of(self, labelled, accept, **described),
            outcome=outcome,
            accept=accept,
            weights=weights,
            systematics=systematics,
            by=by,
            bins=bins,
            seed=self._seed(seed),
        )

    def contrast(
        self,
        first: Any,
        second: Any,
        *,
        accept: Collection[str] = (),
        **described: Unpack[TableKeywords],
    ) -> Contrast:
        """The second galaxy's probability, or mean λ, minus the first's.

        Parameters
        ----------
        first, second
            Each a dict or a table's row.
        accept, **described
            As for `predict`.

        Returns
        -------
        kinreg.prediction.Contrast

        Examples
        --------
        >>> import kinreg
        >>> galaxy = {"log_mass": 11.3, "log_sfr": -2, "log_re": 0.5, "round": 1}
        >>> kinreg.load_model("sami-dr3").contrast(galaxy, galaxy | {"log_mass": 11.4}).mean > 0
        True
        """
        targets = (Target.of(self, row, accept, **described) for row in (first, second))
        return contrast(self, *targets)

    def candidates(
        self,
        data: Any,
        n: int = 100,
        *,
        of: str | None = None,
        extrapolate: bool = True,
        accept: Collection[str] = (),
        seed: int | None = None,
        **described: Unpack[TableKeywords],
    ) -> Candidates:
        """The likeliest slow rotators, and how many of them should prove so.

        Parameters
        ----------
        data, accept, seed, **described
            As for `fraction`.
        n
            How many to list.
        of
            The class sought, if there are several.
        extrapolate
            If false, galaxies unlike the training ones are passed over.

        Returns
        -------
        kinreg.prediction.Candidates

        Examples
        --------
        >>> import kinreg
        >>> len(kinreg.load_model("sami-dr3").candidates(kinreg.load_survey("simulated"), 5).table)
        5
        """
        target = Target.of(self, data, accept, **described)
        return candidates(self, target, n, of, extrapolate, self._seed(seed))

    def group_effects(self, column: str | None = None) -> pd.DataFrame:
        """Each group's intercept, from a term such as `(1|host)`.

        Parameters
        ----------
        column
            Which grouping, if the model has several.

        Returns
        -------
        pandas.DataFrame
            Mean, sd and percentiles, by group.

        Examples
        --------
        >>> import kinreg
        >>> table = kinreg.classify(kinreg.load_survey("simulated", hosts=3))
        >>> len(kinreg.fit(table, predictors=["log_mass", "(1|host)"]).group_effects())
        3
        """
        return group_effects(self, column)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file for `kinreg.load_model`. It holds no galaxies.

        Parameters
        ----------
        path
            Usually NAME.kinreg.

        Returns
        -------
        pathlib.Path

        Examples
        --------
        >>> import kinreg
        >>> kinreg.load_model("sami-dr3").save("copy.kinreg").name
        'copy.kinreg'
        """
        return save_model(self, path)

    def to_arviz(self) -> Any:
        """The draws for ArviZ, with the log likelihood if the training galaxies are at hand.

        Returns
        -------
        xarray.DataTree or arviz.InferenceData
            The second where ArviZ 0 is installed.

        Examples
        --------
        >>> import kinreg
        >>> "beta" in kinreg.load_model("sami-dr3").to_arviz().posterior
        True
        """
        return mcmc.to_arviz(self)

    def describe(self) -> list[str | pd.DataFrame]:
        card, separation = self.card, self.diagnostics.get("separation")
        counts = (f"{n:,} {name}" for name, n in zip(self.classes, card.counts, strict=True))
        galaxies = f"{card.galaxies:,} {'simulated ' if card.simulated else ''}galaxies"
        bounds = [
            f"{' '.join(name) if isinstance(name, tuple) else name} {bound}"
            for name, bound in self.bounds.items()
        ]
        return [
            f"A{'n' if card.family[0] in 'aeiou' else ''} {card.family} model of {galaxies} "
            f"({', '.join(counts) or card.labels.outcome}), fitted by {card.backend['name']}",
            *filter(None, [card.origin]),
            *([f"The classes are separated by {separation}."] if separation else []),
            self.summary(),
            *([f"The prior sets these, so quote only: {'; '.join(bounds)}."] if bounds else []),
        ]

    def _seed(self, seed: int | None) -> int:
        return checked_seed(self.card.seed if seed is None else seed)

    if not TYPE_CHECKING:  # a type checker would then accept any attribute

        def __getattr__(self, name):
            if name in ("score", "check", "loo") and type(self) is Model:
                raise NeedsGalaxies(
                    f"{name} needs the galaxies that the model was fitted to, and a saved model "
                    "holds none. Use validate on a labelled table, or fit the model again."
                )
            return object.__getattribute__(self, name)
