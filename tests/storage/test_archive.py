import io
import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinreg
from kinreg import KinregError, load_model
from kinreg.regression.problem import Problem
from kinreg.storage.archive import FREE_BYTES
from kinreg.tables import write_table
from tests.prediction.examples import bare, fitted, galaxies
from tests.storage.files import members, packed


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return fitted("terms", draws=100).save(tmp_path_factory.mktemp("saved") / "model.kinreg")


@pytest.mark.parametrize(
    "kind", ["logistic", "terms", "several", "separated", "likelihood", "intercept"]
)
def test_everything_survives(kind, tmp_path):
    fit, other = fitted(kind), galaxies(50, seed=9)
    model = load_model(fit.save(tmp_path / "model.kinreg"))
    assert model.card == fit.card
    assert repr(model) == repr(fit)
    assert (model.diagnostics, model.has_intervals) == (fit.diagnostics, fit.has_intervals)
    pd.testing.assert_frame_equal(model.summary(), fit.summary(), check_exact=True)
    pd.testing.assert_frame_equal(model.predict(other), fit.predict(other), check_exact=True)
    again = model.save(tmp_path / "again.kinreg")
    assert again.read_bytes() == (tmp_path / "model.kinreg").read_bytes()


def test_a_card_cannot_be_changed(saved):
    for card in (fitted().card, load_model(saved).card, pickle.loads(pickle.dumps(fitted().card))):
        conventions = card.conventions
        dicts = card.priors, card.ranges, card.backend, card.versions, card.family_settings
        for own in (*dicts, conventions.derived, conventions.label.options):
            with pytest.raises(TypeError, match="cannot be changed"):
                own["log_mass"] = (0, 1)


def test_a_small_file_cannot_expand_to_fill_the_memory(saved, tmp_path):
    contents = members(saved)
    content = json.loads(contents["model.json"])
    content["shape"][1] = 2**20
    path = tmp_path / "zeros.kinreg"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", json.dumps(content))
        with archive.open("draws.npy", "w") as member:
            np.save(member, np.zeros(content["shape"]))
    with pytest.raises(KinregError, match=r"would expand to \d+ MB, and the limit"):
        load_model(path)


def test_a_model_of_the_most_groups_fits_the_limit(tmp_path):
    table = pd.DataFrame({"host": np.arange(20_000), "slow": np.arange(20_000) % 2})
    fit = kinreg.Fit(Problem.build(table, predictors=["(1|host)"]), fitted().backend, 0)
    effects = np.random.default_rng(0).standard_normal((1, 1000, 1, 20_000), np.float32)
    parameters = {"host": effects, "sd(host)": np.ones((1, 1000, 1))}
    posterior = kinreg.Posterior(np.zeros((1, 1000, 1, 1)), parameters=parameters)
    model = load_model(kinreg.Model(fit.card, posterior).save(tmp_path / "groups.kinreg"))
    assert effects.nbytes > FREE_BYTES
    assert (model.posterior.parameters["host"] == effects).all()


def test_diagnostics_need_not_be_finite(tmp_path):
    diagnostics = {"k": np.float32("inf"), "r": np.nan, "n": np.int64(3), "text": "1.5"}
    model = kinreg.Model(fitted().card, replace(fitted().posterior, diagnostics=diagnostics))
    path = model.save(tmp_path / "model.kinreg")
    np.testing.assert_equal(load_model(path).diagnostics, diagnostics)
    json.loads(members(path)["model.json"], parse_constant=pytest.fail)


def test_the_backend_need_not_be_installed(tmp_path):
    card = fitted().card.model_copy(update={"backend": {"name": "long-gone"}})
    model = load_model(kinreg.Model(card, fitted().posterior).save(tmp_path / "model.kinreg"))
    assert model.fraction(galaxies(50)).mean == fitted().fraction(galaxies(50)).mean


@pytest.mark.parametrize("method", ["score", "check"])
def test_a_loaded_model_says_what_needs_the_training_galaxies(saved, method):
    with pytest.raises(KinregError, match="validate"):
        getattr(load_model(saved), method)()


