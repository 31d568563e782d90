from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import kinreg
from kinreg import Conventions, KinregError
from kinreg.catalogue import convert
from kinreg.classification.classifying import classify_sample, lambda_column, outcome_column
from kinreg_multinomial.boundaries import Labels

BOTH = ["seeing", "edge_on"]


@pytest.fixture(scope="module")
def sample():
    return kinreg.load_survey("simulated", n=600, corrections=BOTH)


def test_every_row_is_kept_and_junk_gets_no_class():
    columns = {"LAMBDA_R": [0.05, 0.5, np.nan, -99, 0.05], "Ellipticity": [0.1, 0.1, 0.1, 0.1, 1.5]}
    table = pd.DataFrame(columns, index=[4, 4, 2, 9, 0])
    before, result = table.copy(), kinreg.classify(table)
    assert result["slow"].tolist() == [True, False, pd.NA, pd.NA, pd.NA]
    assert result.index.equals(table.index)
    assert result["round"].isna().tolist() == [False] * 4 + [True]
    assert kinreg.classify(Table(columns))["slow"].tolist() == result["slow"].tolist()
    pd.testing.assert_frame_equal(table, before)


def test_the_notes_count_what_each_correction_changes(sample):
    table = sample.table.assign(psf_fwhm=sample.table["psf_fwhm"].mask(sample.table.index < 3))
    plain, seeing = (kinreg.classify(table, corrections=c)["slow"] for c in ([], ["seeing"]))
    notes = " ".join(classify_sample(replace(sample, table=table)).notes)
    assert f"seeing correction changes {(plain != seeing).sum()} labels" in notes
    assert "3 galaxies have none" in notes


def test_classifying_again_starts_afresh(sample):
    once = classify_sample(sample)
    assert (outcome_column(once), lambda_column(once)) == ("slow", "lambda_r_edge_on")
    assert once.conventions.label.corrections == tuple(BOTH)
    pd.testing.assert_frame_equal(kinreg.classify(once.table, corrections=BOTH[::-1]), once.table)
    assert classify_sample(once).notes == once.notes
    bands = classify_sample(once, "lambda_bands", [])
    assert (outcome_column(bands), lambda_column(bands)) == ("kinematic_class", "lambda_r")
    assert not {"slow", "lambda_r_seeing"} & set(bands.table)


def test_a_correction_that_the_catalogue_holds_is_not_applied_again(sample):
    expected = kinreg.classify(sample)
    table = sample.table.assign(lambda_r=expected["lambda_r_seeing"])
    held = replace(sample, table=table, conventions=Conventions(lambda_corrections=["seeing"]))
    np.testing.assert_array_equal(
        kinreg.classify(held)["lambda_r_edge_on"], expected["lambda_r_edge_on"]
    )
    assert classify_sample(held, corrections=[]).conventions.label.corrections == ("seeing",)
    with pytest.raises(KinregError, match="before the edge_on one"):
        kinreg.classify(replace(sample, conventions=Conventions(lambda_corrections=["edge_on"])))


def test_the_seeing_correction_does_not_depend_on_conventions(sample):
    other = convert(sample, Conventions(h=1, omega_m=0.25, size="major"))
    np.testing.assert_allclose(*(kinreg.classify(s)["lambda_r_seeing"] for s in (sample, other)))


def test_a_users_own_labels_are_not_overwritten():
    table = pd.DataFrame({"lambda_r": [0.05, 0.5], "ellipticity": 0.1, "slow": ["no", "yes"]})
    result = kinreg.classify(table)
    assert result["slow_catalogued"].tolist() == ["no", "yes"]
    again = kinreg.classify(result, "labels", column="slow", slow="yes")
    assert again["slow"].tolist() == [False, True]


def test_missing_columns_and_unknown_corrections_are_explained(sample):
    with pytest.raises(KinregError, match=r"'psf_fwhm'.*leave 'seeing' out"):
        kinreg.classify(sample.table.drop(columns="psf_fwhm"))
    with pytest.raises(KinregError, match="'lambda_r', which the cappellari2016 boundary"):
        kinreg.classify(sample.table.drop(columns="lambda_r"))
    with pytest.raises(KinregError, match="Did you mean 'edge_on'"):
        kinreg.classify(sample, corrections=["edge-on"])


