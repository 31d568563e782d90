"""The backend's settings, and its two ways in."""

from functools import cache
from importlib import import_module
from types import ModuleType

from pydantic import Field

from kinreg import Backend, Design, Loo, Posterior, single_blas_thread


class Native(Backend):
    """Importance sampling that checks itself, and turns to Hamiltonian Monte Carlo if it must."""

    name = "native"
    families = ("*",)
    features = ("groups", "smooths", "possible_rows", "weights", "probabilistic_labels")
    thread_safe = True
    citations = (
        "Vehtari, Gelman & Gabry 2017, Statistics and Computing, 27, 1413",
        "Vehtari, Simpson, Gelman, Yao & Gabry 2024, Journal of Machine Learning Research, 25, 72",
    )

    draws: int = Field(default=4000, ge=100, le=1_000_000, multiple_of=4)
    """Posterior draws in all, a multiple of 4. Fewer make a fit quicker and its summary rougher;
    leave-one-out scores do not depend on it."""

    def fit(self, design: Design, seed: int) -> Posterior:
        draw_posterior = _engine("hierarchical" if design.blocks else "draws").draw_posterior
        with single_blas_thread():  # whose threads would only compete with the engine's
            return draw_posterior(design, seed, self.draws)

    def loo(self, design: Design, seed: int) -> Loo:
        leave_one_out = _engine("hierarchical" if design.blocks else "loo").leave_one_out
        with single_blas_thread():
            return leave_one_out(design, seed)


@cache
def _engine(name: str) -> ModuleType:
    """One of the package's modules, which wait to be imported because Numba is slow to."""
    return import_module(f"kinreg_native.{name}")
