"""All of kinreg's use of ArviZ, through the packages that both of its major versions share."""

from __future__ import annotations

import warnings
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from kinreg.errors import KinregError

if TYPE_CHECKING:
    from kinreg.interfaces.design import Design
    from kinreg.regression.trained import Trained

MAX_LOG_LIKELIHOODS = 500_000_000
"""The most galaxies × draws that `to_arviz` will hold: 4 GB."""
_RIPPLE = 1e-10


def _import(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise KinregError(f'This needs ArviZ ({error}): pip install "kinreg[arviz]".') from error


@cache
def import_legacy_arviz() -> ModuleType | None:
    """ArviZ 0, if that is what is installed, imported silently and safely beside other workers."""
    if not (find_spec("arviz") and version("arviz").startswith("0.")):
        return None
    from filelock import FileLock
    from platformdirs import user_cache_path

    # Each day's first import replaces a date stamp, which fails if processes do it together.
    with FileLock(user_cache_path("arviz", "arviz") / "import.lock"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        return import_module("arviz")


def convergence(draws: np.ndarray) -> dict[str, np.ndarray]:
    """Rank-normalised R-hat and bulk and tail effective sample sizes (Vehtari et al. 2021).

    `draws` is (chains, draws, ...), and each result has the shape of one draw.
    """
    stats = _import("arviz_stats.base").array_stats
    values = np.moveaxis(draws, (0, 1), (-2, -1))
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN
        return {
            "r_hat": stats.rhat(values),
            "ess_bulk": stats.ess(values, method="bulk"),
            "ess_tail": stats.ess(values, method="tail", prob=(0.05, 0.95)),
        }


def to_arviz(fit: Trained, *, log_likelihood: bool = True) -> Any:
    """The fit as ArviZ takes it: a DataTree or, where ArviZ 0 is installed, an InferenceData.

    The posterior's one variable is `beta`, along `term` and, for several classes, `class`. The
    labels and their log likelihood are `y`; a model loaded from disk has neither.
    """
    posterior, design = fit.posterior, getattr(fit, "design", None)
    if posterior.estimate is not None:
        raise KinregError(
            "ArviZ needs a posterior, but this fit is a point estimate. Refit it with a Bayesian "
            "backend, such as native."
        )
    binary = len(fit.classes) == 2
    groups = {"posterior": {"beta": posterior.draws[:, :, 0] if binary else posterior.draws}}
    if posterior.sampler_statistics:
        groups["sample_stats"] = dict(posterior.sampler_statistics)
    if design is not None:
        groups["observed_data"] = {"y": design.y}
        if log_likelihood:
            groups["log_likelihood"] = {"y": _log_likelihood(design, posterior.draws)}
    # Copies, so that nothing done to the result can reach the fit.
    for group in groups.keys() - {"log_likelihood"}:
        groups[group] = {name: np.array(values) for name, values in groups[group].items()}
    tree = _import("arviz_base").from_dict(
        groups,
        sample_dims=["chain", "draw"],
        coords={"term": list(fit.columns), "class": list(fit.classes[1:])},
        dims={"beta": ["term"] if binary else ["class", "term"], "y": ["galaxy"]},
    )
    legacy = import_legacy_arviz()
    return legacy.InferenceData.from_datatree(tree) if legacy else tree


def _log_likelihood(design: Design, draws: np.ndarray) -> np.ndarray:
    """An array (chains, draws, galaxies)."""
    chains, length = draws.shape[:2]
    galaxies = len(design.y)
    if chains * length * galaxies > MAX_LOG_LIKELIHOODS:
        raise KinregError(
            f"The log likelihood of {galaxies:,} galaxies over {chains * length:,} draws is too "
            "large for ArviZ. Call kinreg.mcmc.to_arviz(fit, log_likelihood=False), and take LOO "
            "from fit.score()."
        )
    flat = draws.reshape(-1, *design.shape)
    # ArviZ 1 raises on a galaxy whose likelihood is the same in all draws, as it is for one
    # classified beyond doubt. A ripple far below Monte Carlo error keeps its values distinct.
    ripple = _RIPPLE * np.random.default_rng(0).random(len(flat))
    values = np.empty((len(flat), galaxies))
    for start in range(0, galaxies, 256):
        rows = slice(start, start + 256)
        block = design.take(rows).log_likelihood(flat)
        block[np.ptp(block, axis=1) < 1e3 * _RIPPLE] -= ripple
        values[:, rows] = block.T
    return values.reshape(chains, length, galaxies)
