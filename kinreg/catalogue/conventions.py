"""The choices behind a catalogue's numbers, which decide whether a model carries over."""

from typing import Literal

from pydantic import Field

from kinreg.options import Options

Correction = Literal["seeing", "edge_on"]
Imf = Literal["chabrier", "kroupa", "salpeter"]
Size = Literal["circularised", "major"]
SfrKind = Literal["total", "halpha_re", "halpha_fov", "fibre"]


class LabelDefinition(Options):
    """How galaxies got their classes. Fractions compare only under the same definition."""

    boundary: str
    """The boundary's name."""
    options: dict[str, object] = Field(default_factory=dict)
    """The boundary's settings."""
    corrections: tuple[Correction, ...] = ()
    """All corrections in the λ that was classified, the catalogue's own included."""


class Conventions(Options):
    """What a table's standard columns mean. The defaults are kinreg's standard."""

    h: float = Field(default=0.7, gt=0, le=2)
    """Hubble constant over 100 km/s/Mpc behind masses, star-formation rates and sizes."""
    omega_m: float = Field(default=0.3, gt=0, le=1)
    """Matter density of the flat ΛCDM cosmology behind distances."""
    imf: Imf = "chabrier"
    """Initial mass function behind masses and star-formation rates."""
    size: Size = "circularised"
    """Which half-light radius `log_re` is."""
    sfr_kind: SfrKind | None = None
    """What `log_sfr` measures, if known. One kind cannot be converted into another."""
    lambda_corrections: tuple[Correction, ...] = ()
    """Corrections that `lambda_r` already holds as catalogued."""
    quenched_log_ssfr: float = -11.0
    """`quenched` is 1 below this log specific star-formation rate, per year."""
    label: LabelDefinition | None = None
    """How the galaxies were classified, if they were."""
