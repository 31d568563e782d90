"""Format version 2 is a promise: mend the code, never these files."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from kinreg import KinregError, load_model
from kinreg.storage import FORMAT_VERSION
from kinreg.storage.manifest import Manifest
from tests.storage.files import manifest, members, packed

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "version2" / "expected.json").read_text())
# Dicts whose keys are data, and not part of the format.
FREE = {"diagnostics", "coefficient_diagnostics", "parameter_diagnostics", "backend", "versions"}
FREE |= {"options", "family_settings", "derived", "missing", "zero_points"}


@pytest.mark.parametrize("kind", EXPECTED["predictions"])
def test_an_old_file_predicts_as_it_always_did(kind):
    model = load_model(HERE / "version2" / f"{kind}.kinreg")
    result = model.predict(EXPECTED["galaxies"])
    for column, expected in EXPECTED["predictions"][kind].items():
        np.testing.assert_allclose(result[column], expected, rtol=1e-4)
    assert model.card.simulated


def test_an_old_file_fills_a_gap_as_its_population_says():
    galaxies = {name: values for name, values in EXPECTED["galaxies"].items() if name != "log_sfr"}
    result = load_model(HERE / "version2" / "derived.kinreg").predict(galaxies, missing="model")
    np.testing.assert_allclose(result["p_slow"], EXPECTED["without_sfr"], rtol=0.1)


def test_a_change_of_keys_needs_a_new_version():
    """Earlier releases refuse keys that they do not know, and should be told why."""
    schema = Manifest.model_json_schema(mode="serialization")
    classes = {"Manifest": schema, **schema["$defs"]}
    keys = {name: sorted(own["properties"]) for name, own in classes.items() if "properties" in own}
    assert keys == json.loads((HERE / f"version{FORMAT_VERSION}" / "keys.json").read_text())


def keys_of(content, path=()):
    if isinstance(content, dict | list):
        for key, value in content.items() if isinstance(content, dict) else enumerate(content):
            if isinstance(key, str):
                yield (*path, key)
            if key not in FREE:
                yield from keys_of(value, (*path, key))


@pytest.mark.parametrize("name", ["version1/terms", "version2/blocks", "version2/derived"])
def test_a_file_that_lacks_any_key_is_refused(name, tmp_path):
    source = HERE / f"{name}.kinreg"
    whole, contents = manifest(source), members(source)
    for *path, key in keys_of(whole):
        holder = edited = copy.deepcopy(whole)
        for step in path:
            holder = holder[step]
        del holder[key]
        file = packed(tmp_path / "edited.kinreg", contents | {"model.json": json.dumps(edited)})
        with pytest.raises(KinregError, match=r"edited\.kinreg"):
            load_model(file)
