"""Numbers, names and lists as a sentence needs them."""

import math
import re
from collections.abc import Iterable

from kinreg.catalogue import STANDARD, Sample

_SCORERS = {"elpd_loo": "leave-one-out ELPD", "kfold": "K-fold ELPD", "aic": "AIC", "bic": "BIC"}
_SURVEYS = {name.lower(): name for name in ("SAMI", "MaNGA", "SDSS", "ATLAS3D")}
_NOUNS = {"round": "roundness", "quenched": "being quenched"}


def noun(column: str) -> str:
    """A standard column in words. Any other column or term keeps its name."""
    return _NOUNS.get(column) or (STANDARD[column].label if column in STANDARD else column)


def named(column: str) -> str:
    """A column in words, and by the name that the tables use."""
    return column if noun(column) == column else f"{noun(column)} ({column})"


def model(predictors: Iterable[str]) -> str:
    return listed(map(noun, predictors)) or "the intercept alone"


def scorer(name: str) -> str:
    return _SCORERS.get(name, name)


def survey(sample: Sample) -> str:
    """A survey's name or, for a table of one's own, its file's."""
    is_own = sample.name == "table" and sample.sources
    return sample.sources[0].name if is_own else proper(sample.name)


def proper(survey: str) -> str:
    return _SURVEYS.get(survey, survey)


def members(kind: str) -> str:
    """The galaxies of one class."""
    return f"{kind} rotators" if kind in ("slow", "fast") else f"in class “{kind}”"


def listed(items: Iterable[str], most: int | None = None, joint: str = "and") -> str:
    """As in "a, b and c", or with `most` "a, b and 5 more"."""
    items = list(items)
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(n: int, thing: str) -> str:
    plural = re.sub("y$", "ie", thing) + "s"
    return f"{n:,.0f} {thing if n == 1 else plural}"


def signed(value: float, scale: float | None = None) -> str:
    """With its sign, to the second significant digit of `scale`, which is often its error."""
    size = abs(value if scale is None else scale)
    places = 1 - math.floor(math.log10(size)) if 0 < size < math.inf else 2
    if -4 < places < 6 or value == 0:
        text = f"{value:+,.{max(places, 0)}f}"
    else:
        text = f"{value:+.{max(places + math.floor(math.log10(abs(value))), 0)}e}"
    return text.replace("-", "−")


def with_error(value: float, error: float, sign: str = "") -> str:
    """A score and its standard error, if it has one."""
    places = 2 if abs(value) < 1 and not error >= 1 else 1
    text = f"{value:{sign},.{places}f}".replace("-", "−")
    return text + (f" ± {error:.{places}f}" if math.isfinite(error) else "")


def span(low: float, high: float) -> str:
    return " to ".join(signed(end, (high - low) / 4) for end in (low, high))


def estimate(mean: float, low: float, high: float, interval: str = "95% interval") -> str:
    return f"{signed(mean, (high - low) / 4)} ({interval} {span(low, high)})"


def percent(fraction: float) -> str:
    return f"{100 * fraction:{'.2g' if 0 < fraction < 0.01 else '.1f'}}%"
