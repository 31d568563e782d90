"""λ without the smearing of velocities by the seeing."""

from typing import ClassVar

import numpy as np
import pandas as pd

from kinreg import Conventions, Correction
from kinreg.catalogue import DEFAULT_SERSIC_N, has, kpc_per_arcsec, measurements

_FWHM_PER_SIGMA = 2.355
# Only keeps the logarithm finite: the correction hardly depends on ε.
_ROUNDEST = 0.01


class Harborne(Correction):
    """Corrects λ for seeing, in the form of Harborne et al. (2020)."""

    name = "seeing"
    citations: ClassVar[tuple[str, ...]] = ("Harborne et al. 2020, MNRAS, 497, 2018",)
    order = 10
    needs = ("ellipticity", "psf_fwhm", "log_re", "redshift")

    def correct(self, table: pd.DataFrame, conventions: Conventions) -> np.ndarray:
        ellipticity = table["ellipticity"].to_numpy()
        kpc = 10 ** table["log_re"].to_numpy()
        if conventions.size == "circularised":
            kpc = kpc / np.sqrt(1 - ellipticity)
        arcsec = kpc / kpc_per_arcsec(table["redshift"], conventions.h, conventions.omega_m)
        width = table["psf_fwhm"].to_numpy() / _FWHM_PER_SIGMA / arcsec
        index = np.nan_to_num(_sersic_indices(table), nan=DEFAULT_SERSIC_N)
        # Either fit can overshoot for fast discs.
        return np.minimum(table["lambda_r"].to_numpy() * self.gain(width, index, ellipticity), 1)

    def gain(self, width: np.ndarray, index: np.ndarray, ellipticity: np.ndarray) -> np.ndarray:
        """The true λ over the observed, for a PSF's σ of `width` semi-major axes."""
        with np.errstate(over="ignore"):
            blurring = 7.44 / (1 + np.exp(4.87 * width**1.68 + 3.03)) - 0.34
            shape = 0.011 * np.log10(np.maximum(ellipticity, _ROUNDEST)) - 0.278 * np.log10(index)
            return 10 ** -(blurring + width * (shape + 0.098))

    def assumptions(self, table: pd.DataFrame) -> list[str]:
        assumed = np.isnan(_sersic_indices(table)).sum()
        return [f"Sérsic n = {DEFAULT_SERSIC_N:g} for {assumed:,} galaxies"] if assumed else []


class Graham(Harborne):
    """Corrects λ for seeing by equation 5 of Graham et al. (2018), as MaNGA's DynPop does."""

    name = "seeing_graham"
    effect = "seeing"
    citations = ("Graham et al. 2018, MNRAS, 477, 4711",)

    def gain(self, width: np.ndarray, index: np.ndarray, ellipticity: np.ndarray) -> np.ndarray:
        gain = (1 + (width / 0.47) ** 1.76) ** 0.84 * (1 + 0.26 * (index - 2) * width)
        # Its authors leave a galaxy that is smaller than the PSF as it is.
        return np.where(width > 1, 1, gain)


def _sersic_indices(table: pd.DataFrame) -> np.ndarray:
    known = has(table, "sersic_n")
    return measurements(table, "sersic_n") if known else np.full(len(table), np.nan)
