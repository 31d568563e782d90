"""What a user says about a catalogue of their own."""

from typing import Any

from pydantic import Field, field_validator

from kinreg.catalogue.column_spec import ColumnSpec, Nondetections, checked_specs
from kinreg.catalogue.mapping import map_columns
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.standardising import SFR_FLOOR
from kinreg.catalogue.statement import Statement


class Declared(Statement):
    """A catalogue's column mapping and conventions. One that is not set stays undeclared.

    Examples
    --------
    >>> declared = Declared(columns={"log_mass": "logM"}, imf="salpeter")
    >>> declared.apply({"logM": [10.5]}).conventions.imf
    'salpeter'
    """

    columns: dict[str, ColumnSpec] = Field(default_factory=dict)
    """For each standard or new column, the catalogue's name for it and what it holds."""

    @field_validator("columns")
    @classmethod
    def _with_sources(cls, columns: dict[str, ColumnSpec]) -> dict[str, ColumnSpec]:
        return {n: s.model_copy(update={"source": s.source or n}) for n, s in columns.items()}

    def apply(
        self, data: Any, *, sfr_floor: float = SFR_FLOOR, nondetections: Nondetections = "floor"
    ) -> Sample:
        """A table in standard columns, under these conventions. Nothing is converted twice.

        Parameters
        ----------
        data : Sample, table or path
        sfr_floor : float
            The log specific rate that a linear star-formation rate of zero or less is given.
        nondetections : {"floor", "limit"}
            Whether such a rate stays at the floor or becomes an upper limit.

        Returns
        -------
        Sample
        """
        sample = as_sample(data, **self.reading)
        specs = {
            name: spec
            for name, spec in checked_specs(self.columns).items()
            if not (
                name in sample.remapped and spec.converts and spec.source.lower() == name.lower()
            )
        }
        stated = self._stated(sample, specs)
        return map_columns(stated, specs, sfr_floor=sfr_floor, nondetections=nondetections)
