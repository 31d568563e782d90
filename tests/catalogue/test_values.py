import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

import kinreg
from kinreg import KinregError
from kinreg.catalogue import STANDARD, Declared, identifiers, measurements

nan = np.nan


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("halo", [-99, -999, -9999, np.inf, -np.inf, -98, 99], [*[nan] * 5, -98, 99]),
        ("halo", np.array([-99.9, -9999.99, 1], "f4"), [nan, nan, 1]),
        ("ellipticity", [0, 1.2, -0.1, 1, 0.5], [0, nan, nan, nan, 0.5]),
        ("LOG_MASS", [10.5, 3e10, 0, 11], [10.5, nan, nan, 11]),
        ("round", [0, 1, 2, 0.5], [0, 1, nan, nan]),
        ("weight", [-1, 0, 2.5], [nan, 0, 2.5]),
        ("flag", pd.array([True, None, False]), [1, nan, 0]),
        ("count", pd.array([1, None]), [1, nan]),
        ("count", pd.Categorical([1, 2]), [1, 2]),
        ("x", [" 1.5", "--", None, "−2", "True", 3], [1.5, nan, nan, -2, 1, 3]),
        ("ra", ["12:30:00", "01 00 36.0", "10.5"], [187.5, 15.15, 10.5]),
        ("dec", ["-00:30:00", "+10d30m36s"], [-0.5, 10.51]),
        ("dec", ["+20 15.6", "−00 30"], [20.26, -0.5]),
        ("ra", ["12h30m", "12d30m00s"], [187.5, 12.5]),
        ("ra", ["187:30:00", "12:30:00"], [187.5, 12.5]),
    ],
)
def test_only_measurements_come_out(name, given, expected):
    table = pd.DataFrame({name: given})
    before = table.copy()
    np.testing.assert_allclose(measurements(table, name.lower()), expected)
    pd.testing.assert_frame_equal(table, before)


def test_text_is_named_with_its_column_and_row():
    with pytest.raises(KinregError, match=r"'mass'.*row 3 has the text '<9\.5'"):
        measurements(pd.DataFrame({"mass": ["10", "", "<9.5"]}), "mass")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("log_mass", [3e10]),
        ("log_re", np.linspace(0.5, 8, 100)),
        ("log_sfr", np.linspace(-12, -9, 100)),
        ("redshift", np.linspace(3000, 20_000, 100)),
        ("log_age", np.linspace(9, 10, 100)),
    ],
)
def test_other_units_are_refused(name, values):
    with pytest.raises(KinregError, match="column mapping"):
        measurements(pd.DataFrame({name: values}), name)


def test_a_private_code_for_missing_is_not_taken_for_another_unit():
    values = measurements(pd.DataFrame({"lambda_r": [-1.0] * 90 + [0.5] * 10}), "lambda_r")
    assert np.isnan(values).sum() == 90


@pytest.mark.parametrize("unit", ["dex(arcsec)", "log(pc)", "kpc/h"])
def test_a_declared_unit_is_never_ignored(unit):
    table = pd.DataFrame({"log_re": [0.5]})
    table.attrs["units"] = {"log_re": unit}
    with pytest.raises(KinregError, match="declared in"):
        measurements(table, "log_re")


@given(st.lists(st.floats() | st.sampled_from([-99.0, 0.3]), min_size=1, max_size=7))
def test_a_row_gets_the_same_verdict_alone(values):
    table = pd.DataFrame({"ellipticity": values})
    alone = [measurements(table[i : i + 1], "ellipticity")[0] for i in range(len(table))]
    np.testing.assert_array_equal(measurements(table, "ellipticity"), alone)


def test_every_real_value_passes(sami):
    for name in sami:
        np.testing.assert_array_equal(measurements(sami, name), sami[name])


def test_labels_are_valid_mathtext():
    assert all(MathTextParser("path").parse(c.math_label).width > 0 for c in STANDARD.values())


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (np.array([2**64 - 1], "u8"), ["18446744073709551615"]),
        (pd.array([2**62 + 1, None]), ["4611686018427387905", "missing"]),
        ([12.0, nan], ["12", "missing"]),
        ([" 007 ", "", None], ["007", "missing", "missing"]),
        ([b"a ", 10**20 + 1], ["a", "100000000000000000001"]),
        (["2E12", "1.5", "12.0"], ["2E12", "1.5", "12"]),
        (pd.Categorical([5, None]), ["5", "missing"]),
    ],
)
def test_identifiers(given, expected):
    assert identifiers(pd.Series(given)).fillna("missing").tolist() == expected


@pytest.mark.parametrize(
    "rounded",
    [
        np.array([1237648720693755918, nan]),
        ["1.23765E+18"],
        ["1237648720693755904.0"],
        [123457000000, 123458000000, 223457000000],
        [1237648720693750000, 1237648720693760000, 1237648720693790000],
    ],
)
def test_identifiers_that_lost_digits_are_refused(rounded):
    table = {"id": rounded, "lambda_r": [0.1] * len(rounded), "ellipticity": [0.1] * len(rounded)}
    for use in (kinreg.classify, Declared().apply):
        with pytest.raises(KinregError, match="lost their last digits"):
            use(table)
