"""Whether the winner is luck, as two steps of a study."""

from functools import partial
from typing import Any

import numpy as np

from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.winner.averaging import AveragingOptions, average_models
from kinreg.analyses.winner.figure import inclusion
from kinreg.analyses.winner.nested import SelectionCheckOptions, cross_validate_search
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot, Table

_HEAVY = 0.9  # the inclusion weight from which the findings name a predictor
_CAPTIONS = {
    "selection_scores": "Held-out ELPD of the search's choice. A naive choice saw the galaxies "
    "that it predicts, and an honest one did not",
    "selection_frequencies": "Share of the folds in which each predictor is chosen",
    "selection_folds": "The models chosen in each fold",
    "model_weights": "Each model's weight, and its share of the averaged model",
    "inclusion_weights": "Summed weight of the models that hold each predictor",
}


class SelectionAnalysis(SelectionCheckOptions, Analysis):
    """Is the winner luck? The whole search, repeated inside each fold of a cross-validation."""

    name = "selection"
    strict, order = True, 12
    needs = ("every_subset",)
    provides = ("selection",)

    def run(self, study: FittedStudy) -> AnalysisResult:
        rule: Any = "one-se" if study.settings.model.predictors == "one-se" else "best"
        check = cross_validate_search(study.search, rule=rule, **self.keywords())
        smallest = check.scores["predictors"].iloc[0]
        sentence = (
            f"With the whole search repeated in {len(check.choices)} folds, its "
            f"{'best' if rule == 'best' else 'one-standard-error'} model gains "
            f"{say.with_error(check.gain, check.gain_se)} in held-out ELPD over the smallest "
            f"({say.model(smallest.split(' + '))}), which is "
            f"{'more than' if check.verdict else 'within'} noise; ignoring the selection would "
            f"give {say.with_error(check.naive_gain, np.nan)}."
        )
        return AnalysisResult(
            findings={say.MARGIN: sentence},
            tables=_captioned(check),
            # The averaging's figure shows both.
            figures={} if study.settings.averaging.enabled else _support([check]),
            data=check.to_dict(),
            objects={"selection": check},
        )


class AveragingAnalysis(AveragingOptions, Analysis):
    """Model averaging: every subset of the search, weighted by how well it predicts."""

    name = "averaging"
    strict, order = True, 14
    needs = ("intervals", "every_subset")
    provides = ("averaging",)
    citations = ("Yao, Vehtari, Simpson & Gelman 2018, Bayesian Analysis, 13, 917 (model weights)",)

    def run(self, study: FittedStudy) -> AnalysisResult:
        assert study.search is not None
        averaging = average_models(study.search, **self.keywords())
        heavy = averaging.inclusion[averaging.inclusion["weight"] >= _HEAVY]["predictor"]
        sentence = (
            f"Averaged over all models, the inclusion weight is at least {_HEAVY} for "
            f"{say.model(heavy) if len(heavy) else 'no predictor'}."
        )
        return AnalysisResult(
            findings={say.ADOPTED: sentence},
            tables=_captioned(averaging),
            figures=_support([averaging, *filter(None, [study.provided("selection")])]),
            data=averaging.to_dict(),
            files={"averaged.kinreg": averaging.model.save},
            objects={"averaging": averaging},
        )


def _captioned(result: Any) -> dict[str, Table]:
    return {name: Table(frame, _CAPTIONS[name]) for name, frame in result.tables().items()}


def _support(results: list[Any]) -> dict[str, Plot]:
    caption = (
        "By ELPD or AIC, even one useless coefficient keeps an inclusion weight of about 0.3. "
        "A share of folds is how often the repeated search chooses it."
    )
    draw, title = partial(inclusion, results), "Support for each predictor"
    return {"inclusion": Plot(draw, title, caption, panels=0, section="Choosing a model")}
