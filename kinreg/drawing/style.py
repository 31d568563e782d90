"""The look that the figures share: type, colours, markers and labels."""

import textwrap
from collections.abc import Sequence
from typing import Any

from kinreg import wording as say
from kinreg.catalogue import STANDARD

COLUMN, PAGE = 3.32, 6.97
"""Widths in inches of one column and of two, as in MNRAS. ApJ and A&A are a little wider."""

LEADING = 1.1
RC: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.6,
    "patch.linewidth": 0.6,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.2,
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}

# Okabe & Ito (2008), without the yellow that white paper hides. Markers and dashes repeat each
# distinction, for print in grey and for more series than there are colours.
BLUE, RED, ORANGE = "#0072B2", "#D55E00", "#E69F00"
COLOURS = BLUE, RED, "#009E73", "#CC79A7", ORANGE, "#56B4E9", "#000000"
INK, GREY, PALE, BAND = "#1A1A1A", "#707070", "#C4C4C4", "#E6E6E6"
_MOST_NAMED_BINS = 12
_MARKERS = "os^Dv<>PXph*"
_DASHES = "-", "--", "-.", ":"


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def marker(series: int) -> str:
    return _MARKERS[series % len(_MARKERS)]


def line(series: int) -> dict[str, Any]:
    return {"color": colour(series), "linestyle": _DASHES[series % len(_DASHES)]}


def class_series(name: str, classes: Sequence[str]) -> int:
    """A class has one colour in every figure, even where slow is shown without fast."""
    return 1 if tuple(classes) == ("slow",) else list(classes).index(name)


def text(name: object, width: int = 28) -> str:
    """A user's words, wrapped, and safe from being read as mathematics or as a hidden label."""
    lines = textwrap.wrap(str(name), width, max_lines=4, placeholder="…")
    literal = "\n".join(lines).replace("$", r"\$")
    return f" {literal}" if literal.startswith("_") else literal


def label(column: str, width: int = 28) -> str:
    """A column's symbol and unit."""
    return STANDARD[column].math_label if column in STANDARD else text(say.noun(column), width)


def symbol(column: str, width: int = 26) -> str:
    """A column's symbol alone."""
    if column not in STANDARD:
        return text(say.noun(column), width)
    bare, has_unit, _ = STANDARD[column].math_label.partition(r"\ [")
    return f"{bare}$" if has_unit else bare


def share(name: str, what: str = "fraction") -> str:
    """The label of a class's fraction or probability."""
    return f"slow-rotator {what}" if name == "slow" else text(f"{what} of {name}", 24)


def name_bins(ax: Any, bins: Sequence[object] | Any) -> None:
    """Label the places 0, 1, ... with these bins' names, or with as many as fit."""
    shown = slice(None, None, -(-len(bins) // _MOST_NAMED_BINS))
    names = [text(name, 14) for name in list(bins)[shown]]
    ax.set_xticks(range(len(bins))[shown], names, rotation=90 if sum(map(len, names)) > 22 else 0)
    ax.set_xlim(-0.6, len(bins) - 0.4)
