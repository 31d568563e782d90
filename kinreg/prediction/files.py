"""Predictions for files of any length, a piece at a time."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import IO, Any

import pandas as pd

from kinreg.catalogue import Declared
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.options import Options, explained
from kinreg.parallel import map_in_order, on_cluster
from kinreg.prediction.piecewise import ahead, median_errors, merged_notes, without_stub
from kinreg.prediction.probability import beside_input, predict
from kinreg.prediction.target import Target
from kinreg.prediction.transfer import Transfer
from kinreg.regression.trained import Trained
from kinreg.regression.uncertainty import Uncertainty
from kinreg.tables import (
    Piece,
    Reading,
    TableOptions,
    find_column,
    is_mark,
    read_pieces,
    refuse_overwrite,
    unpacked_name,
    write_chunks,
    writes_text,
)

File = str | os.PathLike[str]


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
            f"no prediction, and {self.extrapolated:,} lie outside the training range.",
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
    **keywords: Any,
) -> Predicted:
    """Write every row of a file, in order and unchanged, with its predictions.

    Parameters
    ----------
    model : Model
    source : path
        Text and Parquet are read a piece at a time, so that they may be of any length.
    out : path or binary stream
        The extension names the format. A stream gets CSV.
    declared : Declared, optional
        The file's column mapping and conventions, and how to read it.
    accept : collection of str
        Mismatches that cannot be converted and are accepted, such as "sfr_kind".
    keep : sequence of str, optional
        The columns to carry along beside `id` and the conventions. By default all.
    protect : iterable of paths
        Other inputs that `out` may not be, such as the model's file.
    **keywords
        Those of `Model.predict`, such as `columns`, `sheet`, `errors` and `missing`.

    Returns
    -------
    Predicted
        Counts of the rows, and what was assumed.

    Examples
    --------
    >>> import io, kinreg, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kinreg.write_table(kinreg.load_survey("simulated", n=20), path := f"{folder}/in.csv")
    ...     predict_file(kinreg.load_model("sami-dr3"), path, io.BytesIO()).rows
    20
    """
    reading, declared, uncertainty = _options(declared, keywords)
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    if path:
        refuse_overwrite(path, [source, *protect, *filter(None, [reading.get("readme")])])
    records: list[dict[str, Any]] = []
    medians = {}
    if columns := {name: sd for name, sd in uncertainty.errors.items() if isinstance(sd, str)}:
        first_pass = without_stub(read_pieces(source, **reading))
        medians = median_errors((declared.apply(p.values).table for p in first_pass), columns)

    def checked(piece: Piece) -> tuple[Target, pd.DataFrame]:
        piece.values.attrs["median_errors"] = medians
        target = Target.of(model, piece.values, accept, **_stated(declared) | _stated(uncertainty))
        records.append(target.transfer(target.complete))
        return target, piece.carried

    def predicted(target: Target, given: pd.DataFrame) -> pd.DataFrame:
        predictions = predict(model, target)
        if target.identifier is not None:
            predictions["id"] = given[target.identifier].array
        if keep is not None:
            kept = [find_column(given, name) for name in keep]
            given = given[list(dict.fromkeys([*kept, *filter(is_mark, given)]))]
        return beside_input(given, predictions)

    pieces = read_pieces(source, carry="text" if writes_text(out) else "typed", **reading)
    # While one piece is predicted, the one before is written, and the next is read and checked.
    targets = ahead(map(checked, without_stub(pieces)))
    write_chunks(ahead(starmap(predicted, targets)), out)
    merged: dict[str, Any] = {
        **{name: sum(r[name] for r in records) for name in ("used", "missing", "extrapolated")},
        "survey": Path(source).name,
        "assumptions": merged_notes(note for record in records for note in record["assumptions"]),
        "simulated": any(record["simulated"] for record in records),
    }
    return Predicted(out=path, **records[0] | merged)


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
    """`predict_file` for several files. One that fails is reported when the others are done.

    Parameters
    ----------
    model : Model
    sources : sequence of paths
    out_dir : path
        It gets NAME.predicted.csv for each of them.
    client : optional
        A Dask client or a scheduler's address. Its workers must see the same files.
    suffix : str
        The outputs' extension, which names their format.
    protect, **options
        As for `predict_file`.

    Returns
    -------
    list of Predicted

    Examples
    --------
    >>> import kinreg, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kinreg.write_table(kinreg.load_survey("simulated", n=20), path := f"{folder}/a.csv")
    ...     predict_files(kinreg.load_model("sami-dr3"), [path], folder)[0].out.name
    'a.predicted.csv'
    """
    if isinstance(sources, str | os.PathLike):
        raise KinregError(f"sources is a list of files. For {sources} alone, use predict_file.")
    # Absolute, since a worker's own folder may be another.
    inputs = [Path(source).expanduser().absolute() for source in sources]
    folder = Path(out_dir).expanduser().absolute()
    names = [f"{Path(unpacked_name(path)).stem}.predicted{suffix}" for path in inputs]
    if options.get("readme"):
        options["readme"] = Path(options["readme"]).expanduser().absolute()
    if shared := [name for name, n in Counter(map(str.lower, names)).items() if n > 1]:
        raise KinregError(f"Several inputs would be written to {shared[0]}. Rename one of them.")
    protected = [*inputs, *protect]
    for name in names:
        if (folder / name).exists():
            refuse_overwrite(folder / name, protected)

    # A Fit would take its training galaxies to every worker.
    work = partial(_attempt, Trained(model.card, model.posterior, model.family), options)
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


def _options(
    declared: Declared | None, keywords: dict[str, Any]
) -> tuple[Reading, Declared, Uncertainty]:
    """How to read the file, and what is said of its rows. A mistake shows before any is read."""
    given = _stated(declared)
    given |= {name: value for name, value in keywords.items() if value is not None}
    reading, doubts = (
        {name: given.pop(name) for name in group.model_fields if name in given}
        for group in (TableOptions, Uncertainty)
    )
    with explained("the table's description"):
        return TableOptions(**reading).reading, Declared(**given), Uncertainty(**doubts)


def _stated(options: Options | None) -> dict[str, Any]:
    return {name: getattr(options, name) for name in options.model_fields_set} if options else {}
