"""Choosing one cube where a galaxy was observed more than once."""

import numpy as np
import pandas as pd

from kinreg.catalogue import identifiers

_SAME_GALAXY = np.radians(2 / 3600)


def best_cubes(table: pd.DataFrame, failures: np.ndarray | int) -> np.ndarray:
    """True for each galaxy's cube with the fewest `failures`, then gaps, then the best seeing."""
    table = table.reset_index(drop=True)
    used = table.filter(["lambda_r", "ellipticity", "log_mass", "log_sfr", "log_re"])
    # The identifier settles ties, so that the order of the rows does not.
    ranks = table.filter(["psf_fwhm", "id"])
    ranks.insert(0, "gaps", used.isna().sum(axis=1))
    ranks.insert(0, "failures", failures)
    ranked = ranks.assign(galaxy=_galaxies(table)).sort_values(list(ranks))
    return ~ranked.duplicated("galaxy").sort_index().to_numpy()


def _galaxies(table: pd.DataFrame) -> np.ndarray:
    """A number for each cube, shared by those with one identifier or one position."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    links = [np.empty((0, 2), dtype=int)]
    for key in table.filter(["mangaid", "id"]):
        names = identifiers(table[key]).dropna()
        first = names.index.to_series().groupby(names).transform("first")
        links.append(np.column_stack([names.index, first]))
    if {"ra", "dec"} <= set(table):
        placed = table[["ra", "dec"]].dropna()
        ra, dec = np.radians(placed.to_numpy(dtype=float).T)
        directions = np.column_stack(
            [np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
        )
        pairs = KDTree(directions).query_pairs(_SAME_GALAXY, output_type="ndarray")
        links.append(placed.index.to_numpy()[pairs])
    ends = np.concatenate(links).astype(int).T
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(table), len(table)))
    return csgraph.connected_components(graph, directed=False)[1]
