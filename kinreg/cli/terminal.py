"""Printing on a terminal that cannot show every character."""

import codecs
import io
import sys
import unicodedata

_SPELLED = {
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "×": "x",
    "−": "-",
    "–": "-",
    "—": "-",
    "…": "...",
    "λ": "lambda",
    "°": " deg",
    "≈": "~",
    "→": "->",
    "’": "'",
    "“": '"',
    "”": '"',
}


def spell_what_cannot_be_shown() -> None:
    """Make stdout and stderr write ± as +/-, and Σ as Sigma, where their encoding lacks them."""
    codecs.register_error("kinreg-spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="kinreg-spell")


def _spell(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    if unicodedata.category(character) == "Cs":  # a byte of a file's name, which stays as it was
        return character.encode(errors="surrogateescape"), error.start + 1
    name = unicodedata.name(character, "").split()
    greek = name[-1].capitalize() if "CAPITAL" in name else "".join(name[-1:]).lower()
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _SPELLED.get(character) or (greek if "GREEK" in name else plain or "?"), error.start + 1
