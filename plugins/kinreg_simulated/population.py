"""Drawing galaxies: mass first, then everything else given mass.

A selection changes only the distribution of mass, so one model holds for all of them.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from kinreg.catalogue import identifiers

Selection = Literal["sami", "manga", "volume"]
Observable = Literal["log_mass", "log_sfr", "log_re", "log_sigma5", "log_age", "metallicity"]

SLOPES = {"log_mass": 3.0, "log_sfr": -0.9, "log_re": 1.2}
PIVOTS = {"log_mass": 10.45, "log_sfr": -0.6, "log_re": 0.45, "log_sigma5": 0.35}
LOG_ODDS_AT_PIVOTS = -3.3

_ROUND_SHARE_OF_FAST = 0.65
_MASSES = np.linspace(9.501, 11.7, 2201)

Columns = dict[str, np.ndarray]


def draw(
    n: int,
    selection: Selection,
    coefficients: Mapping[str, float],
    host_effects: pd.Series,
    rng: np.random.Generator,
) -> pd.DataFrame:
    columns = _masses(n, selection, rng)
    columns |= _properties(columns["log_mass"], rng)
    hosts = rng.spawn(1)[0].integers(len(host_effects), size=n)
    columns |= _kinematics(columns, coefficients, host_effects.to_numpy()[hosts], rng)
    sky = {
        "id": f"sim-{selection}-" + identifiers(pd.Series(np.arange(1, n + 1))),
        "ra": rng.uniform(0, 360, n),
        "dec": np.degrees(np.arcsin(rng.uniform(-1, 1, n))),
    }
    return pd.DataFrame(sky | columns).assign(host=host_effects.index[hosts])


def observe(
    table: pd.DataFrame, errors: Mapping[Observable, float], rng: np.random.Generator
) -> Columns:
    """Columns measured with Gaussian errors that vary by galaxy, those errors, and the truth."""
    columns: Columns = {}
    for name, typical in sorted(errors.items()):
        true = table[name].to_numpy()
        error = typical * rng.uniform(0.5, 1.5, len(table))
        columns |= {name: rng.normal(true, error), f"{name}_err": error, f"true_{name}": true}
    return columns


def _masses(n: int, selection: Selection, rng: np.random.Generator) -> Columns:
    ratio = 10 ** (_MASSES - 10.85)
    in_volume = ratio**-0.05 * np.exp(-ratio)  # A Schechter function, per dex.
    density = {
        "sami": np.exp(-0.5 * ((_MASSES - 10.42) / 0.47) ** 2),
        "manga": np.ones_like(_MASSES),
        "volume": in_volume,
    }[selection]
    cumulative = np.cumsum(density) - density[0]
    mass = np.interp(rng.uniform(0, cumulative[-1], n), cumulative, _MASSES)
    if selection != "manga":
        return {"log_mass": mass}
    return {"log_mass": mass, "weight": np.interp(mass, _MASSES, in_volume / in_volume.mean())}


def _properties(log_mass: np.ndarray, rng: np.random.Generator) -> Columns:
    n, mass = len(log_mass), log_mass - PIVOTS["log_mass"]
    density = 0.6 * mass + rng.normal(0, 0.8, n)
    passive = rng.logistic(size=n) < 2.2 * mass + 0.7 * density - 0.2
    log_ssfr = np.where(passive, -11.85, -10.3) - 0.35 * mass + rng.normal(0, 0.4, n)
    return {
        "log_sigma5": PIVOTS["log_sigma5"] + density,
        "log_re": 0.53 + 0.36 * mass - 0.15 * passive + rng.normal(0, 0.15, n),
        "log_sfr": log_mass + log_ssfr,
        "redshift": 0.049 * np.exp(0.4 * mass + rng.normal(0, 0.25, n)),
        "log_age": np.minimum(0.38 + 0.05 * mass + 0.35 * passive + rng.normal(0, 0.18, n), 1.13),
        "metallicity": -0.28 + 0.42 * mass + 0.2 * passive + rng.normal(0, 0.22, n),
        "psf_fwhm": 2.0 * np.exp(rng.normal(0, 0.15, n)),
    }


def _kinematics(
    columns: Columns,
    coefficients: Mapping[str, float],
    host_effect: np.ndarray,
    rng: np.random.Generator,
) -> Columns:
    """The class, then an ε and a λ on that class's side of the Cappellari (2016) boundary.

    Every slow rotator is round, and so is a fixed share of the fast ones. By Bayes' rule the model
    is then exactly logistic both among round galaxies and with `round` left out.
    """
    n = len(columns["log_mass"])
    terms = (slope * columns[name] for name, slope in coefficients.items() if name != "intercept")
    log_odds = sum(terms, coefficients["intercept"] + host_effect)
    slow = rng.logistic(size=n) < log_odds + np.log(_ROUND_SHARE_OF_FAST)
    is_round = slow | (rng.random(n) < _ROUND_SHARE_OF_FAST)
    ellipticity = np.where(
        is_round, 0.005 + 0.394 * rng.beta(1.6, 1.3, n), 0.401 + 0.47 * rng.beta(1.0, 2.0, n)
    )
    line = 0.08 + ellipticity / 4
    # Star-forming and flat galaxies spin faster.
    log_ssfr = columns["log_sfr"] - columns["log_mass"]
    spin = np.clip(0.2 + 0.45 * ellipticity + 0.11 * (log_ssfr + 11), 0.12, 0.8)
    above = line + 0.001 + (0.88 - line) * rng.beta(8 * spin, 8 * (1 - spin))
    below = (line - 0.001) * (0.2 + 0.8 * rng.beta(2.5, 1.5, n))
    return {
        "ellipticity": ellipticity,
        "lambda_r": np.where(slow, below, above),
        "true_p_slow": is_round * np.exp(-np.logaddexp(0, -log_odds)),
    }
