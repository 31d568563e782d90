"""One catalogue's zero points, measured against another's on the galaxies that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import (
    Conventions,
    Sample,
    ZeroPoint,
    as_sample,
    convert,
    has,
    is_spin,
    shift_zero_points,
)
from kinreg.display import Readable
from kinreg.errors import KinregError, suggest
from kinreg.pooling.matching import Matching, both_measured, shared_columns
from kinreg.pooling.offsets import measure

FEWEST_MATCHES = 10
ENOUGH_MATCHES = 20
"""How many shared galaxies it takes for catalogues to be calibrated without being asked."""
# A trend counts beyond this many standard errors, and is noted if it is also this steep.
_TREND_NOISE_SD, _NOTABLE_TREND = 2, 0.02


class TooFewMatches(KinregError):
    """Two catalogues share too few galaxies for their zero points to be compared."""


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Readable):
    """How one catalogue's columns differ from a reference's. `cross_calibrate` makes it.

    Examples
    --------
    >>> import kinreg
    >>> galaxies = kinreg.load_survey("simulated", n=200)
    >>> kinreg.cross_calibrate(galaxies, galaxies.table[:50]).matched
    50
    """

    table: pd.DataFrame
    """For each column: the `offset` (other - reference) with its standard `error`, the `scatter`
    of one pair, and the number of pairs, `n`. The `trend` is the change in the offset for a unit
    rise in the value, whose median and standard deviation are `centre` and `spread`."""
    pairs: pd.DataFrame
    """The values compared: `column`, `reference` and `other`."""
    matched: int
    """The number of galaxies in both."""
    matched_by: str
    reference: str
    other: str
    conventions: Conventions
    """The reference's, in which the offsets are measured."""
    other_conventions: Conventions
    simulated: bool

    def describe(self) -> list[str | pd.DataFrame]:
        galaxies = f"{self.matched:,} {'simulated ' if self.simulated else ''}galaxies"
        return [
            f"{self.other} less {self.reference}, on {galaxies} matched by {self.matched_by}",
            self.table.drop(columns=["centre", "spread"]).rename_axis(None),
            *self._trend_notes(self.table.index),
        ]

    def apply(self, other: Any, columns: Sequence[str] | None = None) -> Sample:
        """Put a catalogue on the reference's scale, by subtracting the offsets.

        The result records this, so it is never done twice, and predictions for it carry the
        offsets' uncertainty. Calibrated star-formation rates become of the reference's kind.

        Parameters
        ----------
        other
            The catalogue that was calibrated, or any other part of it.
        columns
            Which to shift. By default all but the redshift and derived columns. λ and the
            ellipticity define the classes, and are never shifted.

        Returns
        -------
        Sample
            In the reference's conventions.

        Examples
        --------
        >>> import kinreg
        >>> ours = kinreg.load_survey("simulated").table
        >>> theirs = ours.assign(log_mass=ours["log_mass"] - 0.2)
        >>> mended = kinreg.cross_calibrate(ours, theirs).apply(theirs)
        >>> round(mended.conventions.zero_points["log_mass"].offset, 2)
        -0.2
        """
        sample = convert(as_sample(other), self.conventions)
        if columns is None:
            left = {"redshift", *sample.conventions.derived}
            present = (name for name in self.table.index if has(sample.table, name))
            names = [name for name in present if _can_shift(name) and name not in left]
        else:
            names = [self._shiftable(name) for name in _listed(columns)]
        sfr_kind = self.conventions.sfr_kind if "log_sfr" in names else None
        own_kind = sample.conventions.sfr_kind
        if "log_sfr" in names and own_kind not in (None, sfr_kind, self.other_conventions.sfr_kind):
            raise KinregError(
                f"These star-formation rates are of kind {own_kind!r}, but the offset was measured "
                f"for {self.other_conventions.sfr_kind!r}. Calibrate this catalogue itself, or "
                "leave log_sfr out of `columns`."
            )
        points = {name: self._zero_point(name) for name in names}
        sample = shift_zero_points(sample, points, sfr_kind=sfr_kind)
        return sample.noting(*(n for n in self._trend_notes(names) if n not in sample.notes))

    def _shiftable(self, name: str) -> str:
        if name not in self.table.index:
            raise KinregError(
                f"No offset was measured for {name!r}. {suggest(name, self.table.index)}"
            )
        if not _can_shift(name):
            raise KinregError(
                f"{name} is bounded and defines the classes, so an offset cannot mend it. Leave it "
                "out of `columns`, and give both catalogues the same corrections to λ."
            )
        return name

    def _zero_point(self, name: str) -> ZeroPoint:
        row = self.table.loc[name]
        earlier = self.other_conventions.zero_points.get(name)
        # An offset leaves a trend in place, so a typical galaxy is still off by this much.
        left = self._clear_trend(name) * row["spread"]
        return ZeroPoint(
            offset=row["offset"] + (earlier.offset if earlier else 0),
            error=np.hypot(row["error"], left),
            reference=self.reference,
            n=int(row["n"]),
        )

    def _clear_trend(self, name: str) -> float:
        """The size of the trend, less in quadrature what noise could give."""
        trend, error = self.table.loc[name, ["trend", "trend_error"]]
        return float(np.sqrt(np.fmax(trend**2 - (_TREND_NOISE_SD * error) ** 2, 0)))

    def _trend_notes(self, names: Sequence[str] | pd.Index) -> list[str]:
        return [
            f"The offset in {name} changes by {self.table.at[name, 'trend']:+.2g} for each unit of "
            "it. One offset cannot remove that, so it adds to the zero point's uncertainty."
            for name in names
            if _can_shift(name) and self._clear_trend(name) > _NOTABLE_TREND
        ]


