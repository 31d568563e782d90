"""The column in which rows carry their meaning through a merge, a concat or a file.

Each of its categories is a record: a JSON object of the fields of Conventions, and those of a
Sample that belong to its rows. A field at its default is left out.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from kinreg.catalogue.conventions import BEARING, Conventions
from kinreg.catalogue.values import has
from kinreg.errors import KinregError
from kinreg.tables import MARK, is_mark, origin

UNNAMED = "table"
# What a table of unknown origin leaves open, and the same for a flag that it came with.
UNDECLARED = ("h", "omega_m", "imf", "size")
FOREIGN_FLAGS = {"round": "round", "quenched": "quenched_log_ssfr"}
# What cannot be converted, and so stays with each row when rows differ in it.
BY_ROW = (
    *("name", "simulated", "corrections", "converted_from", "remapped"),
    *("sfr_kind", "lambda_corrections", "label", "zero_points"),
)

Record = dict[str, Any]


class _Fields(Conventions):
    name: str = UNNAMED
    simulated: bool = False
    corrections: tuple[str | dict[str, Any], ...] = ()
    undeclared: tuple[str, ...] = ()
    converted_from: dict[str, float | str] | None = None
    remapped: tuple[str, ...] = ()


SAMPLE_FIELDS = tuple(name for name in _Fields.model_fields if name not in Conventions.model_fields)


def read_marks(table: pd.DataFrame) -> tuple[np.ndarray, list[Record]]:
    """The records that a table's rows carry, and each row's place among them.

    A table without the column may still have a record in its `attrs`. Rows with neither declare
    nothing.
    """
    # A merge of two marked tables leaves two columns, with suffixes.
    marks = [i for i, label in enumerate(table.columns) if is_mark(label)]
    codes = np.zeros(len(table), dtype=np.intp)
    if not (marks and len(table)):
        return codes, [_decode(table.attrs.get("kinreg", {}).get("mark"), table)]
    for place in marks:
        if not _is_uniform(column := table.iloc[:, place]):
            own, texts = pd.factorize(column)
            codes = pd.factorize(codes * (len(texts) + 1) + own + 1)[0]
    first = pd.Series(codes).drop_duplicates().index if codes.any() else [0]
    return codes, [_merged(table, table.iloc[row, marks].dropna().tolist()) for row in first]


def stamped(
    table: pd.DataFrame, codes: np.ndarray, records: Sequence[Record], whole: Record
) -> pd.DataFrame:
    """`table` with the records in its column of marks, unless they have nothing to say."""
    if all(map(_says_nothing, records)):
        table = unmarked(table)
    else:
        table = _with_marks(table, codes, [_encode(record) for record in records])
    # For a selection of columns, which leaves that one behind.
    mark = None if _says_nothing(whole) else _encode(whole)
    table.attrs["kinreg"] = {"mark": mark, "real": list(whole["real"])}
    return table


def unmarked(table: pd.DataFrame) -> pd.DataFrame:
    marks = [label for label in table.columns if is_mark(label)]
    return table.drop(columns=marks) if marks else table.copy(deep=False)


def summarise(records: Sequence[Record]) -> tuple[Record, tuple[str, ...]]:
    """One record for rows in the same units, and the fields in which those rows still differ."""
    whole = dict(records[0])
    if len(records) == 1:
        return whole, ()
    values = {key: _distinct([record[key] for record in records]) for key in whole}
    for key in ("sfr_kind", "label"):
        known = [value for value in values[key] if value is not None]
        whole[key] = known[0] if len(known) == 1 else None
    for key in ("corrections", "lambda_corrections", "undeclared"):
        whole[key] = [item for item in whole[key] if all(item in other for other in values[key])]
    for key in ("real", "own_flags", "remapped"):
        whole[key] = _distinct([item for items in values[key] for item in items])
    for key in ("derived", "missing", "zero_points"):
        whole[key] = {name: item for items in values[key] for name, item in items.items()}
    for derived in values["derived"]:
        if unlike := [name for name in derived if derived[name] != whole["derived"][name]]:
            raise KinregError(
                f"{unlike[0]} is {derived[unlike[0]]} in some rows and "
                f"{whole['derived'][unlike[0]]} in others. Derive it once, after pooling them."
            )
    foreign = [f for f in FOREIGN_FLAGS.values() if any(f in each for each in values["undeclared"])]
    whole["undeclared"] = _distinct([*whole["undeclared"], *foreign])
    whole["name"] = " + ".join(name for name in values["name"] if name != UNNAMED) or UNNAMED
    whole["simulated"] = any(values["simulated"])
    if len(values["converted_from"]) > 1:
        whole["converted_from"] = {}
    return whole, tuple(key for key in BY_ROW if len(values[key]) > 1)


def declared_values(records: Sequence[Record], key: str) -> list[Any]:
    """The different values that records state for a field."""
    stated = [record[key] for record in records if key not in record["undeclared"]]
    return _distinct([value for value in stated if value is not None])


def foreign_flags(table: pd.DataFrame) -> list[str]:
    """What is undeclared about the flags of a table that kinreg has not seen before."""
    labels = {str(label).strip().lower() for label in table.columns}
    return [open_ for flag, open_ in FOREIGN_FLAGS.items() if flag in labels]


def _with_marks(table: pd.DataFrame, codes: np.ndarray, texts: list[str]) -> pd.DataFrame:
    found = [i for i, label in enumerate(table.columns) if is_mark(label)]
    is_alone = len(found) == len(texts) == 1 and MARK in table
    if is_alone and _is_uniform(old := table[MARK]) and list(old.array.categories) == texts:
        return table.copy(deep=False)
    places, categories = pd.factorize(pd.Index(texts, "str"))
    marks = pd.Series(pd.Categorical.from_codes(places[codes], categories), table.index, name=MARK)
    rest, place = unmarked(table), (*found, table.shape[1])[0]
    # Unlike `insert`, this does not warn of a table that is held in many pieces.
    marked = pd.concat([rest.iloc[:, :place], marks, rest.iloc[:, place:]], axis=1)
    marked.attrs = rest.attrs
    return marked


def _is_uniform(column: pd.Series) -> bool:
    """Whether every row has the first category, as in a column that kinreg has just written."""
    return isinstance(column.array, pd.Categorical) and not column.array.codes.any()


def _merged(table: pd.DataFrame, texts: list[Any]) -> Record:
    """The record of rows whose columns came from several marked tables."""
    records = [_decode(text, table) for text in _distinct(texts) or [None]]
    for key, columns in BEARING.items():
        sides = records if key != "lambda_corrections" else [r for r in records if r[key]]
        values = declared_values(sides, key)
        if len(values) > 1 and (unclear := [name for name in columns if has(table, name)]):
            raise KinregError(
                f"{origin(table)} was merged from tables that differ in {key}, so it is unclear "
                f"what {unclear[0]} means. Use Sample.join, which converts one to the other, or "
                f"drop the column {MARK} of the table that {unclear[0]} did not come from."
            )
        for record in records:
            record[key] = values[0] if values else record[key]
    names = [record["name"] for record in records if record["name"] != UNNAMED]
    corrections: list[Any] = next(
        (record["corrections"] for record in records if record["corrections"]), []
    )
    return summarise(records)[0] | {"name": (*names, UNNAMED)[0], "corrections": corrections}


@cache
def _defaults() -> Record:
    return _Fields().model_dump(mode="json")


def _stated(record: Record) -> Record:
    return {key: record[key] for key, default in _defaults().items() if record[key] != default}


def _says_nothing(record: Record) -> bool:
    return set(_stated(record)) == {"undeclared"} and set(UNDECLARED) <= set(record["undeclared"])


def _encode(record: Record) -> str:
    return json.dumps(_stated(record), separators=(",", ":"))


def _decode(text: Any, table: pd.DataFrame) -> Record:
    if text is None or text == "":
        return _defaults() | {"undeclared": [*UNDECLARED, *foreign_flags(table)]}
    try:
        return _Fields.model_validate_json(text).model_dump(mode="json")
    except ValidationError:
        raise KinregError(
            f"column {MARK} of {origin(table)} holds {text!r:.60}, which is not what kinreg wrote "
            "there. Delete the column, and declare the table's conventions yourself."
        ) from None


def _distinct(values: Sequence[Any]) -> list[Any]:
    return [value for place, value in enumerate(values) if value not in values[:place]]