def test_no_galaxy_and_no_folder_is_written(tmp_path):
    source = tmp_path / "private" / "mine.csv"
    write_table(bare(galaxies(300)), source)
    fit = kinreg.fit(kinreg.load_survey("table", path=source), predictors=["log_mass"])
    notes = (f"Read {source}.", r"Read C:\Users\Jo private\b.csv", "See https://a.org/b/c, in km/s")
    backend = {"name": "stan", "cmdstan": str(source.parent / "cmdstan")}
    card = fit.card.model_copy(update={"notes": (*fit.card.notes, *notes), "backend": backend})
    path = kinreg.Model(card, fit.posterior).save(tmp_path / "model.kinreg")
    text = members(path)["model.json"].decode()
    assert not [word for word in ("private", tmp_path.name, "sim-sami") if word in text]
    assert load_model(path).card.notes[-3:] == ("Read mine.csv.", "Read b.csv", notes[2])
    with pytest.raises(KinregError, match="overwrite"):
        fit.save(source)


def test_a_full_disk_leaves_the_earlier_file(saved, tmp_path, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.kinreg"
    path.write_bytes(saved.read_bytes())
    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(KinregError, match="No space"):
        fitted().save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == saved.read_bytes()


def test_a_wrong_name_suggests_the_shipped_model(tmp_path):
    for source in ("sami_dr3", tmp_path, tmp_path / "absent.kinreg"):
        with pytest.raises(KinregError, match="sami-dr3"):
            load_model(source)


def test_foreign_files_are_refused(tmp_path):
    (tmp_path / "table").write_text("id,log_mass\n1,10\n")
    (tmp_path / "pickle").write_bytes(pickle.dumps({"draws": [1]}))
    np.savez(tmp_path / "arrays.npz", draws=np.ones(3))
    packed(tmp_path / "other", {"model.json": '{"format": "layers-model"}'})
    for path in tmp_path.iterdir():
        with pytest.raises(KinregError, match="is not a kinreg model"):
            load_model(path)


def test_a_file_cut_anywhere_is_refused(saved, tmp_path):
    whole, cut = saved.read_bytes(), tmp_path / "cut.kinreg"
    for length in [0, *range(2, len(whole), 97), len(whole) - 1]:
        cut.write_bytes(whole[:length])
        with pytest.raises(KinregError, match=r"truncated|is empty"):
            load_model(cut)


@settings(max_examples=300)
@given(position=st.integers(-250, 3000), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_harmless(saved, position, bit):
    content, path = bytearray(saved.read_bytes()), saved.with_name("flipped.kinreg")
    content[position] ^= 1 << bit
    path.write_bytes(content)
    try:
        model = load_model(path)
    except KinregError:
        return
    assert model.save(path).read_bytes() == saved.read_bytes()


def factor(manifest, term):
    return manifest["card"]["terms"][term]["factors"][0]


EDITS = {
    "newer kinreg": lambda m: m.update(version=99, card="anything"),
    "version": lambda m: m.update(version="one"),
    "card: this setting is required": lambda m: m.pop("card"),
    "its columns": lambda m: m["columns"].reverse(),
    "its coefficients": lambda m: m.update(estimate=[[1.0]]),
    "its classes": lambda m: m["card"]["labels"]["classes"].append("third"),
    "training ranges": lambda m: m["card"]["ranges"].pop("log_re"),
    "factors do not fit": lambda m: factor(m, 0)["knots"].append(11.0),
    "kind": lambda m: factor(m, 0).update(kind="print('code')"),
    "finite": lambda m: factor(m, 3).update(centre="NaN"),
    "not a float64 array": lambda m: m["shape"].__setitem__(1, 1000),
}


@pytest.mark.parametrize("message", EDITS)
def test_newer_and_inconsistent_files_are_refused(saved, tmp_path, message):
    contents = members(saved)
    manifest = json.loads(contents["model.json"])
    EDITS[message](manifest)
    path = packed(tmp_path / "edited.kinreg", contents | {"model.json": json.dumps(manifest)})
    with pytest.raises(KinregError, match=rf"edited\.kinreg.*{message}"):
        load_model(path)


@pytest.mark.parametrize("fill", [np.nan, None], ids=["nan", "pickled objects"])
def test_draws_must_be_plain_finite_numbers(saved, tmp_path, fill):
    array = io.BytesIO()
    np.save(array, np.full(load_model(saved).posterior.draws.shape, fill))
    path = packed(tmp_path / "edited.kinreg", members(saved) | {"draws.npy": array.getvalue()})
    with pytest.raises(KinregError, match=r"not all finite|not a float64"):
        load_model(path)
