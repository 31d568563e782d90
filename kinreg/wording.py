"""Numbers, names and lists as a sentence needs them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from kinreg.catalogue import STANDARD, Sample

# Questions to which both a study and its analyses add sentences.
MARGIN, ADOPTED = "Is the win more than noise?", "Which model went on?"

SCORES = {"elpd_loo": "leave-one-out ELPD", "kfold": "K-fold ELPD", "aic": "AIC", "bic": "BIC"}
_SURVEYS = {name.lower(): name for name in ("SAMI", "MaNGA", "SDSS", "ATLAS3D", "xGASS")}
_NOUNS = {
    "round": "roundness",
    "quenched": "being quenched",
    "lambda_r_seeing": "seeing-corrected λR",
    "lambda_r_edge_on": "edge-on λR",
    "kinematic_class": "kinematic class",
}
_SMALLEST_PLAIN = 1e-6


def noun(name: str) -> str:
    """A standard column, or a term of such columns, in words. Any other keeps its name."""
    if name in _NOUNS or name in STANDARD:
        return _NOUNS.get(name) or STANDARD[name].label
    if own := re.fullmatch(r"(\w+) (\(.+\))", name):  # one class's coefficient
        return f"{noun(own[1])} {own[2]}"
    if level := re.fullmatch(r"(\w+)\[(.+)\]", name):
        return f"{noun(level[1])} = {proper(level[2])}"
    if group := re.fullmatch(r"\(1 ?\| ?(.+)\)", name):
        return f"an intercept for each {noun(group[1])}"
    if len(parts := re.split(r":(?![^(\[]*[)\]])", name)) > 1:
        return " × ".join(map(noun, parts))
    if call := re.fullmatch(r"(cr|bs|gp|C)\((.+?)(, ?\w+=.*)?\)(?:\[(?:T\.)?(.+)\])?", name):
        function, inputs, _, part = call.groups()
        words = listed(noun(column.strip(" `")) for column in inputs.split(","))
        if function == "C":
            return words if part is None else f"{words} = {part}"
        shape = "a smooth function of" if function == "gp" else "a spline in"
        return f"{shape} {words}" if part is None else f"part {part} of {shape} {words}"
    return name


def in_words(text: str) -> str:
    """`text`, with each standard column's name in words."""
    return re.sub(r"\b\w+_\w+\b", lambda word: quantity(word[0]), text)


def quantity(column: str) -> str:
    """A column in words, beside a value of it: "log stellar mass"."""
    return (
        f"log {noun(column)}" if column in STANDARD and column.startswith("log_") else noun(column)
    )


def model(predictors: Iterable[str]) -> str:
    return listed(map(noun, predictors)) or "the intercept alone"


def scorer(name: str) -> str:
    return SCORES.get(name, name)


def survey(sample: Sample) -> str:
    """A survey's name or, for a table of one's own, its file's."""
    is_own = sample.name == "table" and sample.sources
    return sample.sources[0].name if is_own else proper(sample.name)


def proper(survey: str) -> str:
    return re.sub(r"[a-z\d]+", lambda word: _SURVEYS.get(word[0], word[0]), survey)


def plugin(chosen: Any) -> str:
    """A plugin by its authors and year, if it is named after them: "Emsellem et al. 2011"."""
    for work in chosen.citations:
        authors = work.partition(",")[0]
        if re.search(r"\d{4}$", chosen.name) and authors.endswith(chosen.name[-4:]):
            return authors
    return chosen.name.replace("_", " ")


def corrections(names: Iterable[str]) -> str:
    return listed(name.replace("_", "-") for name in names) or "no"


def members(kind: str) -> str:
    """The galaxies of one class."""
    return f"{kind} rotators" if kind in ("slow", "fast") else f"in class “{kind}”"


def scale(family: Any, classes: Sequence[str], outcome: str) -> str:
    """What a model's coefficients change, such as "log odds of being slow"."""
    if not classes:
        return f"{family.scale} of {noun(outcome)}"
    if len(classes) == 2:
        return f"{family.scale} of being {classes[1]}"
    shared = family.linear_predictors(classes) == 1
    return f"{family.scale} {'of a later class' if shared else f'against {classes[0]}'}"


