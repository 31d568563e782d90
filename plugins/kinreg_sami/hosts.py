"""Where each of SAMI's targets lives: in the GAMA fields, or around one of eight clusters."""

import pandas as pd

from kinreg.catalogue import identifiers, measurements
from kinreg_sami import tables

COLUMNS = ("cluster", "host", "member", "r_r200")

# The first five digits of a cluster galaxy's catid name its cluster (Owers et al. 2017).
_CLUSTERS = {
    "90085": "Abell 85",
    "90119": "Abell 119",
    "90168": "Abell 168",
    "90442": "EDCC 442",
    "90917": "APMCC 917",
    "92399": "Abell 2399",
    "93880": "Abell 3880",
    "94038": "Abell 4038",
}


def targets(gama: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """Both input catalogues as one, with those of `COLUMNS` that the tables can give."""
    shared = list(tables.COLUMNS["InputCatGAMADR3"])
    field = gama[shared].assign(cluster=0.0, host="field")
    prefix = identifiers(clusters["catid"]).str[:5]
    around = clusters[shared].assign(cluster=1.0, host=prefix.replace(_CLUSTERS))
    if "is_mem" in clusters:
        field["member"], around["member"] = 0.0, measurements(clusters, "is_mem")
    if "r_on_rtwo" in clusters:
        around["r_r200"] = measurements(clusters, "r_on_rtwo")
    return pd.concat([field, around])
