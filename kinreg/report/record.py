"""What a reader needs to trust and credit a study: its diagnostics and citations."""

from typing import Any

from kinreg.analyses.fitted import FittedStudy
from kinreg.report.contents import results
from kinreg.report.layout import text_of
from kinreg.selection.ranking import Search

PAPER = "“The SAMI galaxy survey: predicting kinematic morphology with logistic regression”"
_NAMES = {
    "ess": "Effective sample size",
    "max_r_hat": "Largest R-hat",
    "min_ess": "Least effective sample size",
    "points": "Points evaluated",
    "separation": "Separated by",
}
# The worst of each diagnostic over a search's models.
_WORST = {
    "elpd_loo_mcse": ("Largest Monte Carlo error of ELPD", "max"),
    "kfold_mcse": ("Largest Monte Carlo error of K-fold ELPD", "max"),
    "ess": ("Least effective sample size", "min"),
    "min_ess": ("Least effective sample size", "min"),
    "max_r_hat": ("Largest R-hat", "max"),
    "divergences": ("Divergences", "sum"),
    "pareto_k": ("Largest Pareto k (0 if no galaxy needed the test)", "max"),
    "refits": ("Exact refits for galaxies with a high Pareto k", "sum"),
}


def diagnostics(study: FittedStudy) -> dict[str, dict[str, str]]:
    """Named values, under headings."""
    fit = study.fit
    own = {_NAMES.get(k, k.replace("_", " ").capitalize()): v for k, v in fit.diagnostics.items()}
    groups: dict[str, dict[str, Any]] = {
        "The adopted model": {"Backend": fit.backend.name, "Family": fit.card.family} | own
    }
    for title, search in ("The search", study.search), ("The wider search", study.wider_search):
        if search is not None:
            groups[title] = _search_diagnostics(search)
    for result in study.results.values():
        groups |= {title: dict(values) for title, values in result.diagnostics.items()}
    return {title: {k: text_of(v) for k, v in group.items()} for title, group in groups.items()}


def _search_diagnostics(search: Search) -> dict[str, Any]:
    table = search.table
    worst = {name: table[key].agg(how) for key, (name, how) in _WORST.items() if key in table}
    return {"Models scored": f"{len(search.ranked()):,}", "Failed": len(search.failed)} | worst


def citations(study: FittedStudy) -> dict[str, list[str]]:
    """What to cite, under headings. Each work appears once."""
    samples = study.fit.problem.sample, *study.targets.values()
    data = [work for sample in samples for work in sample.citations]
    plugins = *(study.search.scorers if study.search else ()), study.fit.backend, study.fit.family
    methods = [work for plugin in plugins for work in plugin.citations]
    for analysis, result, _ in results(study):
        methods += [*analysis.citations, *result.citations]
    methods = [work for work in methods if work not in data]
    groups = {"The method": [PAPER], "Data and classes": data, "Statistics and software": methods}
    return {title: _distinct(works) for title, works in groups.items() if works}


def _distinct(works: list[str]) -> list[str]:
    """Two plugins may cite one work, with different remarks in brackets after it."""
    found: dict[str, str] = {}
    for work in works:
        found.setdefault(work.partition(" (")[0], work)
    return list(found.values())
