"""Which corrections a sample's λ is still to get, and applying one."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Conventions
from kinreg.errors import KinregError
from kinreg.interfaces.correction import Correction
from kinreg.interfaces.needs import needed_columns
from kinreg.registry import Choice, create
from kinreg.tables import aligned


def effect(correction: Correction) -> str:
    return correction.effect or correction.name


def column_of(correction: Correction) -> str:
    return f"lambda_r_{effect(correction)}"


def in_order(choices: Choice[Correction] | Iterable[Choice[Correction]]) -> list[Correction]:
    """The corrections that `choices` name, as they are applied."""
    listed: Iterable[Any] = [choices] if isinstance(choices, str | dict | Correction) else choices
    by_effect: dict[str, Correction] = {}
    for choice in listed:
        correction = create(Correction, choice)
        if by_effect.setdefault(effect(correction), correction) != correction:
            raise KinregError(
                f"{by_effect[effect(correction)].name} and {correction.name} both correct λ for "
                f"{effect(correction)}. Choose one."
            )
    return sorted(by_effect.values(), key=lambda correction: (correction.order, correction.name))


def still_to_apply(asked: Sequence[Correction], held: Sequence[Correction]) -> list[Correction]:
    """Those of `asked` whose effect the catalogued λ is not free of already."""
    remaining = [one for one in asked if effect(one) not in map(effect, held)]
    if remaining and held and remaining[0].order < held[-1].order:
        raise KinregError(
            f"The {remaining[0].name} correction comes before the {held[-1].name} one, which this "
            f"λ holds already. Leave {remaining[0].name!r} out of corrections, or use the "
            "observed λ."
        )
    return remaining


def corrected(correction: Correction, table: pd.DataFrame, conventions: Conventions) -> np.ndarray:
    """The table's λ after one correction, blank where a column that it needs is."""
    answer = correction.correct(table.copy(deep=False), conventions)
    values = aligned(answer, table.index, f"What the {correction.name} correction returns")
    known = table[["lambda_r", *needed_columns(correction)]].notna().all(axis=1)
    spin = pd.to_numeric(values, "coerce").where(known).to_numpy(float, na_value=np.nan)
    # Rounding may carry a λ of 1 just past it.
    if (outside := (spin < 0) | (spin > 1 + 1e-9)).any():
        raise KinregError(
            f"The {correction.name} correction must return λ between 0 and 1, "
            f"not {spin[outside][0]:.3g}."
        )
    return np.minimum(spin, 1)
