"""scikit-learn's classifiers, set up so that they have a fair chance, and run on one fold."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from kinreg.catalogue import measurements
from kinreg.errors import KinregError
from kinreg.regression.levels import categories

_INNER_FOLDS = 3
_MOST_LEVELS = 200


def default_classifiers(seed: int) -> dict[str, Any]:
    """A random forest and gradient boosting, tuned for the log score within the training rows.

    As they come, both grow trees far too deep for a class of a hundred galaxies.
    """
    inner = StratifiedKFold(_INNER_FOLDS, shuffle=True, random_state=seed)
    forest = RandomForestClassifier(criterion="log_loss", max_features=0.5)
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_depth=3,
        max_features=0.4,
        max_bins=32,
        l2_regularization=5.0,
        early_stopping=False,
    )
    grids = {
        "random forest": (forest, {"min_samples_leaf": [5, 15, 40]}),
        "gradient boosting": (boosting, {"max_iter": [100, 200, 400]}),
    }
    return {
        name: GridSearchCV(model, grid, scoring="neg_log_loss", cv=inner, error_score="raise")
        for name, (model, grid) in grids.items()
    }


def prepared(name: str, classifier: Any, seed: int) -> Any:
    """A copy that gives probabilities, and the same ones on every run."""
    if isinstance(classifier, type) or not hasattr(classifier, "get_params"):
        raise KinregError(
            f"The classifier {name!r} must be a scikit-learn estimator, such as "
            f"RandomForestClassifier(), not {classifier!r:.60}."
        )
    copy = clone(classifier)
    unseeded = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    copy.set_params(**dict.fromkeys(unseeded, seed))
    return copy if hasattr(copy, "predict_proba") else CalibratedClassifierCV(copy)


def feature_table(table: pd.DataFrame, is_category: dict[str, bool]) -> pd.DataFrame:
    """Measurements as kinreg reads them, and a 0/1 column for each level of a category."""
    parts = []
    for name, category in is_category.items():
        if not category:
            parts.append(pd.DataFrame({name: measurements(table, name)}))
        elif len((levels := categories(table, name)).categories) <= _MOST_LEVELS:
            parts.append(pd.get_dummies(pd.Series(levels), prefix=name, dtype=float))
        else:
            raise KinregError(
                f"{name!r} has over {_MOST_LEVELS} levels, too many to give a classifier a column "
                "for each. List the classifiers' columns, without it, in features=."
            )
    if not parts:
        raise KinregError("The classifiers need a column. Give predictors or features.")
    return pd.concat(parts, axis=1)


def held_out_by_classifier(
    classifier: Any, x: pd.DataFrame, y: np.ndarray, weights: np.ndarray | None, test: np.ndarray
) -> np.ndarray:
    """Probabilities (galaxies, classes) of the `test` rows, from a fit to the others."""
    model, weighted = clone(classifier), {}
    if weights is not None:
        step = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
        weighted = {f"{step}sample_weight": weights[~test] / weights[~test].mean()}
    model.fit(x[~test], y[~test], **weighted)
    p = np.zeros((test.sum(), y.max() + 1))
    p[:, model.classes_] = model.predict_proba(x[test])
    return p
