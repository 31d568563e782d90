import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinreg
from kinreg import wording
from kinreg.report import findings

FULL = pytest.param("full", marks=pytest.mark.slow)
STUDIES = [
    *("environment matters", "steps off", "intercept only", "separated"),
    *("three classes", "failures and terms", "awkward"),
]


def about(study, words):
    (found,) = [text for text in findings(study) if words in text]
    return found


def numbers(text):
    found = re.findall(r"[+−]?\d[\d,]*\.?\d*(?:e[+−]\d+)?", text)
    return [float(number.replace("−", "-").replace(",", "")) for number in found]


@pytest.mark.parametrize("name", [FULL, *STUDIES])
def test_findings_are_whole_sentences_that_say_if_they_are_simulated(study, name):
    texts = findings(study(name))
    assert all(text[0].isupper() and text.endswith(".") for text in texts)
    assert not re.search(r"\b(nan|inf|None)\b|  |\(\)", " ".join(texts))
    assert ("simulated galaxies" in texts[0]) == (name != "awkward")


@pytest.mark.slow
def test_a_null_result_has_its_interval_losses_and_detectable_effect(study):
    text, effect = about(study("full"), "adds information"), study("full").added_value
    assert "do not show that local density" in text
    quoted = numbers(re.search(r"its coefficient is (.*?\))", text)[1])
    row = effect.headline.iloc[0]
    assert quoted == pytest.approx([row["mean"], 95, row["low"], row["high"]], abs=0.006)
    assert "no galaxy was lost" in text
    reach = numbers(re.search(r"A coefficient (.*?) would", text)[1])
    assert reach == pytest.approx([effect.detectable, effect.detectable_negative], rel=0.05)


def test_an_environment_that_matters_gets_the_opposite_finding(study):
    text = about(study("environment matters"), "adds information")
    assert "do not show" not in text
    _, _, low, high = numbers(re.search(r"its coefficient is (.*?\))", text)[1])
    assert 0 < low < 1.5 < high
    assert "local density" in about(study("environment matters"), "the best by")


def test_without_an_environment_column_the_test_is_reported_as_skipped(study, awkward):
    own = study("awkward")
    assert "no local density" in about(own, "Skipped: added value")
    assert "adds information" not in " ".join(findings(own))
    assert all(name in about(own, "the best by") for name in awkward)
    assert f"cuts removed {own.cuts['removed'].sum()} galaxies" in findings(own)[0]
    assert awkward[1] in about(own, "not remove galaxies at random")


def test_rows_lost_to_the_model_stand_beside_the_interval(tmp_path):
    table = kinreg.load_survey("simulated", n=600).to_frame()
    table.loc[table.index[:50], "log_sfr"] = np.nan
    table.to_csv(tmp_path / "mine.csv", index=False)
    own = kinreg.run(
        kinreg.Settings(
            survey={"name": "table", "path": tmp_path / "mine.csv"},
            model={"predictors": ["log_mass", "log_sfr"]},
            added_value={"simulations": 0, "stress": False},
            **{step: {"enabled": False} for step in ("search", "lasso", "checks", "straight_line")},
        )
    )
    text = about(own, "adds information")
    assert (
        "550 simulated galaxies; cuts removed 50 galaxies (50 for want of star-formation rate)"
        in text
    )
    assert "Given stellar mass alone, on all 600 galaxies" in text


def test_steps_that_are_off_leave_no_sentence(study):
    sample, model = findings(study("steps off"))
    assert "600 simulated galaxies" in sample
    assert "uses stellar mass (as the settings ask)" in model


def test_an_unbounded_coefficient_gets_no_number(study):
    text = about(study("separated"), "adopted model")
    assert "for stellar mass" in text
    assert "no finite maximum-likelihood estimate for intercept and roundness" in text
    assert not re.search(r"\d for round", text)
    assert "AIC has no standard error" in about(study("separated"), "runner-up")


def test_several_classes_are_each_counted_and_predicted(study):
    own = study("three classes")
    for name, count in zip(own.fit.classes, own.fit.card.counts, strict=True):
        assert f"{count} in class “{name}”" in findings(own)[0]
    shares = re.findall(r"([\d.]+)% [^(%]*\(±", about(own, "the model expects"))
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.2)
    assert "2 simultaneous 95% intervals" in about(own, "adds information")


