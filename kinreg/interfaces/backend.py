"""Backend: a Design in, coefficient draws out."""

from abc import abstractmethod
from typing import ClassVar

from kinreg.interfaces.design import Design, Feature
from kinreg.interfaces.family import Family
from kinreg.interfaces.plugin import Plugin
from kinreg.interfaces.posterior import Loo, Posterior

_LIKELIHOOD = ("log_probabilities", "log_likelihood", "linear_predictors", "parameters")
"""The methods that make a family the model that it is."""


class Backend(Plugin):
    """An engine that fits one model. Only `fit` is required.

    Examples
    --------
    >>> import numpy as np
    >>> import kinreg
    >>> class Laplace(kinreg.Backend):
    ...     name = "laplace"
    ...
    ...     def fit(self, design, seed):
    ...         mode = kinreg.numerics.find_mode(design)
    ...         mean, covariance = mode.coefficients[0], np.linalg.inv(mode.curvature)
    ...         draws = np.random.default_rng(seed).multivariate_normal(mean, covariance, 1000)
    ...         return kinreg.Posterior(draws.reshape(1, -1, *design.shape))
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> kinreg.fit(table, predictors=["log_mass"], backend=Laplace()).posterior.draws.shape
    (1, 1000, 1, 2)
    """

    kind = "backend"
    bayesian: ClassVar[bool] = True
    """False if the draws only describe a point estimate's uncertainty; LOO is then refused."""
    families: ClassVar[tuple[str, ...]] = ("logistic",)
    """The likelihood families that `fit` handles, or ("*",) for any."""
    family_packages: ClassVar[tuple[str, ...]] = ()
    """If it writes those likelihoods itself, the packages whose families it means. A namesake from
    any other is then refused."""
    features: ClassVar[tuple[Feature, ...]] = ()
    """What it handles beyond plain rows. A design with any other feature never reaches it."""
    thread_safe: ClassVar[bool] = False
    """True if fits can share a process and release the GIL; otherwise searches use processes."""

    def refusal(self, design: Design) -> str | None:
        """What in `design` this backend cannot fit.

        Returns
        -------
        str or None
            Words that follow the backend's name, or None if it can fit the design.
        """
        family = design.family
        if "*" not in self.families:
            if family.name not in self.families:
                return f"fits only {', '.join(self.families)} models, not {family.name}"
            if not self._means(type(family)):
                return f"knows another {family.name} likelihood than {type(family).__name__}'s"
        lacking = [name.replace("_", " ") for name in design.features if name not in self.features]
        return f"does not handle {' or '.join(lacking)}" if lacking else None

    def _means(self, family: type[Family]) -> bool:
        """Whether `family` has the likelihood that its name stands for. A subclass may not."""
        original = [base for base in family.__mro__ if getattr(base, "name", "") == family.name][-1]
        package = original.__module__.partition(".")[0]
        unchanged = all(getattr(family, name) is getattr(original, name) for name in _LIKELIHOOD)
        return unchanged and package in (self.family_packages or [package])

    @abstractmethod
    def fit(self, design: Design, seed: int) -> Posterior:
        """Fit one model, or raise KinregError.

        Parameters
        ----------
        design
            The galaxies, likelihood and priors. It holds nothing that `refusal` names.
        seed
            The only source of randomness.

        Returns
        -------
        Posterior
            Draws of the coefficients, and of each of `design.parameter_shapes`.
        """

    def loo(self, design: Design, seed: int) -> Loo | None:
        """A search's shortcut: leave-one-out densities without keeping any draws.

        Returns
        -------
        Loo or None
            With None, kinreg calls `fit` and smooths importance ratios over its draws.
        """
        return None