def cut(reason: str) -> str:
    """Why a cut's galaxies were lost, to follow their number."""
    if needed := re.fullmatch(r"has (\w+(?: and \w+)*)", reason):
        names = needed[1].split(" and ")
        lacking = ("a class" if n in ("slow", "kinematic_class") else noun(n) for n in names)
        return f"for want of {listed(lacking, joint='or')}"
    return f"by the cut “{in_words(reason)}”"


def losses(sample: Sample) -> str:
    """The galaxies lost to a sample's cuts, as a clause. Stars and repeats do not count."""
    lost = [(len(each.removed), each.reason) for each in sample.history if is_loss(each)]
    if not lost:
        return "no galaxy was lost to cuts"
    lost.sort(reverse=True)
    parts = [f"{n:,} {cut(reason)}" for n, reason in lost[:3]]
    if rest := sum(n for n, _ in lost[3:]):
        parts.append(f"{rest:,} by other cuts")
    return f"cuts removed {count(sum(n for n, _ in lost), 'galaxy')} ({listed(parts)})"


def is_loss(step: Any) -> bool:
    """Whether a cut removed any galaxy from the study."""
    return bool(len(step.removed)) and getattr(step, "lost", True)


def listed(items: Iterable[str], most: int | None = None, joint: str = "and") -> str:
    """As in "a, b and c", or with `most` "a, b and 5 more"."""
    items = list(items)
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(n: float, thing: str) -> str:
    plural = re.sub("(?<![aeiou])y$", "ie", thing) + "s"
    return f"{n:,.0f} {thing if n == 1 else plural}"


def galaxies(n: float, simulated: bool) -> str:
    return count(n, "simulated galaxy" if simulated else "galaxy")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def signed(value: float, scale: float | None = None) -> str:
    """With its sign, to the second significant digit of `scale`, which is often its error."""
    size = abs(value if scale is None else scale)
    places = 1 - math.floor(math.log10(size)) if 0 < size < math.inf else 2
    if -4 < places < 6 or value == 0:
        text = f"{value:+z,.{max(places, 0)}f}"
    else:
        text = f"{value:+.{max(places + math.floor(math.log10(abs(value))), 0)}e}"
    # A value that rounds to zero gets no sign, which would put an interval on one side of it.
    return (text if text.strip("+0.") else text[1:]).replace("-", "−")


def with_error(value: float, error: float, sign: str = "") -> str:
    """A score and its standard error, if it has one. Neither is rounded away to zero."""
    places = 2 if abs(value) < 1 and not error >= 1 else 1
    size = error if 0 < error < math.inf else abs(value)
    if _SMALLEST_PLAIN < size < 0.1:
        places = max(places, math.ceil(-math.log10(size)))
    if _SMALLEST_PLAIN < abs(value) < size < 0.1:
        places = max(places, math.ceil(-math.log10(abs(value))))
    text = f"{value:{sign}z,.{places}f}".replace("-", "−")
    if value and not float(f"{value:.{places}f}"):
        text = f"{value:{sign}.1g}".replace("-", "−")
    return text + (f" ± {error:.{places}f}" if math.isfinite(error) else "")


def span(low: float, high: float) -> str:
    return " to ".join(signed(end, (high - low) / 4) for end in (low, high))


def estimate(mean: float, low: float, high: float, interval: str = "95% interval") -> str:
    return f"{signed(mean, (high - low) / 4)} ({interval} {span(low, high)})"


def percent(fraction: float) -> str:
    return f"{100 * fraction:{'.2g' if 0 < fraction < 0.01 else '.1f'}}%"


def p_value(p: float, floor: float = 0.0) -> str:
    """As "p = 0.03". One at `floor`, the least that a simulation can give, is only a limit."""
    if p <= floor * (1 + 1e-9):
        return f"p ≤ {floor:.2g}"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def points(fraction: float) -> str:
    """A difference between fractions, in percentage points."""
    return percent(fraction).removesuffix("%")
