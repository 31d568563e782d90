"""The choices behind a catalogue's numbers, which decide whether a model carries over."""

from typing import Literal

from kinreg.options import Options

Correction = Literal["seeing", "edge_on"]


class LabelDefinition(Options):
    """How galaxies got their classes. Fractions compare only under the same definition."""

    boundary: str
    """The boundary's name."""
    options: dict[str, object] = {}
    """The boundary's settings."""
    corrections: tuple[Correction, ...] = ()
    """All corrections in the λ that was classified, the catalogue's own included."""


class Conventions(Options):
    """What a table's standard columns mean. The defaults are kinreg's standard."""

    h: float = 0.7
    """Hubble constant over 100 km/s/Mpc behind masses, star-formation rates and sizes."""
    imf: Literal["chabrier", "kroupa", "salpeter"] = "chabrier"
    """Initial mass function behind masses and star-formation rates."""
    size: Literal["circularised", "major"] = "circularised"
    """Which half-light radius `log_re` is."""
    sfr_kind: Literal["total", "halpha_re", "halpha_fov", "fibre"] | None = None
    """What `log_sfr` measures, if known. One kind cannot be converted into another."""
    lambda_corrections: tuple[Correction, ...] = ()
    """Corrections that `lambda_r` already holds as catalogued."""
    quenched_log_ssfr: float = -11.0
    """`quenched` is 1 below this log specific star-formation rate, per year."""
    label: LabelDefinition | None = None
    """How the galaxies were classified, if they were."""
