"""Interactions, splines and categories."""

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

import kinreg
from kinreg.regression.formula import parse_predictors
from kinreg.regression.learning import learn_terms
from kinreg.regression.levels import categories
from kinreg.regression.problem import Problem
from kinreg.regression.terms import Term, design_columns, design_matrix, model_rows


def residual(x, target):
    return np.abs(x @ np.linalg.lstsq(x, target)[0] - target).max()


def learned(table, *predictors):
    return learn_terms(parse_predictors(predictors, table), table)


@pytest.fixture
def table(galaxies):
    return galaxies.assign(
        morph=np.resize(["S0", "E", "Sp"], 400),
        env=np.resize(["a", "b"], 400),
        round=(galaxies["ellipticity"] < 0.4).astype(float),
    )


@pytest.mark.parametrize(
    ("term", "formula"),
    [
        ("log_mass*log_sfr", "log_mass*log_sfr"),
        ("bs(log_mass, df=5)", "bs(log_mass, df=5)"),
        ("bs(log_mass, knots=[11], degree=1)", "log_mass + np.maximum(log_mass - 11, 0)"),
        ("cr(log_mass)", "cr(log_mass, df=3, constraints='center')"),
        ("morph*log_mass", "C(morph)*log_mass"),
        *(
            (formula, formula)
            for formula in (
                "C(morph)*log_mass",
                "C(morph):log_mass",
                "C(morph) + C(morph):log_mass",
                "log_mass + C(morph):log_mass",
                "C(morph) + C(morph):C(env)",
                "C(morph):log_mass + C(env):log_mass",
                "log_mass:log_sfr",
                "log_mass + log_mass:round",
                "log_mass:noise + log_sfr:noise + log_mass:log_sfr:noise",
                "(log_mass + log_sfr)*C(env)*noise",
                "bs(log_mass, df=4):log_sfr",
            )
        ),
    ],
)
def test_a_term_spans_what_its_formula_spans(table, term, formula):
    x = design_matrix(learned(table, term), table)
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


@pytest.mark.parametrize(
    "term",
    [
        *("log_mass**2", "log_mass^2", "(log_mass + noise)**2", "log_mass:LOG_MASS"),
        *("(log_sfr - log_mass)", "log_sfr/log_mass", "log_mass*noise - 1", "0 + log_mass"),
        *("2*log_mass", "log_mass*log_mass", "gp(noise, noise)"),
    ],
)
def test_arithmetic_is_refused(table, term):
    with pytest.raises(kinreg.KinregError, match="does no arithmetic"):
        learned(table, term)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("C(morph, levels=1)", "levels must be a list"),
        ("C(morph, levels='E')", "levels must be a list"),
        ("C(morph):C(env)", r"Write 'C\(morph\)\*C\(env\)'"),
        ("(log_mass|env)", "only an intercept"),
        ("(1|env/morph)", "nested"),
        ("(1|env):log_mass", "cannot be part of an interaction"),
        ("gp(log_mass)*round", "cannot be part of an interaction"),
        ("gp(log_mass, round)", "'round' has only two values"),
        ("gp(log_mass, same)", "'same' is constant"),
        ("(1|same)", "in one group"),
        ("name", r"400 levels .* \(1\|name\)"),
        ("ring:log_mass", "one slope or two"),
        ("*".join(f"x{i}" for i in range(40)), "more columns than the limit"),
        ("cr(log_mass, df=100):cr(noise, df=100)", "makes 10,000 columns"),
    ],
)
def test_a_refusal_names_its_cause(table, term, message):
    table = table.assign(same=2.0, name=[f"G{i}" for i in range(400)], ring=table["noise"] > 0)
    with pytest.raises(kinreg.KinregError, match=message):
        learned(table, term)


def test_any_name_will_do_inside_a_term(table):
    table = table.rename(columns={"morph": "class", "noise": "lambda", "log_sfr": "log.sfr"})
    terms = learned(table, "C(`class`)", "cr(lambda, df=2)", "log.sfr*round", "C(class)")
    assert [term.inputs for term in terms] == [
        *[("class",), ("lambda",), ("log.sfr",), ("round",), ("log.sfr", "round")]
    ]


SPELLINGS = [
    pd.Series([0.1, 2, 10, -99], dtype="float32"),
    pd.Series([0.1, 2, 10, -99], dtype="float32").astype(float),
    pd.Series([0.1, 2.0, 10.0, np.inf]),
    pd.Series(["0.10", " 2.0", "1e1", "-999"]),
    pd.Series([b"0.1", 2, 10.0, "--"]),
    pd.Series([0.1, 2, 10, -9999], dtype="category"),
]


