"""Backend: a Design in, coefficient draws out."""

from abc import abstractmethod
from typing import ClassVar

from kinreg.interfaces.design import Design, Feature
from kinreg.interfaces.plugin import Plugin
from kinreg.interfaces.posterior import Loo, Posterior


class Backend(Plugin):
    """An engine that fits one model. Only `fit` is required."""

    kind = "backend"
    bayesian: ClassVar[bool] = True
    """False if the draws only describe a point estimate's uncertainty; LOO is then refused."""
    families: ClassVar[tuple[str, ...]] = ("logistic",)
    """The likelihood families that `fit` handles, or ("*",) for any."""
    features: ClassVar[tuple[Feature, ...]] = ()
    """What it handles beyond plain rows. A design with any other feature never reaches it."""
    thread_safe: ClassVar[bool] = False
    """True if fits can share a process and release the GIL; otherwise searches use processes."""

    def refusal(self, design: Design) -> str | None:
        """What in `design` this backend cannot fit, in words, if anything."""
        if not {"*", design.family.name} & set(self.families):
            return f"fits only {', '.join(self.families)} models, not {design.family.name}"
        lacking = [name.replace("_", " ") for name in design.features if name not in self.features]
        return f"does not handle {' or '.join(lacking)}" if lacking else None

    @abstractmethod
    def fit(self, design: Design, seed: int) -> Posterior:
        """Draws of the coefficients, the same for the same seed. Raise KinregError on failure."""

    def loo(self, design: Design, seed: int) -> Loo | None:
        """A search's shortcut: leave-one-out densities without keeping any draws.

        With None, kinreg calls `fit` and smooths importance ratios over its draws.
        """
        return None
