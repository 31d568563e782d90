import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinreg
from kinreg import Conventions, KinregError
from kinreg.catalogue import Declared, align, as_sample, measurements, prepare
from kinreg.catalogue.strays import far_values

N = 1486
HONEST = {
    "normal": lambda rng, n: rng.normal(size=n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "log-normal": lambda rng, n: rng.lognormal(0, 3, n),
    "Pareto": lambda rng, n: rng.pareto(1.5, n),
    "rare counts": lambda rng, n: rng.poisson(0.1, n),
    "counts with many zeros": lambda rng, n: rng.poisson(60, n) * (rng.random(n) < 0.3),
    "overdispersed counts": lambda rng, n: rng.negative_binomial(0.1, 0.05, n),
    "lengths with many zeros": lambda rng, n: rng.uniform(2, 8, n) * (rng.random(n) < 0.4),
    "two clusters": lambda rng, n: rng.normal(np.where(rng.random(n) < 0.05, 0.2, 0.023), 0.003),
    "a floor": lambda rng, n: rng.normal(-10.5, 1, n).clip(-12),
    "three codes": lambda rng, n: rng.integers(-1, 2, n),
}


def halos(value=None, rows=1):
    values = np.random.default_rng(0).normal(12.5, 0.8, N)
    values[:rows] = values[:rows] if value is None else value
    return pd.DataFrame({"halo": values})


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_pass(kind):
    rng = np.random.default_rng(1)
    for n in (1, 3, 100, N) * 5:
        assert not far_values(HONEST[kind](rng, n).astype(float)).size


@pytest.mark.parametrize("fill", [9999, -32768, 1e20, -1e30, 99, 999, 99.99, -9.99, 2**31 - 1])
@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_fill_values_are_blanked_and_counted(fill, precision):
    sample = prepare(as_sample(halos(fill, 5).astype(precision)), ["halo"])
    assert np.isnan(measurements(sample.table, "halo")).sum() == 5
    assert sample.notes[0].startswith("Blanked 5 of halo")


def test_a_doubtful_fill_value_among_its_like_is_a_measurement():
    table = pd.DataFrame({"sigma": np.arange(50, 300), "mass": np.float32(1e9)})
    assert not np.isnan([measurements(table, "sigma"), measurements(table, "mass")]).any()


@pytest.mark.parametrize(
    ("value", "rows"), [(0, 1), (0, 900), (-1, 5), (777, 1), (5, 200), (3e12, 2)]
)
def test_spikes_and_strays_are_refused_until_explained(value, rows):
    table = halos(value, rows)
    with pytest.raises(KinregError, match=rf"in {rows} of its rows.*missing.*real"):
        prepare(as_sample(table), ["halo"])
    for spec, blank in (({"missing": [value]}, rows), ({"real": True}, 0)):
        sample = prepare(Declared(columns={"halo": spec}).apply(table), ["halo"])
        assert np.isnan(measurements(sample.table, "halo")).sum() == blank


@pytest.mark.parametrize("code", [-9, 99, 777])
@pytest.mark.parametrize("top", [1, 4])
def test_a_code_among_flags_or_classes_is_found(code, top):
    values = np.append(np.random.default_rng(0).integers(top + 1, size=500), [code] * 3)
    assert far_values(values.astype(float)).tolist() == [code]


def test_strays_at_both_ends_do_not_hide_each_other():
    values = np.append(halos()["halo"], [-5000, 5000, 7000])
    assert far_values(values).tolist() == [-5000, 5000, 7000]


@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.0, -1.0, np.nan])))
def test_any_column_gets_a_verdict_that_leaves_some_of_it(values):
    far, distinct = far_values(np.array(values)), {v for v in values if not np.isnan(v)}
    assert set(far) < distinct or not distinct


def test_arithmetic_does_not_hide_a_placeholder_but_a_comparison_may_look_for_one():
    table = halos(0, 200).assign(log_mass=np.linspace(9, 12, N))
    sample = as_sample(table).derive(ratio="halo - log_mass", grouped="halo > 0")
    prepare(sample, ["grouped"])
    with pytest.raises(KinregError, match="'halo'"):
        prepare(sample, ["ratio"])


def test_what_was_said_in_training_holds_in_a_prediction():
    said = Declared(columns={"halo": {"missing": 0}, "cz": {"real": True}})
    table = halos(0, 200).assign(cz=9999)
    aligned = align(table, said.apply(table).conventions, needed=["halo", "cz"]).table
    assert [np.isnan(measurements(aligned, name)).sum() for name in ("halo", "cz")] == [200, 0]
    for rows in (table, table[:1]):
        with pytest.raises(KinregError, match=r"holds 0 in .* the values in training"):
            align(rows, Conventions(), needed=["halo"], ranges={"halo": (10, 15)})


def test_a_fit_is_the_same_with_a_placeholder_as_without_its_row(galaxies):
    def slopes(table, **options):
        return kinreg.fit(table, predictors=["x"], seed=1, **options).summary()["mean"]

    clean = galaxies.assign(x=galaxies["log_mass"] + 2)
    filled, zeroed = (clean.assign(x=clean["x"].mask(clean.index < 5, v)) for v in (1e20, 0))
    pd.testing.assert_series_equal(slopes(filled), slopes(clean[5:]))
    pd.testing.assert_series_equal(slopes(zeroed, columns={"x": {"missing": [0]}}), slopes(filled))
    with pytest.raises(KinregError, match="far from"):
        slopes(zeroed)


def test_real_catalogues_are_refused_only_for_their_placeholders(shared, sami):
    prepare(as_sample(sami), list(sami.drop(columns="catid")))
    xgass = as_sample(shared / "data" / "sdss" / "xGASS_representative_sample.fits", hdu=1).table
    numeric = xgass.select_dtypes("number").drop(columns=["weight"])
    far = {name: far_values(measurements(numeric, name)).tolist() for name in numeric}
    assert {name: values for name, values in far.items() if values} == {"logMh_Mst_B": [0]}


def test_the_advice_for_a_real_stray_keeps_the_fill_values_out():
    table = halos(-9999, 3).assign(halo=lambda t: t["halo"].mask(t.index == 9, 777))
    with pytest.raises(KinregError, match=r'"real": True, "missing": \[-9999\]'):
        prepare(as_sample(table), ["halo"])
    assert "Counted 3 of" in Declared(columns={"halo": {"real": True}}).apply(table).notes[0]
