import json

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM

from kinreg import KinregError
from kinreg.catalogue import (
    Conventions,
    Declared,
    LabelDefinition,
    Sample,
    align,
    as_sample,
    check_labels,
    convert,
    derive_flags,
)

STANDARD = Conventions()
GALAXY = {"log_mass": 10, "log_sfr": -0.9, "log_re": 0.5, "log_sigma5": 1, "ellipticity": 0.75}


@pytest.fixture
def table():
    return pd.DataFrame({**GALAXY, "redshift": 0.1}, index=[5, 5])


@pytest.mark.parametrize(
    ("own", "factors"),
    [
        ({"h": 1}, [1 / 0.49, 1 / 0.49, 1 / 0.7, 0.49]),
        ({"imf": "salpeter"}, [0.61, 0.63, 1, 1]),
        ({"imf": "kroupa"}, [0.61 / 0.66, 0.63 / 0.67, 1, 1]),
        ({"size": "major"}, [1, 1, 0.5, 1]),
    ],
)
def test_conversion_happens_once_and_can_be_undone(table, own, factors):
    sample = convert(Sample(table, conventions=Conventions(**own)), STANDARD)
    np.testing.assert_allclose(10 ** (sample.table[list(table)] - table).iloc[0, :4], factors)
    assert len(sample.notes) == 1
    pd.testing.assert_frame_equal(convert(as_sample(sample.table), STANDARD).table, sample.table)
    np.testing.assert_allclose(convert(sample, Conventions(**own)).table[list(table)], table)


def test_matter_density_moves_distances(table):
    sample = convert(Sample(table, conventions=Conventions(omega_m=1)), STANDARD)
    wanted, own = (FlatLambdaCDM(70, om).luminosity_distance(0.1).value for om in (0.3, 1))
    assert sample.table["log_mass"].iloc[0] == pytest.approx(10 + 2 * np.log10(wanted / own))


def test_flags_are_missing_where_their_sources_are():
    table = pd.DataFrame({"ellipticity": [0.39, 0.4, -99], "log_sfr": [-1.1, -1, np.nan]})
    flagged = derive_flags(table.assign(log_mass=10), STANDARD)
    np.testing.assert_array_equal(flagged[["round", "quenched"]], [[1, 1], [0, 0], [np.nan] * 2])
    assert list(derive_flags(table.assign(Round=1), STANDARD)) == [*table, "Round"]


def test_quenched_follows_the_model_unless_it_is_the_users_own(table):
    model = Conventions(quenched_log_ssfr=-10.5)
    derived = Sample(derive_flags(table, STANDARD))
    assert derived.table["quenched"].tolist() == [0, 0]
    assert align(derived, model, needed=["quenched"]).table["quenched"].tolist() == [1, 1]
    foreign = table.assign(quenched=0)
    assert align(foreign, model, needed=["quenched"]).table["quenched"].tolist() == [1, 1]
    own = Declared(columns={"quenched": "quenched"}).apply(foreign)
    assert align(own, model, needed=["quenched"]).table["quenched"].tolist() == [0, 0]


def test_an_undeclared_table_is_assumed_to_suit_the_model_and_says_so(table):
    aligned = align(table, Conventions(h=1, imf="kroupa"), needed=["log_mass", "round"])
    pd.testing.assert_frame_equal(aligned.table[list(table)], table)
    assert "h = 1, a Kroupa IMF" in aligned.notes[0]
    assert table.attrs == {}
    assert "round" not in table


def test_sizes_from_angles_follow_the_models_cosmology(table):
    sample = Declared(columns={"log_re": {"from": "re", "unit": "arcsec"}}).apply(
        table.assign(re=1)
    )
    aligned = align(sample, Conventions(h=1), needed=["log_re"]).table
    kpc = FlatLambdaCDM(100, 0.3).kpc_proper_per_arcmin(0.1).value / 60
    assert aligned[["log_re", "log_mass"]].iloc[0].tolist() == pytest.approx([np.log10(kpc), 10])


def test_another_kind_of_sfr_needs_consent_if_it_is_used(table):
    sample = Sample(table, conventions=Conventions(sfr_kind="fibre"))
    model = Conventions(sfr_kind="total")
    with pytest.raises(KinregError, match=r"'fibre'.*'total'"):
        align(sample, model, needed=["quenched"])
    assert align(sample, model, needed=["log_mass"]).notes == ()
    assert "Accepted" in align(sample, model, needed=["log_sfr"], accept=["sfr_kind"]).notes[0]


def test_what_the_model_lacks_is_named(table):
    shapeless = Sample(table.drop(columns="ellipticity"), conventions=Conventions(size="major"))
    with pytest.raises(KinregError, match=r"to derive 'round'.*--column ellipticity="):
        align(shapeless, STANDARD, needed=["round"])
    with pytest.raises(KinregError, match="major radius"):
        align(shapeless, STANDARD, needed=["log_re"])
    assert len(align(table.assign(log_sfr="junk"), STANDARD, needed=["round"])) == 2


def test_another_label_definition_needs_consent():
    plain, corrected = (
        Conventions(label=LabelDefinition(boundary="cappellari2016", corrections=corrections))
        for corrections in ((), ("seeing",))
    )
    assert check_labels(plain, plain) == ()
    assert "Assumed" in check_labels(STANDARD, plain)[0]
    assert "Accepted" in check_labels(plain, corrected, ["label"])[0]
    with pytest.raises(KinregError, match=r"no corrections.*seeing corrections"):
        check_labels(plain, corrected)


def test_a_frame_carries_its_meaning_through_pandas(table):
    conventions = Conventions(h=1, label=LabelDefinition(boundary="b", options={"a": 0.1}))
    sample = Sample(table, "mock", conventions, ("seeing",), citations=("A",), simulated=True)
    frame = sample.to_frame().assign(extra=1).iloc[:1]
    frame.attrs = json.loads(json.dumps(frame.attrs))
    back = as_sample(frame)
    assert (back.name, back.conventions, back.corrections) == ("mock", conventions, ("seeing",))
    assert (back.citations, back.simulated) == (("A",), True)
    assert "2 simulated galaxies" in repr(sample)
    assert "cut: bright (1 removed, 1 left)" in repr(sample.keep(np.array([1, 0]), "bright"))
