"""Every built-in plugin conforms. The samplers' checks are in tests/mcmc."""

import pytest

import kinreg
from kinreg.mcmc import NutsBackend
from kinreg.registry import registry
from kinreg.testing import check_plugin, checks_for

BUILT_INS = [plugin for plugin in registry().plugins if plugin.__module__.startswith("kinreg")]
ARCHIVES = {
    "sami": "sami",
    "atlas3d": "atlas3d",
    "manga": "manga",
    "sdss": "sdss/xGASS_representative_sample.fits",
}
# The other analyses refit many times, or need further surveys, and have tests of their own.
QUICK_ANALYSES = {"attrition", "averaging", "checks"}
SLOW = {"native-check_features", "native-check_thread_safety"}
CHECKS = [
    check
    for plugin in BUILT_INS
    if plugin.name not in {*ARCHIVES, "table", "labels"} and not issubclass(plugin, NutsBackend)
    if plugin.kind != "analysis" or plugin.name in QUICK_ANALYSES
    for check in checks_for(plugin())
]


def test_none_failed_to_load():
    assert not registry().failures


@pytest.mark.parametrize(
    "check",
    [pytest.param(check, marks=[pytest.mark.slow] * (str(check) in SLOW)) for check in CHECKS],
    ids=str,
)
def test_conforms(check):
    check()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "path"), ARCHIVES.items())
def test_archive_surveys_conform(shared, name, path):
    check_plugin(registry().find(kinreg.Survey, name)(path=shared / "data" / path))


def test_table_survey_conforms(galaxies, tmp_path):
    galaxies.rename_axis("id").to_csv(tmp_path / "mine.csv")
    check_plugin(registry().find(kinreg.Survey, "table")(path=tmp_path / "mine.csv"))


def test_labels_boundary_conforms(galaxies):
    table = galaxies.assign(kind=[("b", "c", "a")[row % 3] for row in range(len(galaxies))])
    check_plugin(registry().find(kinreg.Boundary, "labels")(column="kind"), table=table)
