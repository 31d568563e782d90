"""Telling names, units and prose apart in a table's heading."""

import re

from kinreg.tables.rows import Row, count_numbers

_UNIT_WORDS = re.compile(
    r"(?:log|lg|dex)?(?:deg(?:rees?)?|rad|arcsec(?:onds?|s)?|arcmin|mas|mag|[kmg]?pc|[mg]?yrs?|km"
    r"|cm|s|m?jy|erg|[ml](?:sun|sol|solar)?|sol(?:mass|lum|ar)|sun|mass(?:es)?|h|d|hms|dms|units?"
    r"|ang|unitless|dimensionless|none)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"(.+?)(?:\s*\[([^\[\]]+)\]|\s+\((.+)\))")
_PROSE = re.compile(r".*[:.,]|the|of|from|by|and|for|is|with|table", re.IGNORECASE)


def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit in a heading such as "Re [kpc]". The unit may be empty."""
    parts = _WITH_UNIT.fullmatch(heading)
    if parts and _is_unit(unit := parts[2] or parts[3]):
        return parts[1], unit
    return heading, ""


def holds_units(row: Row) -> bool:
    units = sum(_is_unit(cell) or bool(re.fullmatch(r"[(\[].*[)\]]", cell)) for cell in row.filled)
    dashes = set("".join(row.cells)) == {"-"}
    return dashes or (not count_numbers(row.filled) and 2 * units > len(row.filled))


def holds_names(row: Row) -> bool:
    """Whether a comment could be a header: it has no numbers, units or prose."""
    numbers = count_numbers(cell.strip("()[]") for cell in row.cells)
    prose = not re.search("[|\t]", row.text) and any(map(_PROSE.fullmatch, row.cells))
    prose |= bool(re.match(r"#\s*An? [a-z]{3}", row.text))
    return all(row.cells[1:]) and not (numbers or prose or holds_units(row))


def name_likeness(words: str) -> int:
    """1 for words that are surely names, -1 for those that read as a sentence, else 0."""
    if re.search(r"(?i)^id\b|\w_\w", words):
        return 1
    return -1 if re.fullmatch("[A-Z][a-z]+( [a-z]+)+", words) else 0


def _is_unit(text: str) -> bool:
    """Whether a cell reads like "km/s", "[deg]" or "log(Msun)"."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\de[+-]?\d", "", text))
    if not words:
        return text.strip("[]()") in ("°", '"', "%")
    if len(words) == 1 and len(words[0]) == 1:  # M 31 and S0 are neither metres nor seconds.
        return False
    return all(_UNIT_WORDS.fullmatch(word) for word in words)
