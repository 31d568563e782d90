"""Telling units from names in a table's heading."""

import re

_UNIT_WORDS = re.compile(
    r"(?:log|lg|dex)?(?:deg(?:rees?)?|rad|arcsec(?:onds?|s)?|arcmin|mas|mag|[kmg]?pc|[mg]?yrs?|km"
    r"|cm|s|m?jy|erg|[ml](?:sun|sol|solar)?|sol(?:mass|lum|ar)|sun|mass(?:es)?|h|d|hms|dms|units?"
    r"|unitless|dimensionless|none)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"(.+?)(?:\s*\[([^\[\]]+)\]|\s+\((.+)\))")


def is_unit(text: str) -> bool:
    """Whether a cell reads like "km/s", "[deg]" or "log(Msun)"."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\de[+-]?\d", "", text))
    if not words:
        return text.strip("[]()") in ("°", '"', "%")
    if len(words) == 1 and len(words[0]) == 1:  # M 31 and S0 are neither metres nor seconds.
        return False
    return all(_UNIT_WORDS.fullmatch(word) for word in words)


def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit in a heading such as "Re [kpc]". The unit may be empty."""
    parts = _WITH_UNIT.fullmatch(heading)
    if parts and is_unit(unit := parts[2] or parts[3]):
        return parts[1], unit
    return heading, ""
