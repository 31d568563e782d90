"""Predictions for files of any length, a piece at a time."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd

from kinreg.catalogue import Declared
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.parallel import map_in_order, on_cluster
from kinreg.prediction.probability import beside_input, predict
from kinreg.prediction.target import Target, Transfer
from kinreg.regression.trained import Trained
from kinreg.tables import find_column, read_chunks, refuse_overwrite, write_chunks

File = str | os.PathLike[str]

# In a note, a number of rows follows its verb: "Blanked 12 values", "Set 3 rates".
_COUNT = re.compile(r"(?i)(\b(?:[a-z]+ed|[a-z]+ing|set) )(\d[\d,]*)(?= )")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predicted(Transfer, Readable):
    """What happened to one file. `survey` is its name."""

    out: Path | None
    """The file written, unless the output was a stream."""

    @property
    def rows(self) -> int:
        return self.used + self.missing

    def to_dict(self) -> dict[str, Any]:
        return self.provenance() | {"rows": self.rows}

    def describe(self) -> list[str | pd.DataFrame]:
        return [
            f"{self.survey}: {self.rows:,} rows, of which {self.missing:,} lack an input and have "
            f"no probability, and {self.extrapolated:,} lie outside the training range.",
            *self.assumptions,
        ]


def predict_file(
    model: Trained,
    source: File,
    out: File | IO[bytes],
    *,
    declared: Declared | None = None,
    accept: Collection[str] = (),
    keep: Sequence[str] | None = None,
    protect: Iterable[File] = (),
) -> Predicted:
    """Write every row of `source`, in order, with its predictions. A stream gets CSV.

    All the input's columns are carried along, or only `id` and those in `keep`. `out` may be
    neither `source` nor one of the other inputs in `protect`, such as the model's file.
    """
    declared = declared or Declared()
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    if path:
        refuse_overwrite(path, [source, *protect])
    pieces: list[dict[str, Any]] = []

    def predicted() -> Iterator[pd.DataFrame]:
        for chunk in read_chunks(source, hdu=declared.hdu):
            target = Target.of(model, chunk, accept, **dict(declared) | {"hdu": None})
            pieces.append(target.transfer(target.complete))
            given = target.given
            if keep is not None:
                given = given[list(dict.fromkeys(find_column(given, name) for name in keep))]
            yield beside_input(given, predict(model, target))

    write_chunks(predicted(), out)
    counts = ("used", "missing", "extrapolated")
    return Predicted(
        survey=Path(source).name,
        out=path,
        assumptions=_merged(note for piece in pieces for note in piece["assumptions"]),
        simulated=any(piece["simulated"] for piece in pieces),
        **{name: sum(piece[name] for piece in pieces) for name in counts},
    )


def predict_files(
    model: Trained,
    sources: Sequence[File],
    out_dir: File,
    client: Any = None,
    *,
    suffix: str = ".csv",
    protect: Iterable[File] = (),
    **options: Any,
) -> list[Predicted]:
    """`predict_file` for each of `sources`, into `out_dir` as NAME.predicted.csv.

    `client` is a Dask client or a scheduler's address; its workers must see the same files.
    A file that cannot be read does not stop the others, and is reported when they are done.
    """
    # Absolute, since a worker's own folder may be another.
    inputs = [Path(source).expanduser().absolute() for source in sources]
    folder = Path(out_dir).expanduser().absolute()
    names = [f"{Path(path.name.removesuffix('.gz')).stem}.predicted{suffix}" for path in inputs]
    if shared := [name for name, n in Counter(map(str.lower, names)).items() if n > 1]:
        raise KinregError(f"Several inputs would be written to {shared[0]}. Rename one of them.")
    protected = [*inputs, *protect]
    for name in names:
        if (folder / name).exists():
            refuse_overwrite(folder / name, protected)

    # A Fit would take its training galaxies to every worker.
    work = partial(_attempt, Trained(model.card, model.posterior), options)
    jobs = [(path, folder / name) for path, name in zip(inputs, names, strict=True)]
    with on_cluster(client):
        results = map_in_order(work, jobs, thread_safe=True)
    if failures := [result for result in results if isinstance(result, str)]:
        raise KinregError(
            f"{len(failures):,} of {len(jobs):,} files failed; any others are in {out_dir}.\n"
            + "\n".join(failures)
        )
    return [result for result in results if isinstance(result, Predicted)]


def _attempt(model: Trained, options: dict[str, Any], job: tuple[Path, Path]) -> Predicted | str:
    try:
        return predict_file(model, *job, **options)
    except KinregError as error:
        return f"{job[0].name}: {error}"


def _merged(notes: Iterable[str]) -> tuple[str, ...]:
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
