"""What `kinreg predict` is told about a table."""

from collections.abc import Iterable

from kinreg.catalogue import Declared
from kinreg.errors import KinregError
from kinreg.options import explained
from kinreg.study.layers import merge, parse_assignments


def declare(columns: Iterable[str], assignments: Iterable[str]) -> Declared:
    mapping = {}
    for pair in columns:
        name, _, source = pair.partition("=")
        if not (name and source):
            raise KinregError(f"--column takes NAME=YOURS, such as log_mass=MSTAR, not {pair!r}.")
        mapping[name.strip()] = source
    with explained("--column and --set"):
        return Declared(**merge({"columns": mapping}, parse_assignments(assignments)))
