"""The choices behind a catalogue's numbers, which decide whether a model carries over."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from kinreg.options import Options

Imf = Literal["chabrier", "kroupa", "salpeter"]
Size = Literal["circularised", "major"]
SfrKind = Literal["total", "halpha_re", "halpha_fov", "fibre"]

CLASS_COLUMNS = ("slow", "kinematic_class")
# The standard columns whose meaning each convention decides.
BEARING = {
    "h": ("log_mass", "log_sfr", "log_re", "log_sigma5"),
    "omega_m": ("log_mass", "log_sfr", "log_re", "log_sigma5"),
    "imf": ("log_mass", "log_sfr"),
    "size": ("log_re",),
    "quenched_log_ssfr": ("quenched",),
    "sfr_kind": ("log_sfr", "quenched"),
    "lambda_corrections": ("lambda_r",),
    "label": CLASS_COLUMNS,
}


class LabelDefinition(Options):
    """How galaxies got their classes. Fractions compare only under the same definition.

    Examples
    --------
    >>> print(LabelDefinition(boundary="cappellari2016", corrections=["seeing"]))
    cappellari2016 with seeing corrections
    """

    boundary: str
    """The boundary's name."""
    options: dict[str, object] = Field(default_factory=dict)
    """The settings of the boundary, and of any correction that has some."""
    corrections: tuple[str, ...] = ()
    """All corrections in the λ that was classified, in order, the catalogue's own included."""

    def __str__(self) -> str:
        settings = self.model_dump(mode="json")["options"]
        options = ", ".join(f"{key} = {value}" for key, value in sorted(settings.items()))
        corrections = " and ".join(self.corrections) or "no"
        return f"{self.boundary}{f' ({options})' if options else ''} with {corrections} corrections"


class ZeroPoint(Options):
    """A measured offset that was subtracted from a column, to put it on another's scale.

    Examples
    --------
    >>> ZeroPoint(offset=-0.2, error=0.01, reference="NSA").error
    0.01
    """

    offset: float
    """The column as it was, less the reference's values."""
    error: float = Field(ge=0)
    """The standard error of that offset, which is what stays uncertain."""
    reference: str = ""
    """The name of the catalogue whose scale it is."""
    n: int = Field(default=0, ge=0)
    """The number of galaxies that measured it."""


class Conventions(Options):
    """What a table's columns mean. The defaults are kinreg's standard.

    Examples
    --------
    >>> Conventions(h=1, imf="salpeter").size
    'circularised'
    """

    h: float = Field(default=0.7, gt=0, le=2)
    """Hubble constant over 100 km/s/Mpc behind masses, star-formation rates and sizes."""
    omega_m: float = Field(default=0.3, gt=0, le=1)
    """Matter density of the flat ΛCDM cosmology behind distances."""
    imf: Imf = "chabrier"
    """Initial mass function behind masses and star-formation rates."""
    size: Size = "circularised"
    """Which half-light radius `log_re` is."""
    sfr_kind: SfrKind | None = None
    """What `log_sfr` measures, if known. Only shared galaxies can convert one kind to another."""
    lambda_corrections: tuple[str, ...] = ()
    """Corrections that `lambda_r` already holds as catalogued, by name."""
    quenched_log_ssfr: float = -11.0
    """`quenched` is 1 below this log specific star-formation rate, per year."""
    label: LabelDefinition | None = None
    """How the galaxies were classified, if they were."""
    derived: dict[str, str] = Field(default_factory=dict)
    """The expression behind each derived column."""
    missing: dict[str, tuple[float | str, ...]] = Field(default_factory=dict)
    """For columns that are not standard, the values that were declared to mean "no value"."""
    real: tuple[str, ...] = ()
    """Columns whose values were all declared to be measurements, however unusual."""
    own_flags: tuple[str, ...] = ()
    """Which of `round` and `quenched` are the user's own, and do not follow other columns."""
    zero_points: dict[str, ZeroPoint] = Field(default_factory=dict)
    """The measured offset that was taken out of each cross-calibrated column."""


def in_words(conventions: Conventions, names: Collection[str], columns: Collection[str]) -> str:
    """Those of the named conventions that bear on any of `columns`, listed for a note."""
    phrases = {
        "h": f"h = {conventions.h:g}",
        "imf": f"a {conventions.imf.title()} IMF",
        "size": f"{conventions.size} radii",
        "quenched_log_ssfr": f"quenched below log sSFR {conventions.quenched_log_ssfr:g}",
    }
    bearing = (name for name in phrases if name in names and set(BEARING[name]) & set(columns))
    return ", ".join(phrases[name] for name in bearing)
