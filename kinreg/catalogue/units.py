"""Units as catalogues spell them."""

import re
import warnings
from dataclasses import dataclass

_LOGARITHM = re.compile(r"(?:dex|log10|log|lg)(?![a-z])[\s_]*(.*)|(\[.*\])", re.IGNORECASE)
# Astropy would take the h of "h-2 Msun" or "kpc/h" for hours.
_LITTLE_H = re.compile(r"(/\s*)?\bh(?![a-zA-Z_])(?:\^|\*\*)?[{(]?(-?\d)?(?:(?<=\d)[})])?")
_SOLAR_MASS = re.compile(
    r"m_?\{?\\?(?:sun|solar|sol|odot|⊙|☉)\}?|solar[ _]mass(?:es)?", re.IGNORECASE
)
_SPELLINGS = {"degrees": "deg", "arcsecs": "arcsec", "arcseconds": "arcsec", '"': "arcsec"}


@dataclass(frozen=True)
class Unit:
    """A unit such as "log(Msun/h2)", taken apart."""

    physical: str
    is_log: bool = False
    h_power: int = 0

    @classmethod
    def parse(cls, text: str) -> "Unit":
        text, power = text.strip(), 0
        if logarithm := _LOGARITHM.fullmatch(text):
            text = re.sub(r"^[(\[](.*)[)\]]$", r"\1", logarithm[1] or logarithm[2] or "")
        if (h := _LITTLE_H.search(text)) and h[0] != text:
            power = int(h[2] or 1) * (-1 if h[1] else 1)
            text = text.replace(h[0], " ").strip(" .*")
        text = _SOLAR_MASS.sub("solMass", text)
        return cls(_SPELLINGS.get(text.lower(), text), bool(logarithm), power)

    def differs_from(self, other: "Unit") -> bool:
        """Whether the same number would mean two things. An unknown spelling is no evidence."""
        kinds = {self.physical, other.physical}
        if self.h_power != other.h_power or kinds == {"arcsec", "kpc"}:
            return True
        return all(kinds) and self.factor(other.physical) not in (None, 1.0)

    def factor(self, to: str) -> float | None:
        """How many of `to` make one of this unit, or None if it is unknown or of another kind."""
        if self.physical == to:
            return 1.0
        if {self.physical, to} == {"arcsec", "kpc"}:  # The usual case, answered without astropy.
            return None
        from astropy import units

        for spelling in (self.physical, self.physical.lower()):
            for dialect in ("generic", "cds"):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        return float(units.Unit(spelling, format=dialect).to(to))
                except (ValueError, TypeError):
                    continue
        return None
