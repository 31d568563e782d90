"""Plugin discovery, registration and settings."""

import sys
from importlib.metadata import EntryPoint

import pytest

import kinreg
from kinreg.registry import Registry, create, registry

PLUGIN = """
import kinreg

class Spin(kinreg.Boundary):
    name = "{name}"

    def classify(self, table):
        return table.lambda_r < 0.1

@kinreg.hookimpl
def {hook}(register):
    register(Spin)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    modules = []

    def entry_point(name, source):
        (tmp_path / f"plugin_{name}.py").write_text(source)
        modules.append(f"plugin_{name}")
        return EntryPoint(name, f"plugin_{name}", "kinreg")

    yield entry_point
    for module in modules:
        sys.modules.pop(module, None)


def source(name, hook="register_plugins"):
    return PLUGIN.format(name=name, hook=hook)


def test_every_built_in_arrives_through_its_entry_point():
    assert registry().failures == {}
    assert {plugin.name for plugin in registry().plugins} >= {
        *("sami", "table", "simulated", "manga", "sdss", "atlas3d", "multinomial"),
        *("native", "stan", "pymc", "statsmodels", "elpd_loo", "aic", "bic", "kfold"),
        *("cappellari2016", "vandesande2021", "emsellem2007", "emsellem2011"),
    }
    assert [plugin.name for plugin in Registry().plugins] == ["logistic"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit('unlicensed')", "unlicensed"),
        (source("bad", hook="register_plugin"), "unknown hook"),
        ("", "no register_plugins"),
    ],
)
def test_a_broken_plugin_breaks_only_its_own_use(install, text, why):
    found = Registry([install("bad", text), install("good", source("good"))])
    assert found.find(kinreg.Boundary, "good").name == "good"
    with pytest.raises(kinreg.KinregError, match=why):
        found.find(kinreg.Boundary, "bad")


def test_two_installed_plugins_with_one_name_are_both_refused(install):
    found = Registry([install("one", source("twin")), install("two", source("twin"))])
    with pytest.raises(kinreg.KinregError, match=r"plugin_one\.Spin and plugin_two\.Spin"):
        found.find(kinreg.Boundary, "twin")
    assert "twin" in found.failures


def test_a_plugin_can_be_registered_without_packaging(galaxies, monkeypatch):
    monkeypatch.setattr(registry(), "_claims", dict(registry()._claims))

    def define():
        class Size(kinreg.Scorer):
            name = "width"
            weight: float = 1.0

            def score(self, fit):
                return kinreg.Score(self.weight * len(fit.columns))

        return Size

    kinreg.register(define())
    assert kinreg.fit(galaxies, predictors=["noise"]).score("width", weight=2).value == 4
    with pytest.raises(kinreg.KinregError, match="replace=True"):
        kinreg.register(define())
    newer = kinreg.register(define(), replace=True)
    assert type(create(kinreg.Scorer, "width")) is newer


def test_a_class_without_its_method_is_refused():
    class Idle(kinreg.Backend):
        name = "idle"

    with pytest.raises(kinreg.KinregError, match=r"must define fit\(\)"):
        kinreg.register(Idle)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("kfld", "Did you mean 'kfold'"),
        ({"name": "kfold", "fold": 3}, "unknown setting 'fold'. Did you mean 'folds'"),
        ({"name": "kfold", "folds": "many"}, "scorer 'kfold': folds: .*integer"),
        ({"folds": 3}, "needs a name"),
    ],
)
def test_unknown_names_and_keys_get_the_nearest_valid_ones(choice, message):
    with pytest.raises(kinreg.KinregError, match=message):
        create(kinreg.Scorer, choice)
