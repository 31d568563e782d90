import multiprocessing
import shutil
from dataclasses import replace

import pytest

import kinreg
from kinreg.drawing.workers import Workers
from kinreg.report import page as report_page
from kinreg.report.gallery import DPI
from kinreg.report.plots import own_plots

pytestmark = pytest.mark.slow

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser(need):
    need("playwright")
    need("chromium", present=shutil.which("chromium"))
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def visit(browser, written, tmp_path):
    """Open a study's page, copied away from its folder. It must fetch nothing and raise nothing."""
    problems, copy = [], tmp_path / "report.html"

    def go(name, width=1280):
        shutil.copy(written(name) / "report.html", copy)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.on("request", lambda sent: sent.url == copy.as_uri() or problems.append(sent.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda detail: problems.append(detail))
        page.goto(copy.as_uri())
        return page

    yield go
    assert not problems


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("name", ["full", "awkward"])
def test_the_page_loads_alone_and_fits_the_screen(visit, written, name, width):
    page = visit(name, width)
    page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true })")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    shown = page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
    assert shown == len(list((written(name) / "figures").glob("*.pdf"))) > 8


def test_the_sections_come_in_order(visit, study):
    page = visit("full")
    assert page.locator("h2").all_inner_texts() == [
        *("Findings", "Cuts", "Models", "Coefficients", "Figures", "More tables", "Diagnostics"),
        *("Repeating this study", "What to cite"),
    ]
    shown = [" ".join(text.split()) for text in page.locator(".findings dd").all_inner_texts()]
    assert shown == study("full").findings
    assert page.locator("#repeat pre").text_content() == study("full").settings.to_toml()
    assert page.locator("header .simulated").is_visible()
    cited = page.locator("#cite").inner_text()
    for work in "Cappellari 2016", "Emsellem et al. 2011", "Akaike", "Gabry 2017", "SAMI galaxy":
        assert cited.count(work) == 1


def test_models_sort_by_mouse_and_keyboard(visit, study):
    table = visit("full").locator("#table-search")
    models, names = study("full").tables()["search"], table.locator("tbody td:first-child")
    assert names.all_inner_texts() == models["predictors"].tolist()
    table.get_by_role("button", name="BIC", exact=True).click()
    assert names.all_inner_texts() == models.sort_values("bic")["predictors"].tolist()
    assert table.locator("[aria-sort=ascending]").inner_text() == "BIC"
    for _ in range(2):
        table.get_by_role("button", name="ΔELPD", exact=True).press("Enter")
    assert names.all_inner_texts() == models["predictors"].tolist()
    assert table.locator("[aria-sort]").get_attribute("aria-sort") == "descending"


def test_awkward_names_stay_text(visit, study, awkward):
    page = visit("awkward")
    assert page.locator("script").count() == 1
    assert page.title() == page.locator("h1").inner_text() == "</title><script>alert(2)</script>"
    assert set(awkward) < set(page.locator("#table-coefficients td").all_inner_texts())
    ((path, checksum),) = study("awkward").checksums.items()
    assert page.locator(".checksums").inner_text().split() == [path, checksum]
    assert page.locator(".simulated").count() == 0


def test_the_settings_on_the_page_repeat_the_study(visit, written, tmp_path):
    text = visit("awkward").locator("#repeat pre").text_content()
    (tmp_path / "copied.toml").write_text(text, encoding="utf-8")
    again = kinreg.run(kinreg.Settings.from_file(tmp_path / "copied.toml"))
    kinreg.report.write_tables(again, tmp_path / "tables")
    first, second = (
        {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}
        for folder in (written("awkward"), tmp_path)
    )
    assert first == second


def test_a_study_has_the_figures_of_its_steps(written):
    def figures(name):
        folder = written(name) / "figures"
        names = {path.stem for path in folder.glob("*.png")}
        assert names == {path.stem for path in folder.glob("*.pdf")}
        return names

    always = {"sample", "class_fractions", "spin_plane", "coefficients", "probability"}
    assert figures("steps off") == always
    assert figures("full") - always == {
        *("scores_by_size", "wider_scores_by_size", "lasso_path", "lasso_cv", "inclusion"),
        *("predictive_checks", "validation_other", "calibration", "added_value", "robustness"),
        *("critical_mass", "straight_line"),
    }
    assert 'id="models"' not in (written("steps off") / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "name", ["intercept only", "separated", "three classes", "failures and terms"]
)
def test_unusual_studies_get_a_page_without_missing_values(written, name):
    text = (written(name) / "report.html").read_text("utf-8")
    assert 'id="figure-coefficients"' in text
    assert not any(f">{blank}<" in text for blank in ("nan", "None", "inf", "&lt;NA&gt;"))


def test_a_worker_draws_the_same_files_and_passes_back_what_it_cannot(study, written):
    own = own_plots(study("steps off"))["coefficients"]
    plots = [kinreg.Plot(lambda ax: None, "Cannot travel"), kinreg.Plot(int, "Fails"), own]
    workers = Workers(1, preload="kinreg.figures")
    try:
        *lost, drawn = [workers.send(plot, True, DPI).result() for plot in plots]
    finally:
        workers.stop()
    assert lost == [None, None]
    for content, suffix in zip(drawn[:2], ("pdf", "png"), strict=True):
        assert content == (written("steps off") / f"figures/coefficients.{suffix}").read_bytes()


def test_a_process_that_may_have_no_children_starts_no_worker(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with kinreg.limit_cores(2), report_page.Gallery() as gallery:
        gallery.prepare(100)
        assert gallery._workers is None


def test_a_huge_search_is_cut_and_says_so(study, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "MODEL_ROWS", 5)
    monkeypatch.setattr(report_page.Gallery, "write", lambda *_: {})
    only_search = replace(study("full"), wider_search=None)
    text = kinreg.report.write_report(only_search, tmp_path).read_text("utf-8")
    models = text[text.index('id="models"') : text.index('id="coefficients"')]
    assert "first 5 of 16 rows" in models
    assert models.count("<tr>") == 1 + 5
