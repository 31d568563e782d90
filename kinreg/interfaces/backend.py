"""Backend: a Design in, coefficient draws out."""

from abc import abstractmethod
from typing import ClassVar

from kinreg.interfaces.plugin import Plugin
from kinreg.model.design import Design
from kinreg.model.posterior import Loo, Posterior


class Backend(Plugin):
    """An engine that fits one model. Only `fit` is required."""

    kind = "backend"
    bayesian: ClassVar[bool] = True
    """False if the draws only describe a point estimate's uncertainty; LOO is then refused."""
    families: ClassVar[tuple[str, ...]] = ("logistic",)
    """The likelihood families that `fit` handles."""
    thread_safe: ClassVar[bool] = False
    """True if fits can share a process and release the GIL; otherwise searches use processes."""

    @abstractmethod
    def fit(self, design: Design, seed: int) -> Posterior:
        """Draws of the coefficients, the same for the same seed. Raise KinregError on failure."""

    def loo(self, design: Design, seed: int) -> Loo | None:
        """A search's shortcut: leave-one-out densities without keeping any draws.

        With None, kinreg calls `fit` and smooths importance ratios over its draws.
        """
        return None
