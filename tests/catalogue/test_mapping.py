import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM

from kinreg import KinregError
from kinreg.catalogue import Declared, as_sample, kpc_per_arcsec, map_columns, measurements

KPC = FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(0.05).value / 60


def mapped(columns, units=None, **table):
    frame = pd.DataFrame(table)
    frame.attrs["units"] = units or {}
    return map_columns(as_sample(frame), columns)


@pytest.mark.parametrize(("h", "omega_m"), [(0.7, 0.3), (1, 0.25), (0.5, 1)])
def test_angular_scale_matches_astropy(h, omega_m):
    z = np.geomspace(1e-4, 20, 60)
    expected = FlatLambdaCDM(100 * h, omega_m).kpc_proper_per_arcmin(z).value / 60
    np.testing.assert_allclose(kpc_per_arcsec(z, h, omega_m), expected, rtol=1e-7)
    assert np.isnan(kpc_per_arcsec([0, -0.001, np.nan], h, omega_m)).all()


@pytest.mark.parametrize(
    ("name", "spec", "declared", "value", "expected"),
    [
        ("log_mass", {}, None, 10.5, 10.5),
        ("log_mass", {"scale": "linear"}, None, 1e10, 10),
        ("log_mass", {"unit": "1e10 Msun"}, None, 10, 11),
        ("log_mass", {}, "solMass", 1e10, 10),
        ("log_mass", {}, "Msun", 10.5, 10.5),
        ("log_mass", {}, "log(M_sun)", 10.5, 10.5),
        ("log_mass", {}, "[solMass]", 10.5, 10.5),
        ("log_mass", {}, "dex", 10.5, 10.5),
        ("log_mass", {}, "h^-2 Msun", 0.49e10, 10),
        ("log_mass", {"scale": "log"}, "furlongs", 10.5, 10.5),
        ("log_re", {"unit": "kpc"}, "arcsec", 10, 1),
        ("log_re", {}, "pc", 100, -1),
        ("log_re", {}, "kpc/h", 7, 1),
        ("log_re", {"unit": "arcsec"}, None, 10, 1 + np.log10(KPC)),
        ("log_re", {"unit": "arcsec", "scale": "log"}, None, 1, 1 + np.log10(KPC)),
        ("log_re", {}, "arcmin", 1, np.log10(60 * KPC)),
        ("log_re", {"unit": "kpc", "axis": "major"}, None, 20, 1),
        ("log_re", {"unit": "kpc"}, None, -2, np.nan),
        ("log_age", {}, "dex(yr)", 10, 1),
        ("log_sfr", {}, "Msun/yr", 10, 1),
        ("ellipticity", {"kind": "axis_ratio"}, None, 0.8, 0.2),
        ("ellipticity", {"kind": "axis_ratio"}, None, 1.2, np.nan),
        ("ellipticity", {"kind": "eccentricity"}, None, 0.6, 0.2),
        ("ellipticity", {"kind": "eccentricity"}, None, -0.6, np.nan),
        ("ellipticity", {"kind": "ellipticity"}, "---", 0.3, 0.3),
        ("metallicity", {}, "dex", -0.3, -0.3),
        ("redshift", {}, "km/s", 2997.92458, 0.01),
        ("ra", {}, "rad", np.pi, 180),
        ("weight", {"scale": "log"}, None, 2, 100),
        ("log_halo_mass", {"scale": "linear"}, None, 1e13, 13),
    ],
)
def test_one_column(name, spec, declared, value, expected):
    units = {"X": declared} if declared else {}
    sample = mapped(
        {name: {"from": "x", **spec}}, units, X=[value], redshift=0.05, ellipticity=0.75
    )
    assert measurements(sample.table, name)[0] == pytest.approx(expected, nan_ok=True)
    assert map_columns(sample, {}).table.equals(sample.table)


def test_standard_names_in_any_case_and_the_rest_untouched():
    sample = mapped({}, ID=[7, 8], Log_Mass=[10.5, -99], other=[-99, 1], weight=["heavy", "light"])
    assert list(sample.table) == ["id", "log_mass", "other", "weight"]
    assert sample.table.iloc[0].tolist() == ["7", 10.5, -99, "heavy"]
    assert sample.notes == (
        "Blanked 1 of log_mass's values: sentinels, impossible or not convertible.",
    )


def test_an_ambiguous_column_is_no_obstacle_until_it_is_used():
    table = mapped({}, DEC=[1.0], Dec=[2.0]).table
    with pytest.raises(KinregError, match="could mean"):
        measurements(table, "dec")


def test_a_column_named_as_a_logarithm_is_one_whatever_its_unit():
    sample = mapped({"log_sfr": "logSFR"}, {"logSFR": "Msun/yr"}, logSFR=[-1.0, 0.5])
    assert sample.table["log_sfr"].tolist() == [-1, 0.5]


def test_non_detections_get_the_floor_and_sentinels_do_not():
    columns = {"log_sfr": {"from": "sfr", "scale": "linear"}, "log_mass": "m"}
    sample = mapped(columns, sfr=[10, 0, -0.2, -99, np.nan], m=[10, 10, 11, 10, 10])
    np.testing.assert_array_equal(sample.table["log_sfr"], [1, -2, -1, np.nan, np.nan])
    assert "Set 2 star-formation rates" in sample.notes[0]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"log_mass": "mstr"}, "Did you mean 'mstar'"),
        ({"log_mass": "mstar"}, 'scale = "linear"'),
        ({"log_mass": {"from": "mstar", "scal": "log"}}, "Did you mean 'scale'"),
        ({"log_mass": {"from": "mstar", "unit": "kpc"}}, "cannot be converted"),
        ({"log_mass": {"from": "mstar", "kind": "axis_ratio"}}, "ellipticity alone"),
        ({"log_re": {"from": "re", "unit": "arcsec"}}, "takes a redshift"),
        ({"logre": {"from": "re", "unit": "kpc"}}, "Did you mean 'log_re'"),
    ],
)
def test_mistakes_are_explained(columns, cause):
    with pytest.raises(KinregError, match=cause):
        mapped(columns, mstar=[1e10], re=[2.0])


def test_declared_conventions_round_trip_and_the_rest_stay_undeclared():
    declared = Declared(columns={"log_mass": "M"}, imf="Salpeter")
    assert Declared.model_validate_json(declared.model_dump_json()) == declared
    sample = declared.apply(pd.DataFrame({"M": [10.0]}))
    assert sample.conventions.imf == "salpeter"
    assert set(sample.undeclared) == {"h", "omega_m", "size"}
