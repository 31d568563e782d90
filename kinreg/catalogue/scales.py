"""What a mapped column holds when its mapping does not say: settled by evidence, or asked."""

import re

import numpy as np

from kinreg.catalogue.column_spec import Shape
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.units import Unit
from kinreg.errors import KinregError

# Not the log of catalog, analog or morphology.
_NAMED_LOG = re.compile(r"(?<!cata)(?<!ana)(?<!pho)(?<!smo)log|(?:^|[^a-z])lg")
# A natural logarithm, or a multiple such as 1e10, can have values that look like a log10.
_NAMED_OTHERWISE = re.compile(r"(?:^|[^a-z])ln|1e\d|10\^|e10")
_NAMED_ANGLE = re.compile(r"arcsec|arcmin|_arc$")
_NAMED_SHAPE: dict[Shape, re.Pattern[str]] = {
    "eccentricity": re.compile(r"ecc"),
    "ellipticity": re.compile(r"ell(?!ar)|eps|ε|1\s*-\s*b"),
    "axis_ratio": re.compile(
        r"(?:^|[^a-z])(?:b[_/]?a|b_?over_?a|q|(?:exp|dev)ab)(?![a-z])|ax.*rat"
    ),
}
# Linear values are never this negative, short of being a code, even with noise about zero.
_NEGATIVE = {"log_sfr": -0.3, "log_re": 0.0, "log_sigma5": 0.0}
_CODES = (0, -1, -9)
# Shares of a column: more than a few bad cells, and nearly all of it.
_SOME, _MOST = 0.02, 0.9
# No sample of axis ratios or eccentricities has many below this.
_NEARLY_ROUND = 0.1


def holds_log(name: str, label: str, unit: Unit | None, values: np.ndarray, subject: str) -> bool:
    """Whether column `label`, mapped to `name` with no `scale`, holds logarithms.

    `unit` is the one that it was given or declares, if that says anything.
    """
    if name == "metallicity":  # [Z/H] is a logarithm itself, whatever it is called.
        return False
    # Catalogues often give a column such as logMstar the unit of what it is the logarithm of.
    if _NAMED_LOG.search(label.lower()) or (unit and unit.is_log):
        return True
    # They declare "Msun" for log masses too, and no galaxy weighs less than twenty suns.
    in_suns = name == "log_mass" and unit and not unit.h_power and unit.factor("solMass") == 1
    if in_suns and np.sum(values < 20) > np.sum(values >= 20):
        unit = None
    if not name.startswith("log_"):
        return False
    known = _without_codes(values)
    looks_log = bool(known.size) and _looks_logarithmic(name, known)
    if unit and not (name == "log_sfr" and _are_log_rates(values)):
        return False
    if not known.size or (looks_log and not unit and not _NAMED_OTHERWISE.search(label.lower())):
        return True
    raise KinregError(
        f"{subject} runs from {known.min():.3g} to {known.max():.3g}, and nothing settles whether "
        f"that is {name} or what it is the log10 of. Say so in its mapping: {name} = {{ from = "
        f'"{label}", scale = "linear" }} or scale = "log", with a `unit` if that is not '
        f"{STANDARD[name].unit}."
    )


def refuse_log_rates(values: np.ndarray, subject: str) -> None:
    """For rates that are said to be linear, whose negative values would get the floor."""
    if _are_log_rates(values):
        raise KinregError(
            f"{subject} is mapped as linear, but so many of its values are well below zero that "
            'they look like logarithms. Set scale = "log", or real = true if they are linear.'
        )


def refuse_unstated_angle(label: str, subject: str) -> None:
    """For a radius without a unit, which would be taken to be in kpc."""
    if _NAMED_ANGLE.search(label.lower()):
        raise KinregError(
            f'{subject} is named as an angle, but has no unit. Add unit = "arcsec" to its '
            'mapping, or unit = "kpc".'
        )


def shape_kind(label: str, values: np.ndarray, subject: str) -> Shape:
    """What column `label`, mapped to `ellipticity` with no `kind`, holds."""
    known = values[(values > 0) & (values <= 1)]
    if label.lower() == "ellipticity" or not known.size:
        return "ellipticity"
    named = next((kind for kind, form in _NAMED_SHAPE.items() if form.search(label.lower())), None)
    if np.mean(known < _NEARLY_ROUND) >= _SOME and np.median(known) < 0.5:
        if named in (None, "ellipticity"):
            return "ellipticity"
    # Pipe3D's `ellip` is an eccentricity, and shows it by making most of its galaxies very flat.
    elif named and not (named == "ellipticity" and known.size >= 20 and np.median(known) > 0.55):
        return named
    raise KinregError(
        f"{subject} has a median of {np.median(known):.2f}, and its name and values do not settle "
        f'what it holds. Say so in its mapping: ellipticity = {{ from = "{label}", kind = '
        '"axis_ratio" } for b/a, "ellipticity" for 1 - b/a, or "eccentricity".'
    )


def _without_codes(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    # A column of nothing but a code can only be a short one of measurements.
    return known if np.isin(known, _CODES).all() else known[~np.isin(known, _CODES)]


def _are_log_rates(values: np.ndarray) -> bool:
    known = _without_codes(values)
    negative = np.unique(known[known < _NEGATIVE["log_sfr"]])
    many = len(negative) > max(1, len(np.unique(known)) / 4)
    return many and _looks_logarithmic("log_sfr", known)


def _looks_logarithmic(name: str, known: np.ndarray) -> bool:
    low, high = STANDARD[name].usual or STANDARD[name].possible
    if name == "log_mass":
        return bool(np.mean((known >= low) & (known <= high)) >= _MOST)
    if np.mean(known > high) >= _SOME:
        return False
    # Linear ages would reach past the usual logarithms. The other columns need negative values.
    return name not in _NEGATIVE or bool(np.mean(known < _NEGATIVE[name]) >= _SOME)
