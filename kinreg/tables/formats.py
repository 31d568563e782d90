"""Opening a file, naming its format, and choosing one of its tables."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from kinreg.errors import KinregError, suggest

BLOCK = 1 << 22
"""How many bytes or characters of a file are handled at a time."""

_BINARY = {
    "fits": rb"SIMPLE  =",
    "parquet": rb"PAR1",
    "feather": rb"ARROW1",
    "hdf5": rb"\x89HDF",
    "numpy": rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\x00]{1,200}\.npy",
    "workbook": rb"(?s)\xd0\xcf\x11\xe0|PK\x03\x04.*(Content_Types|xl/|opendocument)",
}
# The marks that these formats' standards give them.
_TEXT = {
    "ascii.ecsv": r"\A\W*# %ECSV",
    "votable": r"(?s)\A\s*<.*VOTABLE",
    "ascii.html": r"(?is)\A\s*<.*<th\b",
    "ascii.cds": r"(?im)^Byte-by-byte Description",
    "ascii.ipac": r"(?m)^\|.*\|\s*\n\|[ -]*(char|int|long|double|float|real|date|[cildfr])[ -]*\|"
    r"|\A(\\.*\n)*\|.*\| *\n [^|\n]+\n",
    "ascii.daophot": r"(?m)^#N .*\n#U ",
    "ascii.sextractor": r"\A(?=# +1 )(# +\d+ +[A-Z][A-Z\d_]+\b.*\n){2}(#.*\n)*+(?!\s*[A-Za-z])",
    "ascii.tdat": r"(?m)^<HEADER>",
    "ascii.mesa": r"\A\s*1 +2 +3 [ \d]*\n.*\n.*\n\s*\n +1 +2 ",
    "ascii.rdb": r"\A(\s*#.*\n|\s*\n)*+.*\t.*\n\d*[NSns](\t\d*[NSns])+\n",
    "latex": r"(?m)^[ \t]*([{\\].*)?\\begin\{(tabular|deluxetable|longtable)",
}
_FOREIGN = {
    "a zip archive. Unpack it": r"\APK\x03\x04",
    "packed by Unix compress. Unpack it with gunzip": r"\A\x1f(\x9d|\ufffd)",
    "a web page or XML, perhaps left by a failed download": r"(?im)\A\s*<([!?]|html|[^\n,;\t]*>$)",
    "JSON": r'\A\s*(\{\s*"|\[\s*\{)',
    "in a binary format that kinreg does not know": r"[\x01-\x08]|\A.?\x00",
}
_OTHER_NAMES = {
    **dict.fromkeys(("xlsx", "xls", "ods", "excel"), "workbook"),
    **dict.fromkeys(("aastex", "ascii.aastex", "ascii.latex", "tex"), "latex"),
    **dict.fromkeys(("npy", "npz"), "numpy"),
    "h5": "hdf5",
    "vot": "votable",
    "tab": "tsv",
    "txt": "text",
}
SEPARATORS = {"text": None, "csv": ",", "tsv": "\t", "whitespace": " "}
"""The formats of delimited text, with their separators where the name gives one."""


class File:
    """A table's file, compressed or not, which can be opened as often as is needed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self._encoding = Path(path).expanduser(), ""
        if not self.path.exists():
            near = suggest(self.path.name, (other.name for other in self.path.parent.glob("*")))
            raise KinregError(f"{self} does not exist.{f' {near}' if near.endswith('?') else ''}")
        if not self.path.is_file():
            raise KinregError(f"{self} is a folder or a pipe. Name the file that holds the table.")

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        # By its descriptor, so that the content decides: browsers unpack a .gz and keep its name.
        with self.path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as raw:
            yield xopen(raw, "rb", threads=0)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        self._encoding = self._encoding or self._find_encoding()
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, self._encoding)

    def lines(self) -> list[str]:
        with self.text() as stream:
            return stream.read().rstrip("\n").split("\n")

    def format(self, stated: str | None) -> str:
        """The format that was stated, else the one that the content shows."""
        if stated:
            return _known_format(stated)
        with self.binary() as stream:
            start = stream.read(1 << 16)
        if found := [form for form, mark in _BINARY.items() if re.match(mark, start)]:
            return found[0]
        with self.text() as text:
            head = "".join(text.readlines(1 << 18))
        if found := [form for form, mark in _TEXT.items() if re.search(mark, head)]:
            return found[0]
        if found := [what for what, mark in _FOREIGN.items() if re.search(mark, head)]:
            raise KinregError(
                f"{self} is {found[0]}. kinreg reads text tables, workbooks, FITS, VOTable, HDF5 "
                "and Parquet."
            )
        ruled = re.match(r".*\n *-+( +-+)+ *\n", head)
        return "ascii.fixed_width_two_line" if ruled and _needs_rule(self.lines()) else "text"

    def _find_encoding(self) -> str:
        """The encoding of the first block that is not ASCII: UTF-8, UTF-16 or Windows-1252."""
        with self.binary() as stream:
            blocks = iter(lambda: stream.read(BLOCK) + stream.readline(BLOCK), b"")
            if not (sample := next((block for block in blocks if not block.isascii()), b"")):
                return "utf-8"
        from bs4 import UnicodeDammit

        sample += b"\n" * (len(sample) % 2)  # A line of UTF-16 was cut within its last character.
        tried = ["utf-8", "windows-1252", "latin-1"]
        found = str(UnicodeDammit(sample, user_encodings=tried).original_encoding)
        # These codecs take off the byte-order mark.
        return "utf-8-sig" if found == "utf-8" else re.sub("[lb]e$", "", found)


def unpacked_name(path: str | os.PathLike[str]) -> str:
    """A file's name without the extension of its compression."""
    return re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", Path(path).name)


def choose(tables: Mapping[int, str], choice: int | str | None, source: object) -> int:
    """The number of the only table among `tables`, or of the one with that number or name."""
    if not tables:
        raise KinregError(f"{source} holds no table. Is it an image, or was it cut short?")
    wanted = str(choice).casefold().strip("/")
    names = {i: name.casefold() for i, name in tables.items() if isinstance(choice, str)}
    found = (
        [i for i, name in names.items() if name.strip("/") == wanted]
        or [i for i in tables if choice is None or str(i) == wanted]
        or [i for i, name in names.items() if name.endswith(f"/{wanted}")]
    )
    if len(found) != 1:
        problem = "holds several tables" if found else f"has no table {choice!r}"
        listed = ", ".join(f"{i} ({name})" if name else str(i) for i, name in tables.items())
        raise KinregError(f"{source} {problem}. Set hdu (or sheet) to one of: {listed}.")
    return found[0]


def _needs_rule(lines: list[str]) -> bool:
    """Whether all cells lie above and below the second line's dashes, some with spaces or empty."""
    cells = re.compile(lines[1].replace("-", ".") + " *")
    aligned = all(cells.fullmatch(line.ljust(len(lines[1]))) for line in lines)
    return aligned and len({len(line.split()) for line in lines if line.strip()}) > 1


def _known_format(stated: str) -> str:
    form = _OTHER_NAMES.get(stated.lower(), stated.lower())
    if form in (known := [*SEPARATORS, *_BINARY, "votable", "latex", "ascii"]):
        return form
    from astropy.io.ascii.core import FORMAT_CLASSES

    if (name := form.removeprefix("ascii.")) in FORMAT_CLASSES:
        return f"ascii.{name}"
    known += [f"ascii.{name}" for name in FORMAT_CLASSES if not name.startswith("fast")]
    raise KinregError(f"there is no format {stated!r}. {suggest(stated, known)}")
