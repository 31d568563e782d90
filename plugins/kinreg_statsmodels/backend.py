"""The backend's settings."""

from pydantic import Field

from kinreg import Backend, Design, Posterior


class Statsmodels(Backend):
    """Maximum likelihood, with no priors. A coefficient that the data do not bound is NaN."""

    name = "statsmodels"
    bayesian = False
    families = ("logistic", "multinomial", "probit", "ordinal", "beta")
    family_packages = ("kinreg", "kinreg_multinomial", "kinreg_families")
    citations = ("Seabold & Perktold 2010, Proceedings of the 9th Python in Science Conference",)

    draws: int = Field(4000, ge=100)
    """Draws from the estimate's normal sampling distribution, which give predictions a spread."""

    def fit(self, design: Design, seed: int) -> Posterior:
        from kinreg_statsmodels.estimation import estimate

        return estimate(design, self.draws, seed)
