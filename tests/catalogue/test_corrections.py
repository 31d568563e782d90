import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kinreg
from kinreg.catalogue import kpc_per_arcsec, measurements
from kinreg_corrections.edge_on import project_edge_on


def test_deprojection_matches_the_reference(sami):
    sami = sami[sami["ellipticity"] >= 0.05]  # the table's floor on ε is lower
    ours = project_edge_on(sami["lambda_r_seeing"].to_numpy(), sami["ellipticity"].to_numpy())
    np.testing.assert_allclose(ours, sami["lambda_r_edge_on"], atol=1e-5)


@given(st.floats(0.2, 0.94), st.floats(25, 90))
def test_deprojection_undoes_the_projection_of_a_model_rotator(intrinsic, degrees):
    e, delta, i = np.sqrt(1 - (1 - intrinsic) ** 2), 0.7 * intrinsic, np.radians(degrees)
    omega = 0.5 * (np.arcsin(e) / np.sqrt(1 - e**2) - e) / (e - np.arcsin(e) * np.sqrt(1 - e**2))
    v = 1.1 * np.sqrt(((1 - delta) * omega - 1) / (0.15 * (1 - delta) * omega + 1))
    seen = v * np.sin(i) / np.sqrt(1 - delta * np.cos(i) ** 2)
    ellipticity = 1 - np.sqrt(1 - (e * np.sin(i)) ** 2)
    assume(ellipticity >= 0.05)
    ours = project_edge_on(np.array([seen / np.hypot(1, seen)]), np.array([ellipticity]))
    assert ours[0] == pytest.approx(v / np.hypot(1, v), abs=1e-5)


@given(st.floats(0, 1), st.floats(0, 0.999))
def test_deprojection_never_slows_a_galaxy(lambda_r, ellipticity):
    ours = project_edge_on(np.array([lambda_r]), np.array([ellipticity]))[0]
    assert lambda_r - 1e-12 <= ours <= 1 + 1e-12


def test_deprojection_matches_the_sami_teams_own(shared):
    team = kinreg.read_table(shared / "data" / "manga-more" / "SMaNGA_MPL10_DR3.fits")
    columns = {"lambda_r": "LAMBDAR_RE", "ellipticity": "ELLIP", "theirs": "LAMBDAR_RE_EO"}
    table = pd.DataFrame({name: measurements(team, own) for name, own in columns.items()}).dropna()
    ours = kinreg.classify(table, corrections=["edge_on"])["lambda_r_edge_on"]
    assert len(table) == 73
    np.testing.assert_allclose(ours, table["theirs"], atol=0.05)


def test_a_round_giant_stays_slow():
    giant = {"lambda_r": [0.06], "ellipticity": [0.01]}
    assert kinreg.classify(giant, corrections=["edge_on"])["slow"].item()


def blurred(width, **columns):
    """Galaxies whose PSF has a σ of `width` semi-major axes."""
    radius = np.log10(kpc_per_arcsec(0.05) * np.sqrt(0.9))
    fixed = {"ellipticity": 0.1, "redshift": 0.05, "log_re": radius, "psf_fwhm": 2.355 * width}
    return pd.DataFrame(columns).assign(**fixed)


def test_seeing_at_a_point_worked_by_hand():
    # x = 1, ε = 0.1, n = 10: Δ = 7.44 / (1 + e^7.9) - 0.34 - 0.011 - 0.278 + 0.098 = -0.528243
    table = kinreg.classify(blurred(1, lambda_r=[0.1, 0.9], sersic_n=10), corrections="seeing")
    np.testing.assert_allclose(table["lambda_r_seeing"], [0.1 * 10**0.528243, 1.0], rtol=1e-5)


def test_grahams_correction_at_a_point_worked_by_hand():
    table = blurred(0.47, lambda_r=[0.1, 0.1], sersic_n=[2, 4])
    ours = kinreg.classify(table, corrections=["seeing_graham"])["lambda_r_seeing"]
    np.testing.assert_allclose(ours, 0.1 * 2**0.84 * np.array([1, 1.2444]), rtol=1e-5)


def test_a_surveys_own_correction_is_recorded_and_stands_for_its_effect():
    own = kinreg.Conventions(lambda_corrections=["seeing_graham"])
    sample = kinreg.Sample(blurred(0.3, lambda_r=[0.1]), conventions=own)
    classified = kinreg.classify_sample(sample, corrections=["seeing", "edge_on"])
    assert classified.table["lambda_r_seeing"].item() == 0.1
    assert classified.conventions.label.corrections == ("seeing_graham", "edge_on")
    with pytest.raises(kinreg.KinregError, match="both correct λ for seeing"):
        kinreg.classify(sample, corrections=["seeing", "seeing_graham"])
    with pytest.raises(kinreg.KinregError, match="Did you mean 'seeing'"):
        kinreg.load_survey("table", path=blurred(0.3, lambda_r=[0.1]), lambda_corrections="seing")
