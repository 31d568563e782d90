import numpy as np
import pandas as pd
import pytest

from kinreg import KinregError
from kinreg.catalogue import Declared, measurements

DISCS = np.linspace(0.02, 0.8, 50)


def mapped(name, label, values, unit=None):
    table = pd.DataFrame({label: values})
    table.attrs["units"] = {label: unit} if unit else {}
    return measurements(Declared(columns={name: label}).apply(table).table, name)


@pytest.mark.parametrize(
    ("name", "label", "values"),
    [
        ("log_sfr", "SFR", [0.02, 0.5, 3.1]),
        ("log_sfr", "SFR", [-0.05, 0.0, 0.4, 2.0, -1]),
        ("log_sfr", "SFR", [1.5]),
        ("log_sfr", "ln_sfr", [-2.0, 1.0]),
        ("log_sfr", "catalog_sfr", [0.3, 1.0]),
        ("log_re", "Re", [1.6, 1.9, 2.1]),
        ("log_re", "logRe_arcsec", [0.5, 0.9]),
        ("log_mass", "Mstar", [3.2, 5.5, 11.0]),
        ("log_mass", "M_1e10", [8.2, 11.0]),
        ("log_sigma5", "S5", [0.5, 2.0, 3.1]),
        ("log_age", "Age", [1.1, 4.0, 9.0]),
        ("log_halo", "Mh", [1e12, 3e13]),
        ("ellipticity", "shape", [0.3, 0.6]),
        ("ellipticity", "ellip", np.sqrt(1 - (1 - DISCS) ** 2)),
        ("ellipticity", "q", DISCS),
    ],
)
def test_what_nothing_settles_is_asked(name, label, values):
    with pytest.raises(KinregError, match=r"scale = |kind = |unit = "):
        mapped(name, label, values)


@pytest.mark.parametrize(
    ("name", "label", "values"),
    [
        ("log_sfr", "logSFR", [0.2, 1.1]),
        ("log_sfr", "SFR_log", [0.2]),
        ("log_sfr", "sfr_tot_p50", [-1.4, 0.2, 0.9]),
        ("log_sfr", "SFR", [-1.0]),
        ("log_re", "lgRe", [1.2, 1.5]),
        ("log_re", "size", [-0.2, 0.4, 0.9]),
        ("log_mass", "Mstar", [11.6, 11.9]),
        ("log_mass", "logM", [5.5, 6.0]),
        ("ellipticity", "eps", [0.7]),
        ("ellipticity", "shape", DISCS),
        ("ellipticity", "Ellipticity", np.linspace(0.7, 0.9, 50)),
    ],
)
def test_a_name_or_the_values_can_settle_it(name, label, values):
    np.testing.assert_array_equal(mapped(name, label, values), values)


@pytest.mark.parametrize("label", ["BA", "b/a", "nsa_elpetro_ba", "expAB_r", "axis_ratio", "q"])
def test_an_axis_ratio_is_known_by_its_name(label):
    np.testing.assert_allclose(mapped("ellipticity", label, [0.8, 0.3]), [0.2, 0.7])


def test_logarithms_under_a_linear_unit_are_not_taken_for_non_detections():
    with pytest.raises(KinregError, match="nothing settles"):
        mapped("log_sfr", "SFR", [-2.0, -1.2, 0.3], unit="Msun/yr")


@pytest.mark.parametrize(
    ("name", "values"),
    [("log_re", [0.9, 1.6, 2.4, 3.1]), ("log_re", [4.2]), ("log_mass", [0.8, 3.5, 6.0, 12.0])],
)
def test_a_short_column_of_linear_values_under_a_standard_name_is_refused(name, values):
    with pytest.raises(KinregError, match='scale = "linear"'):
        measurements(pd.DataFrame({name: values}), name)


def test_pipe3ds_eccentricity_is_not_taken_for_an_ellipticity(shared):
    with pytest.raises(KinregError, match="eccentricity"):
        Declared(columns={"ellipticity": "ellip"}, hdu=1).apply(
            shared / "data" / "manga" / "manga.Pipe3D-v2_1_2.fits"
        )


def test_logarithms_that_are_said_to_be_linear_are_not_floored():
    table, spec = {"S": [-2.0, -1.2, 0.3], "log_mass": [10] * 3}, {"from": "S", "scale": "linear"}
    with pytest.raises(KinregError, match="look like logarithms"):
        Declared(columns={"log_sfr": spec}).apply(table)
    assert (
        Declared(columns={"log_sfr": spec | {"real": True}}).apply(table).table["log_sfr"][0] == -2
    )
