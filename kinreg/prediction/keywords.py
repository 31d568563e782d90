"""The keywords that describe a table to a model, for editors and type checkers."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from kinreg.tables import Reading


class TableKeywords(Reading, total=False):
    """The fields of `kinreg.catalogue.Declared` and of Uncertainty, which say what each means."""

    columns: Mapping[str, Any] | None
    h: float | None
    imf: str | None
    size: str | None
    sfr_kind: str | None
    lambda_corrections: Sequence[str] | None
    errors: Mapping[str, float | str] | None
    upper_limits: Mapping[str, str] | None
    missing: Literal["drop", "model"]
    auxiliary: Sequence[str] | None
