"""One table from several catalogues of the same cubes, in which no column mixes two methods."""

from collections.abc import Sequence
from dataclasses import replace

from kinreg import Conventions, Sample
from kinreg.catalogue import MARK, convert, with_companions

# The convention that comes with a column, since it cannot be converted.
_DESCRIBED_BY = {"log_sfr": "sfr_kind", "lambda_r": "lambda_corrections"}


def flag_column(catalogue: str) -> str:
    return f"flagged by {catalogue}"


def join_catalogues(parts: Sequence[tuple[str, Sample]], cubes: int) -> Sample:
    """The cubes of `parts[cubes]`, with each column and its errors from the first that has it."""
    parts = [(name, _prepared(name, part)) for name, part in parts]
    offers, taken = [], {"plateifu", MARK}
    for _, part in parts:
        beaten = {*taken, *with_companions(part.table, [c for c in part.table if c in taken])}
        offers.append([column for column in part.table if column not in beaten])
        taken |= set(offers[-1])

    sample = parts[cubes][1]
    kept = [column for column in sample.table if column in ("plateifu", *offers[cubes])]
    sample = replace(sample, table=sample.table[kept])
    for place, ((name, part), offer) in enumerate(zip(parts, offers, strict=True)):
        if place != cubes:
            sample = _extended(sample, part, name, offer)
    table = sample.table.reset_index(drop=True)
    if "id" not in table and (keys := list(table.filter(["plateifu", "mangaid"]))):
        table.insert(0, "id", table[keys[0]])
    return replace(sample, table=table)


def _prepared(name: str, part: Sample) -> Sample:
    part = convert(part, Conventions())
    table = part.table.rename(columns={"flagged": flag_column(name)})
    return replace(part, table=table, notes=tuple(f"{name}: {note}" for note in part.notes))


def _extended(sample: Sample, part: Sample, name: str, columns: list[str]) -> Sample:
    shown = [column for column in columns if column != flag_column(name)]
    if not shown and name != "drpall":
        return sample.noting(f"{name} is not used: it has no column that the others lack.")
    theirs = {
        key: getattr(part.conventions, key) for of, key in _DESCRIBED_BY.items() if of in columns
    }
    sample = replace(sample, conventions=sample.conventions.model_copy(update=theirs))
    sample = sample.noting(*part.notes).join(part, "plateifu", columns=columns)
    return sample.noting(f"Took {', '.join(shown) or 'only quality flags'} from {name}.")
