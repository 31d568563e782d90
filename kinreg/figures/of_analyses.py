"""The figures that are kept with their analyses."""

from kinreg.analyses.added.figure import added_value
from kinreg.analyses.bias.figure import attrition
from kinreg.analyses.breaks.figure import critical_mass
from kinreg.analyses.checking.figures import calibration, predictive_checks, validation
from kinreg.analyses.groups import group_effects
from kinreg.analyses.linearity import straight_line
from kinreg.analyses.machine_learning import classifiers
from kinreg.analyses.penalised import lasso_cv, lasso_path
from kinreg.analyses.variants.figure import robustness
from kinreg.analyses.winner.figure import inclusion
from kinreg.drawing.zero_points import zero_points

__all__ = [
    "added_value",
    "attrition",
    "calibration",
    "classifiers",
    "critical_mass",
    "group_effects",
    "inclusion",
    "lasso_cv",
    "lasso_path",
    "predictive_checks",
    "robustness",
    "straight_line",
    "validation",
    "zero_points",
]
