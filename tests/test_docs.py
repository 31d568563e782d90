"""The manual's code runs, its links lead somewhere, and it covers every setting and name."""

import re
import runpy
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import kinreg
from kinreg.registry import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = {"analyses.md", "backends.md", "plugins.md", "report.md", "studies.md"}
REFERENCE = runpy.run_path(str(ROOT / "docs/reference.py"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


WITH_CODE = [page for page in PAGES if blocks(page, "python")]


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.name in SLOW)) for page in WITH_CODE],
    ids=lambda page: page.name,
)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry(), "_claims", dict(registry()._claims))  # a page may add plugins
    Path("page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    with plt.rc_context():
        runpy.run_path(str(tmp_path / "page.py"), run_name="__main__")
    plt.close("all")


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_a_page_needs_no_module_that_only_another_imported(page):
    code = "\n".join(blocks(page, "python"))
    imported = re.findall(r"^import kinreg\.(\w+)", code, re.M)
    used = re.findall(r"(?<!from )(?<![\w.])kinreg\.(\w+)", code)
    assert set(used) <= {*kinreg.__all__, *imported, "__version__"}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=lambda p: p.name)
def test_the_study_files_on_a_page_are_valid(page):
    for block in blocks(page, "toml"):
        values = tomllib.loads(block)
        is_packaging = any(key in values for key in ("project", "build-system"))
        if not is_packaging and page.name != "plugins.md":  # which names plugins of its own
            assert kinreg.Settings(**{"survey": "simulated"} | values).to_toml()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    bare = [
        f"{model.__name__}.{name}"
        for _, model, _ in REFERENCE["sections"]()
        for name, field in model.model_fields.items()
        if not (field.description or REFERENCE["nested_models"](field.annotation))
    ]
    assert bare == []


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == REFERENCE["page"](), "run `make docs`"


def test_every_public_name_exists_and_is_on_the_api_page():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert all(getattr(kinreg, name) for name in kinreg.__all__)
    assert [name for name in kinreg.__all__ if not re.search(rf"`(kinreg\.)?{name}\b", page)] == []
