"""What all the analyses promise."""

import inspect
import json
import logging

import pandas as pd
import pytest

import kinreg
from kinreg import analyses

SURVEY = {"name": "simulated", "n": 400}
PREDICTORS = ["log_mass", "log_sfr"]


def run_all(**where):
    table = kinreg.classify(kinreg.load_survey(SURVEY, min_log_mass=9.8))
    table.loc[table.index[:30], "log_sfr"] = None
    found = kinreg.search(table, predictors=PREDICTORS)
    grid = {"boundaries": ["emsellem2011"], "correction_sets": [], "mass_limits": [13]}
    return [
        analyses.added_value(table, given=PREDICTORS, simulations=20, **where),
        analyses.cross_validate_search(found, folds=2, **where),
        analyses.average_models(found, **where),
        analyses.robustness(SURVEY, predictors=PREDICTORS, **grid, **where),
        analyses.attrition(found),
        analyses.critical_mass(table, predictors=PREDICTORS, simulations=39, **where),
    ]


@pytest.fixture(scope="module")
def results():
    with kinreg.limit_cores(1):
        return run_all()


def assert_same(results, others):
    for result, other in zip(results, others, strict=True):
        for name, table in result.tables().items():
            pd.testing.assert_frame_equal(table, other.tables()[name], check_exact=True)
    assert (results[2].model.posterior.draws == others[2].model.posterior.draws).all()


@pytest.mark.slow
def test_results_are_ready_for_a_report(results):
    for result in results:
        assert result.simulated
        assert "simulated galaxies" in result._repr_html_()
        assert json.loads(json.dumps(result.to_dict(), default=lambda x: x.item()))["simulated"]
        for table in result.tables().values():
            assert list(table.index) == list(range(len(table))) != []


@pytest.mark.slow
def test_the_number_of_cores_changes_nothing(results):
    with kinreg.limit_cores(3):
        assert_same(results, run_all())
    assert not logging.getLogger("kinreg").filters


@pytest.mark.slow
def test_a_cluster_changes_nothing(results, need):
    need("distributed")
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        assert_same(results, run_all(client=client))


@pytest.mark.parametrize(
    ("options", "call"),
    [
        (analyses.AddedValueOptions, analyses.added_value),
        (analyses.SelectionCheckOptions, analyses.cross_validate_search),
        (analyses.AveragingOptions, analyses.average_models),
        (analyses.AttritionOptions, analyses.attrition),
        (analyses.CriticalMassOptions, analyses.critical_mass),
    ],
)
def test_a_study_file_has_the_defaults_of_the_call(options, call):
    parameters = inspect.signature(call).parameters
    assert options().keywords() == {name: parameters[name].default for name in options().keywords()}
