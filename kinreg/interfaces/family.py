"""Family: how linear predictors become a distribution over the outcome."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin

_SHORTCUTS = {
    "probabilities": ("log_probabilities",),
    "log_likelihood": ("log_probabilities",),
    "log_likelihood_gradient": ("log_probabilities", "log_likelihood"),
}


@dataclass(frozen=True)
class Parameter:
    """One of a family's parameters besides the coefficients, such as a precision.

    Examples
    --------
    >>> Parameter("cutpoint", "increasing", size=2).constrain(np.zeros(2))
    array([1., 2.])
    """

    name: str
    constraint: Literal["real", "positive", "increasing"] = "real"
    """Values that are "increasing" are positive too, and each exceeds the one before."""
    prior_mean: float = 0.0
    prior_scale: float = 1.0
    """The normal prior of each free value: the value itself, its log, or the log of its step."""
    size: int = 1

    def constrain(self, free: np.ndarray) -> np.ndarray:
        """The values (..., size) that these free ones stand for."""
        if self.constraint == "real":
            return free
        return np.exp(free) if self.constraint == "positive" else np.exp(free).cumsum(axis=-1)

    def unconstrain(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `constrain`."""
        if self.constraint == "real":
            return values
        return np.log(values if self.constraint == "positive" else np.diff(values, prepend=0))


class Family(Plugin):
    """A likelihood. One for classes needs only `log_probabilities`.

    In every method `eta` holds the linear predictors, as (linear predictors, ...), and the
    keywords are the family's `parameters` by name, each as (size, ...) and ready to broadcast
    against a row of `eta`.

    Examples
    --------
    >>> class Cloglog(Family):
    ...     name = "cloglog"
    ...     outcome = "binary"
    ...
    ...     def log_probabilities(self, eta):
    ...         return np.concatenate([-np.exp(eta), np.log(-np.expm1(-np.exp(eta)))])
    >>> np.exp(Cloglog().log_probabilities(np.zeros((1, 1)))).round(2).ravel()
    array([0.37, 0.63])
    """

    kind = "family"
    outcome: ClassVar[Literal["binary", "classes", "continuous"]] = "classes"
    """What it fits: "binary" takes `positive=`, and "classes" takes `classes=`."""
    scale: ClassVar[str] = "linear predictor"
    """The words for what a coefficient changes, such as "log odds"."""
    intercept_mean: ClassVar[float] = 0.0
    """Default centre of the prior on each intercept."""
    is_softmax: ClassVar[bool] = False
    """True if the probabilities are the softmax of (0, eta), for which kinreg has fast kernels."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Never inherited: a subclass may change the link, and the kernels would not notice.
        cls.is_softmax = vars(cls).get("is_softmax", False)
        # Nor is a parent's shortcut, once what it leads to has changed.
        for shortcut, sources in _SHORTCUTS.items():
            latest = next(each for each in cls.__mro__ if vars(each).keys() & {shortcut, *sources})
            if shortcut not in vars(latest):
                setattr(cls, shortcut, getattr(Family, shortcut))

    def linear_predictors(self, classes: Sequence[str]) -> int:
        """How many rows of coefficients there are: by default one a class, less the reference."""
        return max(len(classes) - 1, 1)

    def parameters(self, classes: Sequence[str]) -> tuple[Parameter, ...]:
        """What is fitted besides the coefficients."""
        return ()

    def keywords(
        self, classes: Sequence[str], parameters: Mapping[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Its own among a model's parameters (draws, size), for `eta` of (..., rows, draws)."""
        return {p.name: parameters[p.name].T[:, None, :] for p in self.parameters(classes)}

    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        """Log probabilities (classes, ...). A family with parameters takes them as keywords."""
        raise KinregError(f"The {self.name} family gives no probability of a class.")

    def probabilities(self, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        """The exponential of `log_probabilities`. A shortcut to it makes predictions quicker."""
        return np.exp(self.log_probabilities(eta, **parameters))

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        """The log probability or density of the outcomes `y`, which broadcast against `eta[0]`."""
        log_p = self.log_probabilities(eta, **parameters)
        return np.take_along_axis(log_p, np.broadcast_to(y, log_p.shape[1:])[None], axis=0)[0]

    def log_likelihood_gradient(
        self, y: np.ndarray, eta: np.ndarray, **parameters: Any
    ) -> np.ndarray:
        """An optional shortcut, which makes models with groups or smooths quicker on `native`.

        It only steers the chains, so three digits are enough.

        Parameters
        ----------
        y, eta
            (rows, 1) and (linear predictors, rows, draws).

        Returns
        -------
        numpy.ndarray
            (inputs, rows, draws): the derivative by each linear predictor, and then by each free
            value of the `parameters`.
        """
        raise NotImplementedError

    @property
    def has_gradient(self) -> bool:
        """Whether it defines `log_likelihood_gradient`."""
        return type(self).log_likelihood_gradient is not Family.log_likelihood_gradient

    def simulate(self, eta: np.ndarray, rng: np.random.Generator, **parameters: Any) -> np.ndarray:
        """One random outcome for each element of `eta[0]`."""
        below = self.probabilities(eta, **parameters).cumsum(axis=0)[:-1]
        return (rng.random(below.shape[1:]) >= below).sum(axis=0)


class ContinuousFamily(Family):
    """A likelihood for a measurement. It has one linear predictor, and no classes.

    Examples
    --------
    >>> from kinreg_families import Beta
    >>> isinstance(Beta(), ContinuousFamily), Beta.support
    (True, (0.0, 1.0))
    >>> Beta().mean(np.zeros((1, 1)), precision=np.full((1, 1), 6.0))
    array([0.5])
    """

    outcome = "continuous"
    support: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    """The open interval in which outcomes lie."""

    @abstractmethod
    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        """The log density of the outcomes `y`, which broadcast against `eta[0]`."""

    @abstractmethod
    def simulate(self, eta: np.ndarray, rng: np.random.Generator, **parameters: Any) -> np.ndarray:
        """One random outcome for each element of `eta[0]`."""

    @abstractmethod
    def mean(self, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        """The expected outcome."""

    @abstractmethod
    def cdf(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        """The probability of an outcome no greater than `y`."""
