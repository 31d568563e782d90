"""Small studies of every shape that a report must cope with. Each is run once."""

import functools

import numpy as np
import pandas as pd
import pytest

import kinreg

AWKWARD = ["<script>alert(1)</script>", "cost_$5_$^", "=SUM(A1)", "_50% & #λ é 星"]
QUICK = {"simulations": 0, "spin": False, "stress": False}
OFF = {"enabled": False}
FEW = ["log_mass", "log_sigma5", "log_sfr", "round"]
SMALL = {"name": "simulated", "n": 600}


class Picky(kinreg.Scorer):
    """Cannot score the largest models."""

    name = "picky"

    def score(self, fit):
        if len(fit.problem.predictors) > 1:
            raise kinreg.KinregError("Too <b>large</b>.")
        return fit.score("elpd_loo")


def own_catalogue(path):
    """No standard column at all. Wherever the first is missing, the second is high."""
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(500, 4)), columns=AWKWARD)
    table["slow"] = (rng.logistic(size=500) < table.to_numpy() @ [2, -1.5, 1, 1] - 1).astype(int)
    table["place"] = rng.choice(["=cluster", "$field$"], 500)
    table.loc[table[AWKWARD[1]] > 1.2, AWKWARD[0]] = np.nan
    table[["slow", *AWKWARD, "place"]].to_csv(path, index=False)
    return {"name": "table", "path": path, "min_log_mass": None}


def settings_of(name, folder):
    own = own_catalogue(folder / "a_$b%&.csv")
    no_grid = {"mass_limits": [], "sfr_floors": [], "correction_sets": []}
    return {
        "full": {
            "survey": {"name": "simulated"},
            "search": {"predictors": FEW, "extra_predictors": ["log_age"]},
            "validation": {"other": {"survey": SMALL | {"selection": "manga"}}},
            "prediction": {"volume": {"survey": SMALL | {"selection": "volume"}}},
            "added_value": {"simulations": 20},
            "selection": {"folds": 2},
            "averaging": {"members": 5},
            "robustness": no_grid | {"boundaries": ["emsellem2011"], "prior_widths": []},
            "critical_mass": {"simulations": 39, "breaks": 4},
        },
        "environment matters": {
            "survey": {"name": "simulated", "environment_effect": 1.5},
            "search": {"predictors": FEW},
            "added_value": QUICK,
            "lasso": OFF,
        },
        "steps off": {
            "survey": SMALL,
            "model": {"predictors": ["log_mass"]},
            **dict.fromkeys(["search", "lasso", "checks", "added_value", "attrition"], OFF),
        },
        "intercept only": {
            "survey": SMALL,
            "search": {"predictors": ["redshift"]},
            "model": {"predictors": []},
            "added_value": QUICK,
            "prediction": {"volume": {"survey": SMALL}},
        },
        "separated": {
            "survey": SMALL,
            "backend": "statsmodels",
            "search": {"predictors": ["log_mass", "round"]},
            "added_value": QUICK,
            "lasso": OFF,
        },
        "three classes": {
            "survey": SMALL,
            "boundary": {"name": "lambda_bands", "edges": [0.2, 0.5]},
            "search": {"predictors": ["log_mass", "log_sfr"]},
            "added_value": QUICK,
            "prediction": {"volume": {"survey": SMALL}},
        },
        "failures and terms": {
            "survey": SMALL,
            "search": {"predictors": ["log_mass", "log_sfr"], "scorers": [Picky()]},
            "model": {"predictors": ["cr(log_mass, df=3)", "log_sfr*log_re"]},
            "added_value": QUICK | {"predictor": "cr(log_sigma5, df=2)"},
            **dict.fromkeys(["lasso", "checks"], OFF),
        },
        "awkward": {
            "survey": own,
            "search": {"predictors": AWKWARD},
            "model": {"outcome": "slow", "predictors": [*AWKWARD, "C(place)"]},
            "checks": {"by": [AWKWARD[1], "place"]},
            "prediction": {"same_again": {"survey": own, "by": "place"}},
            "report": {"title": "</title><script>alert(2)</script>"},
        },
    }[name]


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """study(name) is that study."""

    @functools.cache
    def run(name):
        folder = tmp_path_factory.mktemp("input")
        smooth = {"straight_line": {"enabled": name == "full"}}
        with kinreg.limit_cores(1):
            return kinreg.run(kinreg.Settings(seed=1, **smooth | settings_of(name, folder)))

    return run


@pytest.fixture(scope="session")
def written(study, tmp_path_factory):
    """written(name) is the folder of that study's report, figures and tables."""

    @functools.cache
    def write(name):
        folder = tmp_path_factory.mktemp("report")
        kinreg.report.write_tables(study(name), folder / "tables")
        with kinreg.limit_cores(1):
            kinreg.report.write_report(study(name), folder)
        return folder

    return write