@pytest.mark.parametrize("answer", [lambda t: [True], lambda t: t["lambda_r"]])
def test_a_boundary_with_a_wrong_answer_is_named(sample, answer):
    class Wrong(kinreg.Boundary):
        name = "wrong"

        def classify(self, table):
            return answer(table)

    with pytest.raises(KinregError, match="The wrong boundary must return"):
        kinreg.classify(sample, Wrong())


class Annotated(kinreg.Boundary):
    name = "annotated"
    needs: tuple[str, ...] = ("v_sigma",)

    def classify(self, table):
        return (table["v_sigma"] < 0.2).sort_index(ascending=False)


class OverAProperty(Labels):
    needs: tuple[str, ...] = ("v_sigma",)
    column: str = "x"
    classify = Annotated.classify


@pytest.mark.parametrize("boundary", [Annotated, OverAProperty])
def test_needs_may_be_annotated_and_an_answer_follows_its_index(boundary):
    result = kinreg.classify({"v_sigma": [0.1, 0.9, np.nan, -99]}, boundary())
    assert result["slow"].tolist() == [True, False, pd.NA, pd.NA]
    assert "needs" not in boundary.model_fields


def test_a_boundary_may_give_probabilities():
    class Votes(kinreg.Boundary):
        name = "votes"
        needs = ("votes",)

        def classify(self, table):
            return table["votes"] / 4

    np.testing.assert_array_equal(
        kinreg.classify({"votes": [1, 4, None]}, Votes())["slow"], [0.25, 1, np.nan]
    )


def test_the_probability_of_being_slow_is_the_normal_tail():
    columns = {
        "lambda_r": [0.13, 0.15, 0.1, 0.1, 0.05],
        "ellipticity": [0.2, 0.2, 0.2, 0.5, np.nan],
    }
    table = pd.DataFrame(columns).assign(lambda_r_err=[0.02, 0.02, np.nan, 0.02, 0.02])
    sample = classify_sample(table, {"name": "cappellari2016", "probabilistic": True})
    np.testing.assert_allclose(sample.table["slow"], [0.5, 0.158655, 1, 0, np.nan], atol=1e-4)
    assert sample.conventions.label == classify_sample(table).conventions.label
    with pytest.raises(KinregError, match="'lambda_r_err'"):
        kinreg.classify(columns, probabilistic=True)
    with pytest.raises(KinregError, match="divides slow from fast"):
        kinreg.classify(table, "lambda_bands", probabilistic=True)


def test_the_error_of_spin_is_carried_through_the_corrections(sample):
    few = sample.table.nsmallest(60, "lambda_r")[::3].assign(lambda_r_err=0.03)
    many = few.loc[few.index.repeat(2000)]
    noisy = np.random.default_rng(0).normal(many["lambda_r"], 0.03).clip(0, 1)
    shares = (
        kinreg.classify(many.assign(lambda_r=noisy))["slow"].groupby(level=0, sort=False).mean()
    )
    assert shares.between(0.1, 0.9).sum() > 5
    np.testing.assert_allclose(
        kinreg.classify(few, probabilistic=True)["slow"], shares.astype(float), atol=0.04
    )


def test_a_correction_of_ones_own_runs_in_its_turn_and_is_checked(sample):
    class Scaled(kinreg.Correction):
        name = "scaled"
        by: float = 0.5

        def correct(self, table, conventions):
            return table["lambda_r"] * self.by

    result = classify_sample(sample, corrections=["edge_on", Scaled(), "seeing"])
    label, table = result.conventions.label, result.table
    assert (label.corrections, label.options) == (
        ("seeing", "scaled", "edge_on"),
        {"scaled.by": 0.5},
    )
    np.testing.assert_allclose(table["lambda_r_scaled"], table["lambda_r_seeing"] / 2)
    assert "lambda_r_scaled" not in kinreg.classify(result)
    with pytest.raises(KinregError, match="between 0 and 1"):
        kinreg.classify(sample, corrections=[Scaled(by=9)])
