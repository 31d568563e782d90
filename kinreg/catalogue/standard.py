"""The standard columns: what each means, how to label it, and which values it can take."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class StandardColumn:
    """One of the columns that every survey delivers under the same name.

    Examples
    --------
    >>> STANDARD["log_re"].unit
    'kpc'
    """

    description: str
    label: str
    """A short name in plain text."""
    math_label: str
    """An axis label with units, in matplotlib's mathtext."""
    possible: tuple[float, float] = (-math.inf, math.inf)
    """The closed range outside which a value cannot be a galaxy's measurement."""
    unit: str = ""
    """The unit of the value or, if its name starts with `log_`, of what it is the log10 of."""
    is_flag: bool = False
    is_predictor: bool = False
    is_spin: bool = False
    """Whether it is λ, before or after a correction."""
    usual: tuple[float, float] | None = None
    """For a logarithm, the range that holds nearly all galaxies of a kinematic survey."""


def _spin(description: str, qualifier: str = "") -> StandardColumn:
    labels = f"λR{qualifier}", rf"$\lambda_{{R_e}}${qualifier}"
    return StandardColumn(description, *labels, (0, 1), is_spin=True)


STANDARD: dict[str, StandardColumn] = {
    "id": StandardColumn("Identifier, as text", "identifier", "identifier"),
    "ra": StandardColumn("Right ascension in degrees", "RA", "RA [deg]", (-180, 360), "deg"),
    "dec": StandardColumn("Declination in degrees", "Dec", "Dec [deg]", (-90, 90), "deg"),
    "ellipticity": StandardColumn("Ellipticity, 1 - b/a", "ellipticity", r"$\epsilon$", (0, 0.999)),
    "lambda_r": _spin("Spin parameter λR, as catalogued"),
    "lambda_r_seeing": _spin("λR corrected for seeing", " (seeing-corrected)"),
    "lambda_r_edge_on": _spin("λR as it would be seen edge-on", " (edge-on)"),
    "psf_fwhm": StandardColumn(
        "FWHM of the seeing in arcsec", "seeing", "PSF FWHM [arcsec]", (0, 30), "arcsec"
    ),
    "sersic_n": StandardColumn("Sérsic index", "Sérsic index", "Sérsic $n$", (0.01, 25)),
    "weight": StandardColumn("Weight that undoes the selection", "weight", "weight", (0, math.inf)),
    "log_mass": StandardColumn(
        "log10 of stellar mass in solar masses",
        "stellar mass",
        r"$\log_{10}\,M_\star\ [\mathrm{M}_\odot]$",
        (3, 14),
        "solMass",
        usual=(7, 12.7),
        is_predictor=True,
    ),
    "log_sigma5": StandardColumn(
        "log10 of the surface density to the fifth neighbour, per Mpc²",
        "local density",
        r"$\log_{10}\,\Sigma_5\ [\mathrm{Mpc}^{-2}]$",
        (-6, 6),
        "Mpc-2",
        usual=(-3, 3.5),
        is_predictor=True,
    ),
    "log_re": StandardColumn(
        "log10 of the half-light radius in kpc",
        "size",
        r"$\log_{10}\,R_e\ [\mathrm{kpc}]$",
        (-3, 2.7),
        "kpc",
        usual=(-1.5, 2),
        is_predictor=True,
    ),
    "log_sfr": StandardColumn(
        "log10 of the star-formation rate in solar masses a year",
        "star-formation rate",
        r"$\log_{10}\,\mathrm{SFR}\ [\mathrm{M}_\odot\,\mathrm{yr}^{-1}]$",
        (-8, 4.5),
        "solMass/yr",
        usual=(-6, 3),
        is_predictor=True,
    ),
    "redshift": StandardColumn(
        "Redshift", "redshift", "redshift $z$", (-0.01, 20), is_predictor=True
    ),
    "quenched": StandardColumn(
        "1 if the specific star-formation rate is below the threshold, else 0",
        "quenched",
        "quenched",
        (0, 1),
        is_flag=True,
        is_predictor=True,
    ),
    "round": StandardColumn(
        "1 if ellipticity is below 0.4, else 0",
        "round",
        r"round ($\epsilon < 0.4$)",
        (0, 1),
        is_flag=True,
        is_predictor=True,
    ),
    "log_age": StandardColumn(
        "log10 of stellar age in Gyr",
        "stellar age",
        r"$\log_{10}\,\mathrm{age}\ [\mathrm{Gyr}]$",
        (-3.5, 1.5),
        "Gyr",
        usual=(-2, 1.3),
        is_predictor=True,
    ),
    "metallicity": StandardColumn(
        "Stellar metallicity [Z/H]", "metallicity", "[Z/H]", (-4, 2), is_predictor=True
    ),
}
