"""Working through a long file in pieces, without that showing in the result or its notes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np
import pandas as pd

from kinreg.catalogue import has, measurements
from kinreg.catalogue.values import numbers
from kinreg.cores import available_cores
from kinreg.tables import Piece, find_column

T = TypeVar("T")

# In a note, a number of rows follows a verb or "for": "Blanked 12 values", "gaps for 3 galaxies".
_COUNT = re.compile(r"(?i)(\b(?:[a-z]+ed|[a-z]+ing|set|for) )(\d[\d,]*)(?= )")


def without_stub(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """A short last piece joins the one before, since a few rows cannot show a column's scale."""
    held = next(pieces)
    for piece in pieces:
        if 4 * len(piece.values) < len(held.values):
            joined = Piece(*(pd.concat(pair) for pair in zip(held, piece, strict=True)))
            joined.values.attrs, joined.carried.attrs = held.values.attrs, held.carried.attrs
            held = joined
        else:
            yield held
            held = piece
    yield held


def median_errors(tables: Iterable[pd.DataFrame], columns: Mapping[str, str]) -> dict[str, float]:
    """The median of each column of errors over all the pieces, which stands in for a blank one."""
    known: dict[str, list[np.ndarray]] = {errors: [] for errors in columns.values()}
    for table in tables:
        for name, errors in columns.items():
            if has(table, name) and has(table, errors):  # or predicting will say what is wrong
                values = numbers(table, find_column(table, errors))
                known[errors].append(values[~np.isnan(values + measurements(table, name))])
    joined = {errors: np.concatenate([[], *parts]) for errors, parts in known.items()}
    return {errors: float(np.median(values)) for errors, values in joined.items() if values.size}


def ahead(items: Iterator[T]) -> Iterator[T]:
    """`items`, of which the next is made while this one is used, if there is a core for it."""
    if available_cores() == 1:
        yield from items
        return
    context = copy_context()  # which holds any limit on the cores

    def following() -> T | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(following)
        while (item := coming.result()) is not None:
            coming = pool.submit(following)
            yield item


def merged_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes on all the pieces, each once, with their counts of rows added up."""
    totals: dict[str, list[int]] = {}
    for note in notes:
        counts = [int(digits.replace(",", "")) for _, digits in _COUNT.findall(note)]
        form = _COUNT.sub(r"\1{:,}", note.replace("{", "{{").replace("}", "}}"))
        earlier = totals.get(form, [0] * len(counts))
        totals[form] = [a + b for a, b in zip(earlier, counts, strict=True)]
    merged = [form.format(*counts) for form, counts in totals.items()]
    # A piece that lost no rows gives the same note without its closing clause.
    return tuple(
        note for note in merged if not any(other.startswith(f"{note[:-1]},") for other in merged)
    )
