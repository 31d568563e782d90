"""Interactions, splines and categories."""

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

import kinreg
from kinreg.regression.problem import Problem
from kinreg.regression.terms import Term, design_matrix


def residual(x, target):
    return np.abs(x @ np.linalg.lstsq(x, target)[0] - target).max()


@pytest.fixture
def table(galaxies):
    return galaxies.assign(morph=np.resize(["S0", "E", "Sp"], 400))


@pytest.mark.parametrize(
    ("term", "formula"),
    [
        ("log_mass*log_sfr", "log_mass*log_sfr"),
        ("bs(log_mass, df=5)", "bs(log_mass, df=5)"),
        ("bs(log_mass, knots=[11], degree=1)", "log_mass + np.maximum(log_mass - 11, 0)"),
        ("cr(log_mass)", "cr(log_mass, df=3, constraints='center')"),
        ("C(morph)*log_mass", "C(morph)*log_mass"),
    ],
)
def test_a_term_spans_what_its_formula_spans(table, term, formula):
    x = Problem.build(table, predictors=[term]).design.x
    expected = np.asarray(model_matrix(formula, table))
    assert x.shape == expected.shape
    assert residual(x, expected) < 1e-8


def test_stored_terms_give_a_row_its_training_values_alone(table):
    problem = Problem.build(table, predictors=["cr(log_mass)", "bs(noise)", "C(morph)*log_sfr"])
    stored = [Term.model_validate_json(term.model_dump_json()) for term in problem.terms]
    np.testing.assert_allclose(design_matrix(stored, table[7:8]), problem.design.x[7:8], atol=1e-12)


def test_missing_input_and_unseen_levels_are_missing(table):
    terms = Problem.build(table, predictors=["cr(log_mass)", "C(morph)"]).terms
    rows = pd.DataFrame({"log_mass": [np.nan, 10, 12.9], "morph": ["E", "Irr", "E"]})
    assert np.isnan(design_matrix(terms, rows)).any(axis=1).tolist() == [True, True, False]


def test_a_column_named_like_a_formula_is_a_column(table):
    table["M*(a:b)"] = table["noise"]
    problem = Problem.build(table, predictors=["M*(a:b)", "cr(`M*(a:b)`, df=2)"])
    assert problem.design.shape == (1, 4)


@pytest.mark.parametrize(
    "term",
    ["open('made', 'w')", "bs(log_mass, df=open('made', 'w'))", "np.log(log_mass)", "log_mass:("],
)
def test_a_term_is_never_run_as_code(table, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kinreg.KinregError, match="neither a column nor a term"):
        Problem.build(table, predictors=[term])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("term", ["cr(round)", "bs(log_mass, knots=[20])", "cr(log_mass, df='a')"])
def test_an_impossible_spline_is_refused(table, term):
    with pytest.raises(kinreg.KinregError, match="cannot be built"):
        Problem.build(table, predictors=[term])
