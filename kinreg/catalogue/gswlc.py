"""The GALEX-SDSS-WISE Legacy Catalog of star-formation rates, whose text files have no header."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from kinreg.errors import KinregError
from kinreg.tables import read_table

FILE_NAME = "(hlsp_)?GSWLC[-_.].*"

_BOTH = (
    "objid glxid plate mjd fiber ra dec z chi2 mass mass_err log_sfr log_sfr_err a_fuv a_fuv_err "
    "a_b a_b_err a_v a_v_err flag_sed uv_survey"
)
_COLUMNS = {
    2: f"{_BOTH} flag_uv flag_midir flag_mgs".split(),
    1: f"{_BOTH} sfr_allwise flag_wise sfr_unwise flag_unwise flag_mgs".split(),
}
_PAPERS = {1: "Salim et al. 2016, ApJS, 227, 2", 2: "Salim et al. 2018, ApJ, 859, 11"}


def read(path: Path) -> tuple[pd.DataFrame, str]:
    """Either version, from its text file or a labelled copy, and the paper to cite for it."""
    try:
        table = read_table(path)
    except KinregError as unlabelled:
        for version, names in _COLUMNS.items():
            with suppress(KinregError):
                return read_table(path, names=names), _PAPERS[version]
        raise KinregError(
            f"{path} has neither the 24 columns of GSWLC-2 nor the 26 of GSWLC-1: {unlabelled}"
        ) from None
    is_first = re.search(r"(?i)[-_][amdx]?1[._]", path.name)
    return table, _PAPERS[1 if is_first else 2]
