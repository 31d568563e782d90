"""Errors and limits go wherever their values go."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.catalogue import (
    Declared,
    ZeroPoint,
    convert,
    measurements,
    shift_zero_points,
    upper_limits,
)

nan = np.nan


@pytest.mark.parametrize(
    ("name", "spec", "value"),
    [
        ("log_mass", {"unit": "1e10 Msun"}, 4.0),
        ("log_mass", {"scale": "log"}, 10.0),
        ("log_sfr", {"scale": "linear"}, 2.0),
        ("log_re", {"unit": "arcsec", "axis": "major"}, 6.0),
        ("ellipticity", {"kind": "axis_ratio"}, 0.6),
        ("ellipticity", {"kind": "eccentricity"}, 0.8),
        ("redshift", {"unit": "km/s"}, 9000.0),
        ("psf_fwhm", {"scale": "log"}, 0.3),
        ("log_halo", {"scale": "linear"}, 1e13),
        ("sigma", {}, 150.0),
    ],
)
@pytest.mark.parametrize("label", ["X_err", "e_X"])
def test_an_error_is_the_scatter_of_the_converted_values(name, spec, value, label):
    error = 1e-3 * value
    table = pd.DataFrame({"X": [value - error, value, value + error], label: error})
    mapped = Declared(columns={name: {"from": "X", **spec}}).apply(
        table.assign(redshift=0.05, ellipticity=0.3)
    )
    expected = np.ptp(mapped.table[name]) / 2
    assert mapped.table[f"{name}_err"][1] == pytest.approx(expected, rel=1e-3)


def test_a_replaced_column_loses_its_errors_and_limits():
    table = {"log_sfr": [0.0], "log_sfr_err": [0.1], "l_log_sfr": ["<"], "logS": [1.0]}
    mapped = Declared(columns={"log_sfr": "logS"}).apply(table).table
    assert list(mapped) == ["log_sfr", "logS"]
    stated = Declared(columns={"log_sfr": {"from": "logS", "error": 0.3}}).apply(table).table
    assert stated["log_sfr_err"].item() == 0.3


def test_a_limit_is_no_measurement_and_is_converted_like_one():
    table = {"SFR": ["<0.01", "10", ">100", "<10"], "log_mass": [10] * 4}
    columns = {"log_sfr": {"from": "SFR", "scale": "linear"}}
    sample = kinreg.load_survey("table", path=table, columns=columns, h=1.4)
    shift = 2 * np.log10(2)
    np.testing.assert_allclose(measurements(sample.table, "log_sfr") - shift, [nan, 1, nan, nan])
    np.testing.assert_allclose(upper_limits(sample.table, "log_sfr") - shift, [-2, nan, nan, 1])
    np.testing.assert_array_equal(sample.table["quenched"], [1, 0, 0, nan])


def test_a_named_flag_marks_limits_and_an_axis_ratio_turns_them_round():
    spec = {"from": "BA", "kind": "axis_ratio", "limit": "F"}
    table = Declared(columns={"ellipticity": spec}).apply({"BA": [0.5, 0.5], "F": [1, 0]}).table
    assert table["l_ellipticity"].fillna("").tolist() == [">", ""]


def test_a_luminosity_is_not_taken_for_a_limit_flag():
    assert measurements(pd.DataFrame({"X": [3.0], "L_X": [1.0]}), "X").tolist() == [3]


def test_a_non_detection_can_be_a_limit():
    table = {"S": [1.0, 0.0, -0.1], "S_err": [0.1, 0.05, nan], "log_mass": [10] * 3}
    options = {"path": table, "columns": {"log_sfr": {"from": "S", "scale": "linear"}}}
    assert kinreg.load_survey("table", **options).table["log_sfr"].tolist() == [0, -2, -2]
    limited = kinreg.load_survey("table", **options, sfr_nondetections="limit").table
    np.testing.assert_allclose(upper_limits(limited, "log_sfr"), [nan, -1, -2])


def test_a_survey_that_only_floors_its_rates_still_gives_limits():
    class Floored(kinreg.Survey):
        name = "floored"

        def read(self):
            return pd.DataFrame({"log_mass": 10.0, "log_sfr": [0, 10 + self.sfr_floor]})

    table = Floored(sfr_nondetections="limit").load().table
    np.testing.assert_array_equal(upper_limits(table, "log_sfr"), [nan, -2])


def test_a_join_keeps_each_column_with_its_own_companions():
    sample = Sample(pd.DataFrame({"id": [1, 2], "x": [1.0, 2.0]}))
    other = pd.DataFrame({"id": [2, 1], "x": [5.0, 6.0], "x_err": 0.5, "l_x": ["<", ""], "y": 0})
    table = sample.join(other).table
    assert measurements(table, "x").tolist() == [1, 2]
    assert "x_err" not in table
    np.testing.assert_array_equal(upper_limits(table, "x_joined"), [nan, 5])
    for columns, name in ((["x"], "x"), ({"z": "x"}, "z")):
        taken = Sample(sample.table[["id"]]).join(other, columns=columns).table
        assert list(taken)[2:] == [name, f"{name}_err", f"l_{name}"]


def test_a_zero_point_moves_limits_flags_and_derived_columns_once():
    table = pd.DataFrame({"log_mass": 10.0, "log_sfr": [-0.9, -2], "l_log_sfr": ["", "<"]})
    sample = kinreg.load_survey("table", path=table, sfr_kind="fibre").derive(
        s="log_sfr - log_mass"
    )
    points = {"log_sfr": ZeroPoint(offset=0.2, error=0.03, reference="GSWLC")}
    shifted = shift_zero_points(shift_zero_points(sample, points, "total"), points)
    np.testing.assert_allclose(
        shifted.table[["log_sfr", "quenched", "s"]].T, [[-1.1, -2.2], [1, 1], [-11.1, nan]]
    )
    carried = convert(kinreg.catalogue.as_sample(shifted.table), Conventions(h=1)).conventions
    assert (carried.zero_points, carried.sfr_kind) == (points, "total")
    redone = shift_zero_points(shifted, {"log_sfr": ZeroPoint(offset=0.1, error=0.01)})
    assert redone.table["log_sfr"][0] == pytest.approx(-1)
    with pytest.raises(KinregError, match="follows from"):
        shift_zero_points(sample, {"s": points["log_sfr"]})
