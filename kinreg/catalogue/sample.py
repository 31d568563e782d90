"""A table of galaxies, and what a user does with one: join, choose rows and derive columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from kinreg.catalogue.derivation import FLAG_SOURCES, follow, lineage, refresh, spelled
from kinreg.catalogue.expressions import columns_in, evaluate, is_truth
from kinreg.catalogue.galaxies import Galaxies
from kinreg.catalogue.gathering import gather
from kinreg.catalogue.joining import Join
from kinreg.catalogue.marks import MARK, unmarked
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.values import has, possible
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.options import explained
from kinreg.tables import Reading


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Galaxies, Readable):
    """Galaxies in standard columns, with their cuts and conventions.

    Parameters
    ----------
    table : pandas.DataFrame
        It gains the column `kinreg_conventions`, in which the rows carry what their columns mean.
    name : str
    conventions : Conventions
        By default those that the rows carry, or else kinreg's standard.
    corrections : tuple of str
        The corrections to λ that `classify` applies unless told otherwise.
    notes, citations : tuple of str
        What was converted, blanked or assumed, and what a paper should cite.
    sources : tuple of pathlib.Path
        The files that were read.
    simulated : bool

    Examples
    --------
    >>> Sample(pd.DataFrame({"log_mass": [9.2, 10.8]})).where("log_mass > 10")
    Sample 'table': 1 galaxies, 1 columns
      cut: log_mass > 10 (1 removed, 1 left)
    """

    def describe(self) -> list[str | pd.DataFrame]:
        galaxies = f"{len(self):,} {'simulated ' if self.simulated else ''}galaxies"
        cuts = (
            f"  cut: {cut.reason} ({len(cut.removed):,} removed, {cut.remaining:,} left)"
            for cut in self.history
        )
        heading = f"Sample {self.name!r}: {galaxies}, {unmarked(self.table).shape[1]} columns"
        return [heading, *cuts, *(f"  note: {note}" for note in self.notes)]

    def _repr_html_(self) -> str:
        rows = unmarked(self.table).to_html(max_rows=6, max_cols=20, border=0, na_rep="–")
        return f'{super()._repr_html_()}<div class="tex2jax_ignore mathjax_ignore">{rows}</div>'

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut, the number of rows it removed and the number left."""
        rows = [(cut.reason, len(cut.removed), cut.remaining) for cut in self.history]
        return pd.DataFrame(rows, columns=["cut", "removed", "remaining"])

    def where(self, condition: str) -> Self:
        """The galaxies that meet a condition, with the others recorded as a cut.

        Parameters
        ----------
        condition : str
            An expression as for `derive`, such as "cluster == 1 and log_mass > 10". A galaxy for
            which a blank leaves it undecided does not meet it.

        Returns
        -------
        Sample

        Examples
        --------
        >>> sample = Sample(pd.DataFrame({"host": ["A85", "field", None]}))
        >>> len(sample.where("host != 'field'"))
        1
        """
        sample = refresh(self, columns_in(condition))
        met = evaluate(condition, sample.table)
        if not is_truth(met):
            raise KinregError(
                f'where takes a condition, such as "log_mass > 10", but {condition!r} is a number.'
            )
        if undecided := np.isnan(met).sum():
            sample = sample.noting(
                f'Removed {undecided:,} galaxies that lack a value to decide "{condition}".'
            )
        return sample.keep(met == 1, condition)

    def derive(self, **expressions: str) -> Self:
        """The same galaxies with further columns, worked out from the others.

        The expressions stay with the rows and go into any model that is fitted to them, so a
        prediction needs only their sources.

        Parameters
        ----------
        **expressions : str
            For each new column, an expression of columns, numbers and quoted text, with
            + - * / ** // %, comparisons, `in [...]`, `and`, `or`, `not`, and the functions log10,
            log, exp, sqrt, abs, minimum, maximum and isnan. It may use those before it.

        Returns
        -------
        Sample
            A comparison gives 1 or 0. A value is blank where a source is, or it is not finite.

        Examples
        --------
        >>> sample = Sample(pd.DataFrame({"log_sfr": [-1.0], "log_mass": [10.5]}))
        >>> sample.derive(log_ssfr="log_sfr - log_mass").table["log_ssfr"].tolist()
        [-11.5]
        """
        sample = self
        for name, expression in expressions.items():
            sample = sample._derived(name.lower() if name.lower() in STANDARD else name, expression)
        return sample

    def join(
        self,
        other: Any,
        on: str = "id",
        *,
        key: str | tuple[str, str] | None = None,
        radius_arcsec: float = 2.0,
        columns: Sequence[str] | Mapping[str, Any] | None = None,
        **described: Any,
    ) -> Self:
        """The same galaxies with further columns from another table. No row is lost.

        Parameters
        ----------
        other : path, table or Sample
        on : str
            "id", another of this sample's columns, or "sky" for the nearest neighbour.
        key : str or pair of str, optional
            The other table's name for that column, or for its two coordinates.
        radius_arcsec : float
            On the sky, how far away the neighbour may be.
        columns : list or mapping, optional
            What to take, by name or as a column mapping. By default all.
        **described
            How to read it (`hdu`, `sheet`, `names`, `format`, `readme`), and its conventions if
            they are not this sample's (`h`, `imf`, `size`, `sfr_kind`, `lambda_corrections`).

        Returns
        -------
        Sample

        Examples
        --------
        >>> sample = Sample(pd.DataFrame({"id": ["a", "b"]}))
        >>> sample.join(pd.DataFrame({"id": ["b"], "halo": [13.5]})).table["halo"].tolist()
        [nan, 13.5]
        """
        settings = {"on": on, "key": key, "radius_arcsec": radius_arcsec, "columns": columns}
        with explained("join"):
            join = Join.model_validate({"path": other, **settings, **described})
        return join.apply(self)

    def _derived(self, name: str, expression: str) -> Self:
        own, sources = self.conventions, columns_in(expression)
        name = spelled(own, name)
        if own.derived.get(name) == expression and has(self.table, name):
            return refresh(self, [name])
        again = name in FLAG_SOURCES or (name in own.derived and name not in STANDARD)
        circular = name.lower() in [n.lower() for source in sources for n in lineage(own, source)]
        if circular or name == MARK or (has(self.table, name) and not again):
            raise KinregError(
                f"The sample has a column {name!r} already. Derive it under a new name."
            )
        sample = refresh(self, sources)
        values = evaluate(expression, sample.table)
        table = sample.to_frame()
        table[name] = possible(values, name, f"The expression {expression!r}")
        flags = (*own.own_flags, name) if name in FLAG_SOURCES else own.own_flags
        sample = replace(sample, table=table).stating(
            derived=own.derived | {name: expression}, own_flags=tuple(dict.fromkeys(flags))
        )
        return follow(sample, [name]).noting(f"Derived {name} as {expression}.")


def as_sample(data: Any, **reading: Unpack[Reading]) -> Sample:
    """Any table as a Sample, with its index and all its columns.

    Rows that carry different values of h, the IMF or the kind of size are converted to one.

    Parameters
    ----------
    data : Sample, table or path
    **reading
        For a file, the keywords of `read_table`.

    Returns
    -------
    Sample
        Under the conventions that the rows carry. Without any, they are undeclared.

    Examples
    --------
    >>> as_sample({"log_mass": [10.5]}).undeclared
    ('h', 'omega_m', 'imf', 'size')
    """
    return gather(Sample, data, **reading)
