"""Every public name has a docstring that helps, and every example in a docstring runs."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

import kinreg

ROOT = Path(__file__).parents[1]
PUBLIC = [name for name in kinreg.__all__ if not inspect.ismodule(getattr(kinreg, name))]
MODULES = [
    ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
    for folder, pattern in ((ROOT, "kinreg/**/*.py"), (ROOT / "plugins", "kinreg_*/**/*.py"))
    for path in sorted(folder.glob(pattern))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    module = importlib.import_module(name)
    assert doctest.testmod(module, optionflags=flags, verbose=False).failed == 0


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"hookimpl"}))
def test_a_public_name_has_an_example_and_names_its_parameters(name):
    value = getattr(kinreg, name)
    docstring = inspect.getdoc(value)
    assert ">>> " in docstring
    if inspect.isfunction(value):
        _, _, parameters = docstring.partition("Parameters\n----------")
        assert [
            each for each in inspect.signature(value).parameters if each not in parameters
        ] == []
