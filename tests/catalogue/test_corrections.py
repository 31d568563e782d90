import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinreg.catalogue.corrections import correct_for_seeing, project_edge_on


def test_deprojection_matches_the_reference(sami):
    ours = project_edge_on(sami["lambda_r_seeing"].to_numpy(), sami["ellipticity"].to_numpy())
    np.testing.assert_allclose(ours, sami["lambda_r_edge_on"], atol=1e-5)


@given(st.floats(0.2, 0.94), st.floats(25, 90))
def test_deprojection_undoes_the_projection_of_a_model_rotator(intrinsic, degrees):
    e, delta, i = np.sqrt(1 - (1 - intrinsic) ** 2), 0.7 * intrinsic, np.radians(degrees)
    omega = 0.5 * (np.arcsin(e) / np.sqrt(1 - e**2) - e) / (e - np.arcsin(e) * np.sqrt(1 - e**2))
    v = 1.1 * np.sqrt(((1 - delta) * omega - 1) / (0.15 * (1 - delta) * omega + 1))
    seen = v * np.sin(i) / np.sqrt(1 - delta * np.cos(i) ** 2)
    ellipticity = 1 - np.sqrt(1 - (e * np.sin(i)) ** 2)
    ours = project_edge_on(np.array([seen / np.hypot(1, seen)]), np.array([ellipticity]))
    assert ours[0] == pytest.approx(v / np.hypot(1, v), abs=1e-5)


@given(st.floats(0, 1), st.floats(0, 0.999))
def test_deprojection_never_slows_a_galaxy(lambda_r, ellipticity):
    ours = project_edge_on(np.array([lambda_r]), np.array([ellipticity]))[0]
    assert lambda_r - 1e-12 <= ours <= 1 + 1e-12


def test_seeing_at_a_point_worked_by_hand():
    # x = 1, ε = 0.1, n = 10: Δ = 7.44 / (1 + e^7.9) - 0.34 - 0.011 - 0.278 + 0.098 = -0.528243
    ours = correct_for_seeing(np.array([0.1, 0.9]), np.array(0.1), np.array(2.355), 10.0)
    np.testing.assert_allclose(ours, [0.1 * 10**0.528243, 1.0], rtol=1e-5)
