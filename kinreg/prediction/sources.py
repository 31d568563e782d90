"""The measured columns behind flags."""

from collections.abc import Sequence

import pandas as pd

from kinreg.catalogue import Conventions, derive_flags
from kinreg.catalogue.conversion import FLAG_SOURCES


def source_columns(conventions: Conventions, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s for name in names for s in FLAG_SOURCES.get(name, (name,))))


def rederive(table: pd.DataFrame, conventions: Conventions, names: Sequence[str]) -> pd.DataFrame:
    stale = [n for n in names if n in FLAG_SOURCES and set(FLAG_SOURCES[n]) <= set(table)]
    return derive_flags(table.drop(columns=stale), conventions, needed=names)