def cross_calibrate(
    reference: Any,
    other: Any,
    *,
    columns: Sequence[str] | None = None,
    on: str | None = None,
    radius_arcsec: float = 2.0,
    min_matches: int = FEWEST_MATCHES,
) -> Calibration:
    """Measure how two catalogues differ on the galaxies that they share.

    The cosmology, IMF and kind of radius are converted first, so what is left is a difference of
    method. The estimates are Tukey's biweight, which ignores mismatched pairs.

    Parameters
    ----------
    reference, other
        Samples, tables or files.
    columns
        What to compare. By default every continuous measurement that both have.
    on
        "sky", or a column of identifiers. By default the sky if both have positions, else `id`.
    radius_arcsec
        On the sky, how far apart a galaxy's two positions may be.
    min_matches
        The fewest pairs on which to measure a column, 5 or more.

    Returns
    -------
    Calibration
        Its `table` holds the offsets, and its `apply` removes them.

    Examples
    --------
    >>> import kinreg
    >>> exact = kinreg.load_survey("simulated")
    >>> noisy = kinreg.load_survey("simulated", errors={"log_mass": 0.1}).table
    >>> noisy["log_mass"] -= 0.2
    >>> offsets = kinreg.cross_calibrate(exact, noisy, columns=["log_mass"])
    >>> print(offsets.table.loc["log_mass", "offset"].round(1))
    -0.2
    """
    if min_matches < 5:
        raise KinregError(f"min_matches must be 5 or more, not {min_matches}.")
    matching = Matching(on=on, radius_arcsec=radius_arcsec)
    first, given = as_sample(reference), as_sample(other)
    second = convert(given, first.conventions)
    ours, theirs, matched_by = _shared_galaxies(first, second, matching, min_matches)
    names = shared_columns(first.table, second.table) if columns is None else _listed(columns)
    values = {name: both_measured(ours, theirs, name) for name in names}
    if "log_re" in values and second.conventions.size != first.conventions.size:
        if columns:
            raise KinregError("log_re is of two kinds of radius. Converting takes an ellipticity.")
        del values["log_re"]
    scarce = {name: len(a) for name, (a, _) in values.items() if len(a) < min_matches}
    if len(scarce) == len(values) or (columns and scarce):
        counts = ", ".join(f"{n} have {name} in both" for name, n in scarce.items())
        raise TooFewMatches(
            f"Of the {len(ours):,} galaxies that the two catalogues share, "
            f"{counts or 'none has a measurement under the same name in both'}. An offset takes "
            f"{min_matches}. Map both catalogues' columns to the same names, or compare others."
        )
    values = {name: pair for name, pair in values.items() if name not in scarce}
    table = pd.DataFrame.from_dict({n: measure(*pair) for n, pair in values.items()}, "index")
    pairs = [
        pd.DataFrame({"column": name, "reference": a, "other": b})
        for name, (a, b) in values.items()
    ]
    is_distinct = first.name != second.name
    return Calibration(
        table=table.rename_axis("column"),
        pairs=pd.concat(pairs, ignore_index=True),
        matched=len(ours),
        matched_by=matched_by,
        reference=first.name if is_distinct else "the reference",
        other=second.name if is_distinct else "the other catalogue",
        conventions=first.conventions,
        other_conventions=second.conventions,
        simulated=first.simulated or second.simulated,
    )


def _shared_galaxies(
    first: Sample, second: Sample, matching: Matching, fewest: int
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    key = matching.key(first.table, second.table)
    if key is None:
        raise TooFewMatches(
            "The two catalogues have neither positions (ra and dec) nor an id in common, to match "
            "their galaxies by. Map them, or name a column that both have in `on`."
        )
    here, there = matching.pairs(first.table, second.table)
    ours, theirs = first.table.iloc[here], second.table.iloc[there]
    matched_by = f"position, within {matching.radius_arcsec:g} arcsec" if key == "sky" else key
    remedy = 'raise radius_arcsec, or set on = "id"' if key == "sky" else 'set on = "sky"'
    if len(ours) < fewest:
        raise TooFewMatches(
            f"Too few matches: the two catalogues share {len(ours)} galaxies by {matched_by}, and "
            f"an offset takes {fewest}. If they should share more, {remedy}."
        )
    if matching.only_share_numbers(ours, theirs):
        raise TooFewMatches(
            f"{len(ours):,} rows of the two catalogues match by {key}, but none of their "
            "measurements correlate: they are different galaxies that share a number. Name another "
            f"column in `on`, or {remedy}."
        )
    return ours, theirs, matched_by


def _listed(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _can_shift(name: str) -> bool:
    return name != "ellipticity" and not is_spin(name)