@pytest.mark.parametrize("values", SPELLINGS)
def test_levels_match_in_any_type_and_sentinels_are_blank(values):
    table = pd.DataFrame({"bar": values})
    assert categories(table, "bar").tolist() == ["0.1", "2", "10", np.nan]
    terms = learned(pd.DataFrame({"bar": [10, 2, 0.1]}), "C(bar, levels=[0.1, 2.0, '10'])")
    expected = [[0, 0], [1, 0], [0, 1], [np.nan, np.nan]]
    np.testing.assert_array_equal(design_matrix(terms, table)[:, 1:], expected)


@pytest.mark.parametrize("values", [[True, False], [1, 0], ["TRUE", "false"], [1.0, 0.0]])
def test_truth_values_match_in_any_type(values):
    terms = learned(pd.DataFrame({"ring": [True, False]}), "C(ring, levels=[True, False])")
    assert design_matrix(terms, pd.DataFrame({"ring": values}))[:, 1].tolist() == [0, 1]


def test_a_fill_value_among_numbered_groups_is_a_group():
    assert categories(pd.DataFrame({"host": [1, 9999]}), "host").isna().sum() == 1
    assert categories(pd.DataFrame({"host": [9998, 9999]}), "host").notna().all()


def test_long_whole_numbers_stay_distinct():
    table = pd.DataFrame({"host": [2**60, 2**60 + 1]})
    assert learned(table, "(1|host)")[0].groups == (str(2**60), str(2**60 + 1))


def test_words_are_a_category_but_numbers_with_a_stray_word_are_not(table):
    assert design_columns(learned(table, "morph")) == ("intercept", "morph[S0]", "morph[Sp]")
    table["noise"] = ["bad", *table["noise"].astype(str)[1:]]
    with pytest.raises(kinreg.KinregError, match="should hold numbers"):
        learned(table, "noise")


def test_new_groups_share_a_number_and_blank_ones_do_not(table):
    rows = pd.DataFrame({"env": ["b", "z", None, "z", "y", "--"]})
    (block,) = model_rows(learned(table, "(1 | env)"), rows).blocks
    assert (block.name, block.size, block.index[0]) == ("env", 2, 1)
    assert (block.index[1:] < 0).all()
    assert block.index[1] == block.index[3]
    assert len(set(block.index[1:])) == 4


def test_a_smooth_shares_its_slopes_and_curves(table):
    terms = learned(table, "LOG_MASS", "gp(log_sfr, log_mass)", "gp(log_mass)")
    assert design_columns(terms) == ("intercept", "LOG_MASS", "log_sfr")
    names = [block.name for block in model_rows(terms, table).blocks]
    assert names == ["gp(LOG_MASS)", "gp(LOG_MASS, log_sfr)", "gp(log_sfr)"]
    assert terms[1].contains(terms[0])


def test_a_departure_has_unit_rms_no_trend_and_stays_level_beyond_the_data(table):
    terms = learned(table, "gp(log_mass, log_sfr, noise)")
    stored = [Term.model_validate_json(term.model_dump_json()) for term in terms]
    rows = model_rows(stored, table)
    edge = {"log_mass": table["log_mass"].max() + np.array([0, 0.5]), "log_sfr": 0.0, "noise": 0.0}
    far = model_rows(stored, pd.DataFrame(edge))
    np.testing.assert_allclose(rows.x.T @ rows.blocks[1].basis, 0, atol=1e-7)
    for block, beyond in zip(rows.blocks, far.blocks, strict=True):
        assert np.square(block.basis).sum(axis=1).mean() == pytest.approx(1)
        np.testing.assert_allclose(beyond.basis[0], beyond.basis[1], atol=1e-12)


@pytest.mark.parametrize("inputs", [("log_mass",), ("log_mass", "log_sfr")])
def test_the_basis_gives_a_squared_exponential_kernel(table, inputs):
    (term,) = learned(table, f"gp({', '.join(inputs)})")
    surface, centred = term.surfaces[-1], term.evaluate(table)
    apart = (centred[:, None] - centred) @ surface.axes / surface.lengths
    plane = design_matrix([term], table)
    detrend = np.eye(400) - plane @ np.linalg.pinv(plane)
    kernel = detrend @ np.exp(-np.square(apart).sum(axis=2) / 2) @ detrend
    basis = surface.basis(centred)
    error = basis @ basis.T - kernel / kernel.diagonal().mean()
    assert np.sqrt(np.square(error).mean()) < 0.01


def test_each_level_gets_its_own_slope_without_a_common_one(table):
    fit = kinreg.fit(table, predictors=["C(env):log_mass", "log_sfr"], seed=1)
    plain = kinreg.fit(table, predictors=["log_mass", "log_sfr"], seed=1).summary()["mean"]
    slopes = fit.summary()["mean"][["C(env)[a]:log_mass", "C(env)[b]:log_mass"]]
    np.testing.assert_allclose(slopes, plain["log_mass"], atol=0.15)
