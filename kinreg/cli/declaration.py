"""What `kinreg predict` is told about a table."""

from collections.abc import Iterable, Mapping
from typing import Any

from kinreg.errors import KinregError
from kinreg.settings import merge, parse_assignments

_EXAMPLES = {
    "columns": "--column takes NAME=YOURS, such as log_mass=MSTAR",
    "errors": "--errors takes NAME=SD, such as log_mass=0.1 or log_mass=MSTAR_ERR",
    "upper_limits": "--upper-limits takes NAME=FLAG, such as log_sfr=IS_LIMIT",
}


def declare(
    pairs: Mapping[str, Iterable[str] | None], plain: Mapping[str, Any], assignments: Iterable[str]
) -> dict[str, Any]:
    """Keywords for `predict_file`, from the options that take NAME=VALUE, the others, and --set."""
    keywords = {name: value for name, value in plain.items() if value}
    for setting, given in pairs.items():
        for pair in given or ():
            name, _, value = pair.partition("=")
            if not (name and value):
                raise KinregError(f"{_EXAMPLES[setting]}, not {pair!r}.")
            entry = _number_or_name(value) if setting == "errors" else value
            keywords.setdefault(setting, {})[name.strip()] = entry
    return merge(keywords, parse_assignments(assignments))


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
