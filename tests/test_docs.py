"""The manual's code runs, its links lead somewhere, and it covers every setting and name."""

import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import kinreg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "docs/reference.py"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_code_on_a_page_runs(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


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
