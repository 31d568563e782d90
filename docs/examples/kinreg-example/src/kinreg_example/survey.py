"""The catalogue of Spindle, an invented survey."""

from pathlib import Path

from kinreg import Sample, Survey
from kinreg.catalogue import Declared, measurements

COLUMNS = {
    "id": "NAME",
    "log_mass": {"from": "MSTAR", "scale": "linear"},
    "log_sfr": {"from": "SFR", "scale": "linear"},
    "ellipticity": {"from": "BA", "kind": "axis_ratio"},
    "lambda_r": "SPIN",
}


class Spindle(Survey):
    """The invented Spindle survey, with Salpeter masses and λ already corrected for seeing."""

    name = "spindle"

    path: Path
    """The survey's catalogue."""
    min_snr: float = 10.0
    """Keep galaxies whose spectra have at least this signal-to-noise ratio."""

    def read(self) -> Sample:
        catalogue = Declared(
            columns=COLUMNS, h=0.7, imf="salpeter", sfr_kind="total", lambda_corrections=("seeing",)
        )
        sample = catalogue.apply(self.path, sfr_floor=self.sfr_floor)
        snr = measurements(sample.table, "SNR")
        return sample.keep(snr >= self.min_snr, f"S/N of at least {self.min_snr:g}")
