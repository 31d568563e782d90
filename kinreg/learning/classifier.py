"""kinreg's regression as a scikit-learn estimator."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from kinreg.errors import KinregError, suggest
from kinreg.model.fitting import fit
from kinreg.regression.problem import as_names
from kinreg.seeds import MAX_SEED

# A column's name in a term, in backticks or bare. Functions, keywords and quoted levels are none.
_NAME = re.compile(
    r"""'[^']*'|"[^"]*"|`([^`]+)`|(?<![\w.])(?!True\b|False\b)([^\W\d][\w.]*+)(?!\s*[(=])"""
)


class KinregClassifier(ClassifierMixin, BaseEstimator):
    """Bayesian regression for classes, with scikit-learn's interface.

    Unlike `kinreg.fit`, it takes every column as plain numbers or categories, whatever its name.
    Nothing is blanked, converted or dropped, so it may follow a scaler, and a gap is an error.

    Parameters
    ----------
    predictors : list of str, optional
        Terms such as "a:b", "(1|host)" or "gp(a, b)", in a frame's column names, or in x0, x1 and
        so on for an array. By default every column that varies.
    family : str, dict or Family, optional
        By default logistic for two classes and multinomial for more. "ordinal" takes the classes
        in sorted order.
    backend : str, dict or Backend, default "native"
    prior_scale : float, optional
        The prior sd of every coefficient. By default it follows each column's spread.
    prior_width : float, default 1
        Multiplies every prior sd. This is the setting to tune.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    classes_ : ndarray
    model_ : Fit
        The fit, in which the columns are called x0, x1 and on, and the classes c0, c1 and on.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if it was fitted to a frame.

    Examples
    --------
    >>> import kinreg
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> table = kinreg.classify(kinreg.load_survey("simulated")).dropna()
    >>> X, y = table[["log_mass", "log_sfr"]], table["slow"]
    >>> make_pipeline(StandardScaler(), KinregClassifier()).fit(X, y).predict_proba(X[:3]).shape
    (3, 2)
    """

    def __init__(
        self,
        predictors: Sequence[str] | None = None,
        *,
        family: Any = None,
        backend: Any = "native",
        prior_scale: float | None = None,
        prior_width: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.predictors = predictors
        self.family = family
        self.backend = backend
        self.prior_scale = prior_scale
        self.prior_width = prior_width
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.family not in ("logistic", "probit")
        return tags

    def fit(self, X: Any, y: Any, weights: Any = None) -> Self:
        """Draw from the posterior.

        Parameters
        ----------
        X : array or frame of shape (samples, features)
            A frame's text and categorical columns are categories.
        y : array of shape (samples,)
        weights : array of shape (samples,), optional
            Survey weights, of which only the ratios matter. They are not scikit-learn's
            `sample_weight`, which counts repeated rows.

        Returns
        -------
        KinregClassifier
        """
        table = self._frame(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(table, y, weights)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {self.classes_[0]!r}, so nothing to tell apart."
            )
        if self.predictors is None:
            terms = [name for name, column in table.items() if column.nunique(dropna=False) > 1]
        else:
            terms = [self._renamed(term) for term in as_names(self.predictors)]
        self._inputs = list(dict.fromkeys(re.findall(r"\bx\d+\b", " ".join(terms))))
        table = _complete(table[self._inputs])
        classes = [f"c{k}" for k in range(len(self.classes_))]
        numeric = table.select_dtypes("number")
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(MAX_SEED, dtype=np.int64)
        self.model_ = fit(
            table.assign(y=np.take(classes, codes)),
            outcome="y",
            classes=classes,
            predictors=terms,
            columns={name: {"from": name, "real": True} for name in numeric},
            weights=None if weights is None else np.asarray(weights),
            family=self.family or ("logistic" if len(classes) == 2 else "multinomial"),
            backend=self.backend,
            prior_scale=self.prior_scale,
            prior_width=self.prior_width,
            seed=int(seed),
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, averaged over the posterior.

        Parameters
        ----------
        X : array or frame of shape (samples, features)

        Returns
        -------
        ndarray of shape (samples, classes)
        """
        check_is_fitted(self)
        table = _complete(self._frame(X, reset=False)[self._inputs])
        shares = self.model_.predict(table).reindex(columns=[f"p_{c}" for c in self.model_.classes])
        p = shares.to_numpy(copy=True)
        if p.shape[1] == 2:
            p[:, 0] = 1 - p[:, 1]
        if np.isnan(p).any():
            raise ValueError(f"{np.isnan(p).any(1).sum():,} rows have a category not seen in fit.")
        return p / p.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class.

        Parameters
        ----------
        X : array or frame of shape (samples, features)

        Returns
        -------
        ndarray of shape (samples,)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def summary(self) -> pd.DataFrame:
        """The coefficients, as `Fit.summary` gives them, under the columns' and classes' names.

        Returns
        -------
        pandas.DataFrame
        """
        check_is_fitted(self)
        own = {f"x{i}": name for i, name in enumerate(self._names)}
        own |= {f"c{k}": str(name) for k, name in enumerate(self.classes_)}
        restore = re.compile(r"\b[xc]\d+\b").sub
        return self.model_.summary().rename(lambda row: restore(lambda n: own.get(n[0], n[0]), row))

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{i}" for i in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """`X` under names that mean nothing to kinreg."""
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X.reset_index(drop=True).infer_objects()
        else:
            frame = pd.DataFrame(validate_data(self, X, reset=reset, dtype=np.float64))
        frame.attrs = {}
        return frame.set_axis([f"x{i}" for i in range(frame.shape[1])], axis=1)

    def _renamed(self, term: str) -> str:
        aliases = {name: f"x{i}" for i, name in enumerate(self._names)}

        def alias(found: re.Match[str]) -> str:
            if (name := found[1] or found[2]) and name not in aliases:
                raise KinregError(f"X has no column {name!r}. {suggest(name, aliases)}")
            return aliases[name] if name else found[0]

        return aliases.get(term) or _NAME.sub(alias, term)


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.select_dtypes("number").to_numpy(float, na_value=np.nan)
    if table.isna().any(axis=None) or not np.isfinite(numbers).all():
        raise ValueError(
            "X contains NaN or infinity. Put an imputer before KinregClassifier, or use kinreg.fit "
            'with missing="model".'
        )
    return table
