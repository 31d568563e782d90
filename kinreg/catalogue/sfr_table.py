"""Star-formation rates that a user brings to an archive's galaxies."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic import Field, model_validator

from kinreg.catalogue.conventions import Imf, SfrKind
from kinreg.catalogue.conversion import convert, has
from kinreg.catalogue.declared import TableSource
from kinreg.catalogue.mapping import ColumnSpec, map_columns
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.errors import KinregError, suggest
from kinreg.options import Options
from kinreg.tables.columns import origin

# kinreg's own name, and GSWLC's.
_USUAL_COLUMNS = ("log_sfr", "logsfrsed")


class SfrTable(Options):
    """A table of star-formation rates. A bare path means `{path = ...}`."""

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
    own name for identifiers if the table has that, else `ra` and `dec`."""
    radius_arcsec: float = Field(default=2.0, gt=0, le=60)
    """On the sky, how far away a counterpart may be."""
    hdu: int | str | None = None
    """Which table to read from a FITS file or VOTable that has several."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        is_table = isinstance(value, str | os.PathLike | Sample) or hasattr(value, "columns")
        return {"path": value} if is_table else value

    def attach(self, sample: Sample, keys: Mapping[str, str], floor: float) -> Sample:
        """`sample` with these rates as its `log_sfr`, and non-detections at log sSFR = `floor`.

        `keys` maps the names that such a table may have for identifiers to the sample's columns.
        """
        rates = as_sample(self.path, hdu=self.hdu)
        column, (on, key) = self._column(rates.table), self._match(rates.table, keys)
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
            columns=[column.source],
        )
        work = map_columns(work, {"log_sfr": column}, sfr_floor=floor)
        work = convert(replace(work, table=work.table[["log_sfr"]]), sample.conventions)
        table = sample.table.drop(columns="quenched", errors="ignore")
        stated = f"{self.kind} rates for a {self.imf.title()} IMF and h = {self.h:g}"
        return replace(
            sample,
            table=table.assign(log_sfr=work.table["log_sfr"].to_numpy()),
            conventions=sample.conventions.model_copy(update={"sfr_kind": self.kind}),
            sources=(*sample.sources, *rates.sources),
        ).noting(*work.notes, f"Took log_sfr from {origin(rates.table)}, as {stated}.")

    def _column(self, table: pd.DataFrame) -> ColumnSpec:
        usual = next((name for name in _USUAL_COLUMNS if has(table, name)), None)
        if self.column is None and usual is None:
            raise KinregError(
                f"{origin(table)} has no column 'log_sfr'. Name its rates in sfr_table, as in "
                f'column = {{ from = "SFR", scale = "linear" }}. {suggest("sfr", table.columns)}'
            )
        return self.column or ColumnSpec.model_validate(usual)

    def _match(
        self, table: pd.DataFrame, keys: Mapping[str, str]
    ) -> tuple[str, str | tuple[str, str] | None]:
        key = self.key or next((name for name in keys if has(table, name)), None)
        if isinstance(key, str):
            return keys.get(key.lower(), "id"), key
        if key is None and not has(table, "ra", "dec"):
            raise KinregError(
                f"{origin(table)} has none of {', '.join(keys)}, nor ra and dec, to match "
                'its rates by. Name the column in sfr_table, as in key = "NAME".'
            )
        return "sky", key
