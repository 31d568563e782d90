"""The simulated survey's settings, and the truth behind its labels."""

from typing import Annotated, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import Conventions, Sample, Survey
from kinreg_simulated import population

_HOST_STREAM = len(get_args(population.Selection))


class Simulated(Survey):
    """An invented, SAMI-like population with known coefficients. It needs no download.

    The column `true_p_slow` holds each galaxy's chance of being slow, given all its predictors,
    under the default boundary with no corrections.
    """

    name = "simulated"

    n: int = Field(1500, ge=1, le=20_000_000)
    """Number of galaxies."""
    seed: int = Field(0, ge=0)
    """Seed of the population. Each selection has galaxies of its own."""
    environment_effect: float = Field(0.0, ge=-10, le=10)
    """True coefficient of `log_sigma5`. At 0, density only correlates with mass and quenching."""
    selection: population.Selection = "sami"
    """Which masses are observed: as in SAMI, flat with volume weights as in MaNGA, or all."""
    hosts: int = Field(12, ge=1, le=1_000_000)
    """Number of groups in the column `host`. Galaxies join them at random."""
    host_scale: float = Field(0.0, ge=0, le=10)
    """True standard deviation of the hosts' intercepts. At 0, the host has no effect."""
    errors: dict[population.Observable, Annotated[float, Field(gt=0, le=2)]] = Field(
        default_factory=dict
    )
    """Typical measurement errors, such as {log_mass = 0.2}. Each such column `x` is scattered by
    its errors, `x_err`, and the values that decide the class are in `true_x`."""

    @property
    def coefficients(self) -> dict[str, float]:
        """The true log odds of a round galaxy being slow, on predictors that are not centred.

        No flat galaxy is slow, so the true coefficient of `round` is infinite, as on real data.
        """
        slopes = population.SLOPES | {"log_sigma5": self.environment_effect}
        offset = sum(slope * population.PIVOTS[name] for name, slope in slopes.items())
        return {"intercept": population.LOG_ODDS_AT_PIVOTS - offset, **slopes}

    @property
    def host_effects(self) -> pd.Series:
        """What each host truly adds to the log odds. They are the same for every selection."""
        effects = np.random.default_rng([self.seed, _HOST_STREAM]).normal(size=self.hosts)
        names = [f"host {number:02}" for number in range(1, self.hosts + 1)]
        return pd.Series(self.host_scale * effects, names)

    def read(self) -> Sample:
        stream = get_args(population.Selection).index(self.selection)
        rng = np.random.default_rng([self.seed, stream])
        table = population.draw(self.n, self.selection, self.coefficients, self.host_effects, rng)
        return Sample(
            table.assign(**population.observe(table, self.errors, rng)),
            name=self.name if self.selection == "sami" else f"{self.name}-{self.selection}",
            conventions=Conventions(sfr_kind="total"),
            notes=("These galaxies are simulated. Nothing here is a measurement.",),
            simulated=True,
        )
