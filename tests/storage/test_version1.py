"""Format version 1 is a promise: mend the code, never these files."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from kinreg import load_model
from kinreg.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent / "version1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
each_file = pytest.mark.parametrize("kind", EXPECTED["predictions"])


def manifest(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


@each_file
def test_an_old_file_predicts_as_it_always_did(kind):
    model = load_model(FOLDER / f"{kind}.kinreg")
    result = model.predict(EXPECTED["galaxies"])
    for column, expected in EXPECTED["predictions"][kind].items():
        np.testing.assert_allclose(result[column], expected, rtol=1e-5)
    assert result["extrapolated"].tolist() == [False, False, True]
    assert model.card.simulated
    assert model.has_intervals == (kind != "separated")


@each_file
def test_a_new_field_needs_a_new_version(kind, tmp_path):
    """Earlier releases refuse fields that they do not know, and should be told why."""
    old = FOLDER / f"{kind}.kinreg"
    new = manifest(load_model(old).save(tmp_path / "new.kinreg"))
    assert new["version"] == FORMAT_VERSION
    assert new == manifest(old) or FORMAT_VERSION > 1