def test_failed_subsets_are_counted(study):
    text = about(study("failures and terms"), "the best by")
    assert "Of 3 models" in text
    assert "Another 1 could not be scored" in text


def test_the_intercept_alone_is_named_and_has_no_auc(study):
    assert "uses the intercept alone" in about(study("intercept only"), "adopted model")
    assert "ROC" not in about(study("intercept only"), "Brier")


@pytest.mark.parametrize(
    ("gap", "error", "words"),
    [
        (0.01, 0.5, "tied within Monte Carlo error"),
        (0.5, 0.01, "too little to tell"),
        (9.0, 5.0, "too little to tell"),
        (9.0, 2.0, "by 9.0 ± 2.0, a clear margin"),
    ],
)
def test_a_win_is_judged_by_its_errors(study, gap, error, words):
    search = study("environment matters").search
    table = search.table.head(2).assign(
        elpd_loo=[0, -gap], elpd_loo_diff=[0, -gap], elpd_loo_diff_se=[0, error], elpd_loo_mcse=0.02
    )
    changed = replace(study("environment matters"), search=replace(search, table=table))
    assert words in about(changed, "runner-up")


@pytest.mark.parametrize(
    "name", [FULL, *(name for name in STUDIES if name not in ("awkward", "three classes"))]
)
def test_findings_show_no_code_names_and_no_logs(study, name):
    text = " ".join(findings(study(name)))
    assert not re.findall(r"\b[a-z]+_\w+|\b[a-z]+20\d\d\b|\b(?:cr|bs|gp)\(", text)


@pytest.mark.slow
def test_a_coefficient_that_its_prior_sets_is_a_bound_everywhere(study, written):
    own = study("full")
    limit = own.fit.bounds["round"].value
    text = about(own, "adopted model uses")
    assert f"a value above {limit:+.1f} for roundness" in text
    assert not re.search(r"± [\d.]+ for roundness", text)
    for table in ("coefficients", "robustness"):
        assert f"$>$ {limit:+.1f}" in (written("full") / f"tables/{table}.tex").read_text()
    assert own.tables()["coefficients"].set_index("coefficient").loc["round", "bound"][0] == ">"
    assert "sets the size for roundness" in (written("full") / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [(0.0005, 0.0012, "0.0005 ± 0.0012"), (0.0005, 0.4, "0.0005 ± 0.40"), (12.34, 5, "12.3 ± 5.0")],
)
def test_a_small_lead_is_not_rounded_to_zero(value, error, text):
    assert wording.with_error(value, error) == text


def test_a_p_value_at_the_simulations_floor_is_a_limit():
    assert (wording.p_value(1 / 400, 1 / 400), wording.p_value(0.02, 1 / 400)) == (
        "p ≤ 0.0025",
        "p = 0.02",
    )


def test_the_robustness_sentence_counts_what_its_table_shows():
    """The winner among noise changes by ties and by chance, while the model given never does."""
    grid = {
        "boundaries": [],
        "correction_sets": [],
        "sfr_floors": [],
        "mass_limits": [9.8, 10, 10.2],
    }
    off = {step: {"enabled": False} for step in ("lasso", "checks", "added_value", "straight_line")}
    own = kinreg.run(
        kinreg.Settings(
            survey={"name": "simulated", "n": 600},
            search={"predictors": ["log_mass", "log_re", "redshift", "log_sigma5"]},
            model={"predictors": ["log_mass"]},
            robustness=grid,
            **off,
        )
    )
    table = own.robustness.table.iloc[1:]
    same = table["same_choice"].sum()
    assert f"winner is the same in {same} of {len(table)} variants" in about(own, "variants")
    differs = table["best"] != own.robustness.table["best"].iloc[0]
    assert (table["same_choice"] == (~differs | table["note"].str.contains("tied"))).all()


@given(st.floats(-50, 50), st.floats(0.1, 10), st.integers(-12, 12))
def test_an_interval_keeps_its_ends_in_any_units(middle, half, power):
    ends = np.array([middle - half, middle + half]) * 10.0**power
    assert numbers(wording.span(*ends)) == pytest.approx(ends, abs=0.05 * half * 10.0**power)


def test_findings_and_tables_need_no_matplotlib():
    code = "import sys, kinreg.report as r; r.findings, r.write_tables; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"kinreg.report.latex" in loaded
    assert b"matplotlib" not in loaded
