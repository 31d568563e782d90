"""Checks for a Backend, on the form of what it returns and on how it behaves."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from kinreg.cores import limit_cores
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Posterior
from kinreg.testing import features
from kinreg.testing.problems import simulated_design
from kinreg.testing.requirement import require


def _designs(backend: Backend, galaxies: int = 600) -> list[Design]:
    return [simulated_design(family, galaxies) for family in features.declared_families(backend)]


def _small_designs(backend: Backend) -> list[Design]:
    return [design.with_columns([0, 1]) for design in _designs(backend, 80)]


def check_posterior_form(backend: Backend) -> None:
    """Draws are finite float64 of the right shape, for the intercept-only model too."""
    for small in _small_designs(backend):
        for design in (small, small.with_columns([0])):
            posterior = backend.fit(design, 1)
            require(isinstance(posterior, Posterior), "fit must return a kinreg.Posterior")
            draws = posterior.draws
            require(
                draws.shape[2:] == design.shape,
                f"draws must have the shape (chains, draws, *{design.shape}), not {draws.shape}",
            )
            require(
                draws.dtype == float and np.isfinite(draws).all(), "draws must be finite float64"
            )
            arrays = {"estimate": posterior.estimate, "standard_error": posterior.standard_error}
            for name, values in (arrays | dict(posterior.coefficient_diagnostics)).items():
                require(
                    values is None or values.shape == design.shape,
                    f"{name} must have the shape {design.shape}",
                )


def check_separation(backend: Backend) -> None:
    """A flag that one class never has gets a bounded coefficient, or NaN and a diagnostic."""
    for design in (each for each in _small_designs(backend) if each.classes):
        flag = (design.y > 0) | (np.arange(len(design.y)) % 2 == 0)
        posterior = backend.fit(replace(design, x=np.column_stack([design.x[:, 0], flag])), 1)
        require(np.isfinite(posterior.draws).all(), "draws must stay finite")
        if posterior.estimate is not None and np.isnan(posterior.estimate[0, 1]):
            named = str(posterior.diagnostics.get("separation"))
            require(design.columns[1] in named, 'diagnostics["separation"] must name the predictor')
        else:
            values = posterior.flat[:, 0, 1]
            require(
                0 < values.mean() < 15 and values.std() < 10,
                f"it reports {values.mean():.3g} ± {values.std():.3g} for a coefficient with no "
                "finite maximum-likelihood estimate",
            )


def check_repeatable(backend: Backend) -> None:
    """The seed alone decides the draws, whatever the number of cores."""
    for design in _small_designs(backend):
        first = backend.fit(design, 7).draws
        with limit_cores(1):
            second = backend.fit(design, 7).draws
        require(np.array_equal(first, second), "the same seed gave different draws")


def check_no_side_effects(backend: Backend) -> None:
    """Fitting changes neither the design nor NumPy's global random state."""
    for design in _small_designs(backend):
        digest, state = design.digest(), _global_random_state()
        backend.fit(design, 11)
        require(design.digest() == digest, "fit changed the design's arrays")
        require(_global_random_state() == state, "fit must use np.random.default_rng(seed)")


def _global_random_state() -> tuple[bytes, object]:
    _, key, position, *_ = np.random.get_state()  # noqa: NPY002
    return np.asarray(key).tobytes(), position


def check_thread_safety(backend: Backend) -> None:
    """A backend that declares `thread_safe` gives the same draws when fits overlap."""
    if backend.thread_safe:
        designs = [
            each for full in _designs(backend) for each in (full, full.with_columns([0]))
        ] * 2
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(backend.fit, designs, range(len(designs))))
        for seed, (design, posterior) in enumerate(zip(designs, together, strict=True)):
            alone = backend.fit(design, seed)
            require(np.array_equal(alone.draws, posterior.draws), "overlapping fits interfere")


def check_loo_shortcut(backend: Backend) -> None:
    """If `loo` is offered, it agrees with importance sampling from `fit`."""
    for design in _designs(backend):
        if (loo := backend.loo(design, 1)) is None:
            continue
        require(loo.pointwise.shape == design.y.shape, "pointwise must have one value a galaxy")
        posterior = backend.fit(design, 1)
        log_likelihood = design.log_likelihood(posterior.flat, posterior.flat_parameters)
        expected = -np.log(np.exp(-log_likelihood).mean(axis=1))
        difference = loo.pointwise - expected
        require(
            abs(difference.sum()) < 0.5 and np.abs(difference).max() < 0.1,
            f"loo differs from what the draws give, by {difference.sum():.2f} in all",
        )


CHECKS = (
    check_posterior_form,
    *features.CHECKS,
    check_separation,
    check_repeatable,
    check_no_side_effects,
    check_thread_safety,
    check_loo_shortcut,
)
