from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import kinreg
from kinreg import Conventions, KinregError
from kinreg.catalogue import convert
from kinreg.classification.classifying import classify_sample, lambda_column, outcome_column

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
