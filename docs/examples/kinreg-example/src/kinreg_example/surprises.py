"""The galaxies that the model least expected, which are worth a second look."""

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import Analysis, AnalysisResult, Plot
from kinreg.analyses import FittedStudy


class Surprises(Analysis):
    """Lists the galaxies whose class the chosen model finds least likely."""

    name = "surprises"
    needs = ("classes",)

    top: int = Field(10, ge=1)
    """How many galaxies to list."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        fit, galaxies = study.fit, study.galaxies
        log_p = fit.design.log_likelihood(fit.posterior.flat, fit.posterior.flat_parameters)
        p = np.exp(log_p).mean(axis=1)
        table = pd.DataFrame(
            {
                "galaxy": galaxies.get("id", galaxies.index),
                "class": np.array(fit.classes)[fit.design.y],
                "probability": p,
            }
        )
        sentence = f"The least expected galaxy had a chance of {p.min():.2%} of being in its class."

        def draw(ax):
            ax.hist(p, bins=20, range=(0, 1), log=True)
            ax.set(xlabel="Probability of the observed class", ylabel="Galaxies")

        return AnalysisResult(
            findings={"Which galaxies surprise the model?": sentence},
            tables={"surprises": table.nsmallest(self.top, "probability")},
            figures={"surprises": Plot(draw, "How well each galaxy's class was expected")},
            data={"least_probability": p.min()},
        )
