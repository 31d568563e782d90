"""All of kinreg's use of ArviZ, through the packages that both of its major versions share."""

from __future__ import annotations

import warnings
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Posterior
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

    Parameters
    ----------
    draws
        (chains, draws, ...).

    Returns
    -------
    dict
        `r_hat`, `ess_bulk` and `ess_tail`, each with the shape of one draw.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(4, 1000, 2))
    >>> convergence(draws)["r_hat"].round(2)
    array([1., 1.])
    """
    stats = _import("arviz_stats.base").array_stats
    values = np.moveaxis(draws, (0, 1), (-2, -1))
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN
        return {
            "r_hat": stats.rhat(values),
            "ess_bulk": stats.ess(values, method="bulk"),
            "ess_tail": stats.ess(values, method="tail", prob=(0.05, 0.95)),
        }


def to_arviz(fit: Trained, design: Design | None = None, *, log_likelihood: bool = True) -> Any:
    """A model as ArviZ takes it.

    Parameters
    ----------
    fit
        A Bayesian model.
    design
        Its training galaxies, which give `y` and its log likelihood. A Fit brings its own, and a
        model loaded from disk has none.
    log_likelihood
        Whether to compute it: one value for each galaxy and draw, before any weights.

    Returns
    -------
    DataTree, or InferenceData where ArviZ 0 is installed
        The posterior has `beta`, along `term` and, for several linear predictors, `class`. Each
        other parameter is a variable under its own name.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> tree = to_arviz(kinreg.fit(table, predictors=["log_mass"]), log_likelihood=False)
    >>> tree["posterior"]["beta"].dims
    ('chain', 'draw', 'term')
    """
    posterior, design = fit.posterior, design or getattr(fit, "design", None)
    if posterior.estimate is not None:
        raise KinregError(
            "ArviZ needs a posterior, but this fit is a point estimate. Refit it with a Bayesian "
            "backend, such as native."
        )
    variables, dims = _variables(posterior)
    groups = {"posterior": variables}
    coords = {"term": list(fit.columns)}
    if posterior.draws.shape[2] == len(fit.classes) - 1:
        coords["class"] = list(fit.classes[1:])
    for term in fit.card.terms:
        if term.kind == "groups":
            coords |= {f"{name}_level": list(term.groups) for name in term.blocks}
    if posterior.sampler_statistics:
        groups["sample_stats"] = dict(posterior.sampler_statistics)
    if design is not None:
        groups["observed_data"] = {"y": design.y}
        if log_likelihood:
            groups["log_likelihood"] = {"y": _log_likelihood(design, posterior)}
    # Copies, so that nothing done to the result can reach the fit.
    for group in groups.keys() - {"log_likelihood"}:
        groups[group] = {name: np.array(values) for name, values in groups[group].items()}
    tree = _import("arviz_base").from_dict(
        groups,
        sample_dims=["chain", "draw"],
        coords=coords,
        dims=dims | {"y": ["galaxy"]},
    )
    legacy = import_legacy_arviz()
    return legacy.InferenceData.from_datatree(tree) if legacy else tree


def _variables(posterior: Posterior) -> tuple[dict[str, np.ndarray], dict[str, list[str]]]:
    """The draws and the names of their axes, without a lone linear predictor's or a scalar's."""
    variables, dims = {}, {}
    for name, values in {**posterior.parameters, "beta": posterior.draws}.items():
        names = ["class", "term" if name == "beta" else f"{name}_level"][4 - values.ndim :]
        lone = values.shape[2] == 1
        variables[name], dims[name] = (values[:, :, 0], names[1:]) if lone else (values, names)
    return {"beta": variables["beta"]} | variables, dims


def _log_likelihood(design: Design, posterior: Posterior) -> np.ndarray:
    """An array (chains, draws, galaxies)."""
    chains, length = posterior.draws.shape[:2]
    galaxies = len(design.y)
    if chains * length * galaxies > MAX_LOG_LIKELIHOODS:
        raise KinregError(
            f"The log likelihood of {galaxies:,} galaxies over {chains * length:,} draws is too "
            "large for ArviZ. Call kinreg.mcmc.to_arviz(fit, log_likelihood=False), and take LOO "
            "from fit.score()."
        )
    flat, parameters = posterior.flat, posterior.flat_parameters
    # ArviZ 1 raises on a galaxy whose likelihood is the same in all draws, as it is for one
    # classified beyond doubt. A ripple far below Monte Carlo error keeps its values distinct.
    ripple = _RIPPLE * np.random.default_rng(0).random(len(flat))
    values = np.empty((len(flat), galaxies))
    for start in range(0, galaxies, 256):
        rows = slice(start, start + 256)
        block = design.take(rows).log_likelihood(flat, parameters)
        block[np.ptp(block, axis=1) < 1e3 * _RIPPLE] -= ripple
        values[:, rows] = block.T
    return values.reshape(chains, length, galaxies)
