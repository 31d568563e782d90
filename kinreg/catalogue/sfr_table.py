"""Star-formation rates that a user brings to an archive's galaxies."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from pydantic import Field, model_validator

from kinreg.catalogue import gswlc
from kinreg.catalogue.column_spec import ColumnSpec
from kinreg.catalogue.companions import error_column, limit_column, with_companions
from kinreg.catalogue.conventions import Imf, SfrKind
from kinreg.catalogue.conversion import convert
from kinreg.catalogue.mapping import map_columns
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.statement import TableSource
from kinreg.catalogue.values import has
from kinreg.errors import KinregError, suggest
from kinreg.tables import TableOptions, find_column, origin

# kinreg's own name, then those in copies of GSWLC.
_RATES = ("log_sfr", "logSFRSED", "logSFR_SED", "log_SFR_SED", "logSFR")
_POSITIONS = (("ra", "dec"), ("RA", "Decl"), ("RAdeg", "DEdeg"), ("RAJ2000", "DEJ2000"))


class SfrTable(TableOptions):
    """A table of star-formation rates. A bare path means `{path = ...}`."""

    GSWLC_FILE: ClassVar[str] = gswlc.FILE_NAME

    path: TableSource
    """The table's file. From Python, also a DataFrame or an astropy Table."""
    column: ColumnSpec | None = None
    """Its rates, such as {from = "SFR", scale = "linear"}. By default `log_sfr`."""
    kind: SfrKind = "total"
    """What the rates measure."""
    imf: Imf = "chabrier"
    """Initial mass function behind them."""
    h: float = Field(default=0.7, gt=0, le=2)
    """H0 over 100 km/s/Mpc behind them."""
    key: str | tuple[str, str] | None = None
    """Its column of the survey's identifiers, or its two coordinates. By default the survey's
    own name for identifiers if the table has that, else its position."""
    radius_arcsec: float = Field(default=2.0, gt=0, le=60)
    """On the sky, how far away a counterpart may be."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | SfrTable) else {"path": value}

    def attach(self, sample: Sample, keys: Mapping[str, str], **nondetections: Any) -> Sample:
        """A sample with these rates as its `log_sfr`, and their errors and limits.

        Parameters
        ----------
        sample
            The survey's galaxies.
        keys
            The names that such a table may have for identifiers, each with the sample's column.
        **nondetections
            What becomes of a rate of zero or less, as for `map_columns`.

        Returns
        -------
        Sample
            With every galaxy, and blanks where the table has no rate.
        """
        rates = self._read()
        column, (on, key) = self._column(rates.table), self._match(rates.table, keys)
        source = column.source
        related = (source, column.error, column.limit, f"e_{source}")
        named = [name for name in related if isinstance(name, str) and has(rates.table, name)]
        theirs = sample.conventions.model_copy(update={"h": self.h, "imf": self.imf})
        lent = sample.table.filter(dict.fromkeys([*keys.values(), "ra", "dec", "log_mass"]))
        if "log_mass" in lent:
            # Masses shift as a rate would, so that the floor is exact once converted back.
            unit_rate = Sample(pd.DataFrame({"log_sfr": [0.0]}), conventions=sample.conventions)
            lent["log_mass"] += convert(unit_rate, theirs).table["log_sfr"].item()
        work = Sample(lent, conventions=theirs).join(
            Sample(rates.table, conventions=theirs),
            on,
            key=key,
            radius_arcsec=self.radius_arcsec,
            columns=[str(c) for c in with_companions(rates.table, named)] or [source],
        )
        work = convert(map_columns(work, {"log_sfr": column}, **nondetections), sample.conventions)
        new = {str(c): work.table[c].array for c in with_companions(work.table, ["log_sfr"])}
        old = ["quenched", error_column("log_sfr"), limit_column("log_sfr")]
        stated = f"{self.kind} rates for a {self.imf.title()} IMF and h = {self.h:g}"
        return replace(
            sample,
            table=sample.table.drop(columns=old, errors="ignore").assign(**new),
            conventions=sample.conventions.model_copy(update={"sfr_kind": self.kind}),
            sources=(*sample.sources, *rates.sources),
            citations=(*sample.citations, *rates.citations),
        ).noting(*work.notes, f"Took log_sfr from {origin(rates.table)}, as {stated}.")

    def _read(self) -> Sample:
        is_gswlc = isinstance(self.path, Path) and re.match(gswlc.FILE_NAME, self.path.name, re.I)
        if self.reading or not is_gswlc:
            return as_sample(self.path, **self.reading)
        table, paper = gswlc.read(self.path)
        if position := _position(table):
            # A galaxy with two spectra has two rows.
            table = table.drop_duplicates([find_column(table, name) for name in position])
        return Sample(table, sources=(self.path.expanduser(),), citations=(paper,))

    def _column(self, table: pd.DataFrame) -> ColumnSpec:
        if self.column:
            return self.column
        if (rates := next((name for name in _RATES if has(table, name)), None)) is None:
            raise KinregError(
                f"{origin(table)} has no column 'log_sfr'. Name its rates in sfr_table, as in "
                f'column = {{ from = "SFR", scale = "linear" }}. {suggest("sfr", table.columns)}'
            )
        error = {"error": f"{rates}ERR"} if has(table, f"{rates}ERR") else {}
        return ColumnSpec.model_validate({"from": rates, "scale": "log"} | error)

    def _match(
        self, table: pd.DataFrame, keys: Mapping[str, str]
    ) -> tuple[str, str | tuple[str, str]]:
        key = self.key or next((name for name in keys if has(table, name)), _position(table))
        if key is None:
            raise KinregError(
                f"{origin(table)} has none of {', '.join(keys)}, nor ra and dec, to match "
                'its rates by. Name the column in sfr_table, as in key = "NAME".'
            )
        return keys.get(key.lower(), "id") if isinstance(key, str) else "sky", key


def _position(table: pd.DataFrame) -> tuple[str, str] | None:
    return next((names for names in _POSITIONS if has(table, *names)), None)
