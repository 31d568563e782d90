"""The text formats that astropy knows, VizieR ReadMes and LaTeX among them."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from astropy.io import ascii

from kinreg.errors import KinregError
from kinreg.tables.containers import as_frame
from kinreg.tables.formats import File, choose, unpacked_name
from kinreg.tables.pieces import Piece, Request, from_cells, from_frame, sliced
from kinreg.tables.text import read_rows

# Formats that declare their columns' types. In the others astropy would read 007 as 7.
_TYPED = ("ecsv", "cds", "mrt", "ipac", "rdb", "daophot", "tdat", "mesa", "qdp")
_DESCRIBED = r"(?im)^\s*Byte-by-byte Description of file: *(.+)"
_TABULAR = r"(?s)\\begin\{(tabular|deluxetable|longtable)(\*?)\}(.*?)\\end\{\1\2\}"
_BRACED = r"\{(?:[^{}]|" * 6 + r"[^{}]" + r")*+\}" * 6  # a group, with others six deep in it
_MARKUP = {
    r"\\(nodata|[lc]?dots)\b": "",
    r"\\pm": "±",
    r"\\(leq?|lesssim|la)\b": "<",
    r"\\(geq?|gtrsim|ga)\b": ">",
    r"_?\{?\\(odot|sun)\b\}?": "sun",
    r"\s*\\times\s*10\^\{?([-+]?\d+)\}?": r"e\1",
    rf"\\(tablenotemark|footnotemark|phantom){_BRACED}|\\ph[nsd]\b": "",
    r"\\multicolumn\{1\}\{[^{}]*\}|\\(colhead|math[a-z]{2}|text[a-z]{0,2}|rm|bf|it)\b": "",
    r"\\[,; ]|~": " ",
    r"\^\{(-?\d)\}": r"^\1",
    r"(?<!\\)[{}]": "",
    r"\\([_&%#])|\$|\\(?=log)": r"\1",
}


def read_ascii(file: File, form: str, request: Request) -> Iterator[Piece]:
    """A table in astropy's text format `form`, such as "ascii.ipac"."""
    lines, name = file.lines(), form.removeprefix("ascii").lstrip(".") or None
    options: dict[str, Any] = {"format": name, "guess": name is None}
    if name == "html":
        count = len(re.findall(r"(?i)<table\b", "".join(lines)))
        number = choose(dict.fromkeys(range(count), ""), request.choice, file)
        options["htmldict"] = {"table_id": number + 1, "parser": "html.parser"}
    if name in ("cds", "mrt"):
        _refuse_readme(lines, file)
    if name in _TYPED:
        table = ascii.read(lines, **options)
        return sliced(from_frame(as_frame(table), request), request.rows)
    if name == "sextractor" and all(line.startswith("#") for line in lines):
        raise KinregError(f"{file} has a header and no rows.")
    table = ascii.read(lines, fast_reader=False, converters={"*": str}, fill_values=[], **options)
    frame = from_frame(as_frame(table), request).carried
    columns = [
        pa.array(column.astype("str").fillna(""), pa.string()) for _, column in frame.items()
    ]
    block = pa.table(columns, names=list(frame))
    units = [frame.attrs["units"].get(label, "") for label in frame]
    return from_cells(lambda: [block], list(frame), units, None, request)


def read_with_readme(file: File, readme: Path, request: Request) -> Iterator[Piece]:
    """A VizieR data file, whose columns its ReadMe describes."""
    description = File(readme).lines()
    names = " ".join(re.findall(_DESCRIBED, "\n".join(description))).replace(",", " ").split()
    if not names:
        raise KinregError(f"{readme} is no VizieR ReadMe: it has no byte-by-byte description.")
    own = unpacked_name(file.path)
    if request.choice is not None or not any(fnmatch.fnmatch(own, name) for name in names):
        subject = f"{readme}, which does not name {own}," if request.choice is None else readme
        own = names[choose(dict(enumerate(names)), request.choice, subject)]
    reader = ascii.get_reader(ascii.Cds, readme=description)
    reader.data.table_name = own
    table = reader.read([line for line in file.lines() if line.strip()])
    return sliced(from_frame(as_frame(table), request), request.rows)


def _refuse_readme(lines: list[str], file: File) -> None:
    if lines[-1].startswith("(End)"):
        names = ", ".join(re.findall(_DESCRIBED, "\n".join(lines)))
        raise KinregError(
            f"{file} is a VizieR ReadMe, which describes {names} and holds no rows. Read that "
            "file, with readme= set to this one."
        )


def read_latex(file: File, request: Request) -> Iterator[Piece]:
    """A tabular or an AASTeX deluxetable. Astropy splits it once each row has a line."""
    text = re.sub(r"(?<!\\)%.*", "", "\n".join(file.lines()))
    bodies = [body for *_, body in re.findall(_TABULAR, text)]
    body = bodies[choose(dict.fromkeys(range(len(bodies)), ""), request.choice, file)]
    if deluxe := re.search(rf"(?s)\\tablehead\s*({_BRACED}).*?\\startdata(.*)\\enddata", body):
        body = rf"{deluxe[1][1:-1]} \\ {deluxe[2]}"
    body = re.sub(rf"^\s*(\[.*?\])?({_BRACED})+", "", body) if not deluxe else body
    rules = r"\\(hline|tableline|(top|mid|bottom)rule|end(first)?head|end(last)?foot)\b"
    body = re.sub(rf"{rules}|\\(noalign|cline|cutinhead|sidehead|caption|label){_BRACED}", "", body)
    lines = [rf"{' '.join(row.split())} \\" for row in re.split(r"\\\\(?:\[.*?\])?", body)]
    rows = ascii.get_reader(ascii.Latex).data.splitter(lines)
    return read_rows(
        ([_plain(cell) for cell in row] for row in rows), replace(request, choice=None)
    )


def _plain(cell: str) -> str:
    for markup, plain in _MARKUP.items():
        cell = re.sub(markup, plain, cell)
    return cell.strip()
