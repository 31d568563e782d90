"""The backend's settings, and its two ways in."""

from functools import cache
from importlib import import_module
from types import ModuleType

from pydantic import Field

from kinreg import Backend, Design, Loo, Posterior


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
        if design.blocks:
            return _engine("hierarchical").fit(design, seed, self.draws)
        return _engine("draws").draw_posterior(design, seed, self.draws)

    def loo(self, design: Design, seed: int) -> Loo:
        if design.blocks:
            return _engine("hierarchical").loo(design, seed)
        return _engine("loo").leave_one_out(design, seed)


@cache
def _engine(name: str) -> ModuleType:
    """One of the package's modules, which wait to be imported because Numba is slow to."""
    return import_module(f"kinreg_native.{name}")
