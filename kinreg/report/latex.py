"""Tables for a paper. They need only the packages booktabs and graphicx.

A long or wide table continues in further floats, since longtable fails in two-column journals.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from kinreg.catalogue import STANDARD
from kinreg.drawing.style import symbol
from kinreg.report.layout import Column, ShownTable

# Sizes in characters and lines of small type.
_ONE_COLUMN, _PAGE_WIDTH, _TEXT_WIDTH, _PAGE_LINES = 55, 135, 48, 40

_SYMBOLS = {
    **{character: f"\\{character}" for character in "%&#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # or the \\ before would read them
    **{character: f"${character}$" for character in "<>|"},
    "$": r"\ensuremath{\$}",  # the text sign needs a font that a small installation lacks
}
_SYMBOLS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SYMBOLS |= {
    '"': "''",
    "`": "{}`{}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "—": "---",
}
_SYMBOLS |= {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "∞": r"$\infty$", "√": r"$\surd$"}
_SYMBOLS |= {"≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "°": r"$^\circ$", "☉": r"$\odot$"}
_SYMBOLS |= {"⊙": r"$\odot$", "²": "$^2$", "³": "$^3$", "¹": "$^1$", "⁻": "$^-$"}
_SYMBOLS |= {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}"}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS |= {
    letter: f"$\\{name}$"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))


def escape(text: str) -> str:
    """`text` as ASCII that pdflatex prints. A character that it lacks becomes its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


@cache
def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if " " <= character <= "~":
        return character
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if base != character and not marks:
        return _character(base)
    return f"{{[}}U+{ord(character):04X}{{]}}"


def typeset(table: ShownTable) -> str:
    """The table as one float or several, labelled tab:NAME."""
    parts = [(group, rows) for group in _across(table.columns) for rows in _down(group, table.rows)]
    opening = f"\\caption{{{escape(table.caption)}}}\n\\label{{tab:{table.name}}}"
    reminder = "Continued. Simulated data." if table.simulated else "Continued."
    continued = f"\\addtocounter{{table}}{{-1}}\n\\caption{{{reminder}}}"
    floats = (
        _float(group, rows, continued if number else opening)
        for number, (group, rows) in enumerate(parts)
    )
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(floats)


def _length(column: Column) -> int:
    return max(map(len, [column.heading, *column.cells]))


def _width(columns: list[Column]) -> int:
    return sum(min(_length(column), _TEXT_WIDTH) + 2 for column in columns)


def _across(columns: list[Column]) -> Iterator[list[Column]]:
    """Groups of columns that fit a page. Each repeats the leading ones, which name the row."""
    text = next((i for i, column in enumerate(columns) if column.values is not None), 0)
    keys = columns[: min(max(text, 1), 3)]
    group = list(keys)
    for column in columns[len(keys) :]:
        if _width([*group, column]) > _PAGE_WIDTH and len(group) > len(keys):
            yield group
            group = list(keys)
        group.append(column)
    yield group


def _down(columns: list[Column], rows: int) -> Iterator[range]:
    start = lines = 0
    for row in range(rows):
        height = max((math.ceil(len(c.cells[row]) / _TEXT_WIDTH) for c in columns), default=1)
        if lines and lines + height > _PAGE_LINES:
            yield range(start, row)
            start, lines = row, 0
        lines += height
    yield range(start, rows)


def _float(columns: list[Column], rows: range, caption: str) -> str:
    kind = "table*" if _width(columns) > _ONE_COLUMN else "table"
    return "\n".join(
        [
            f"\\begin{{{kind}}}",
            "\\centering",
            caption,
            "\\smallskip\\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            f"\\begin{{tabular}}{{{''.join(map(_alignment, columns))}}}",
            "\\toprule",
            " & ".join(escape(column.heading) for column in columns) + r" \\",
            "\\midrule",
            *(" & ".join(_cell(column, row) for column in columns) + r" \\" for row in rows),
            "\\bottomrule",
            "\\end{tabular}}",
            f"\\end{{{kind}}}\n",
        ]
    )


def _alignment(column: Column) -> str:
    return "l" if column.values is None else "r"


def _cell(column: Column, row: int) -> str:
    text = column.cells[row]
    if column.values is not None and (power := re.fullmatch(r"(.+)e([-+]\d+)", text)):
        return rf"${power[1].replace('−', '-')}\times10^{{{int(power[2])}}}$"
    typed = " + ".join(map(_term, text.split(" + "))) if column.names_terms else escape(text)
    if len(text) > _TEXT_WIDTH:
        return rf"\parbox[t]{{{_TEXT_WIDTH / 2:g}em}}{{\raggedright {typed}\strut}}"
    return typed


def _term(name: str) -> str:
    """A standard predictor has the symbol that it has in the figures."""
    is_standard = name in STANDARD and STANDARD[name].is_predictor
    return f"{{{symbol(name)}}}" if is_standard else escape(name)
