"""Format version 1 is a promise: mend the code, never these files."""

import json
from pathlib import Path

import numpy as np
import pytest

from kinreg import KinregError, load_model
from kinreg.storage import FORMAT_VERSION
from tests.storage.files import leaves, manifest

FOLDER = Path(__file__).parent / "version1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
each_file = pytest.mark.parametrize("kind", EXPECTED["predictions"])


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
def test_an_old_file_keeps_all_that_it_held_when_saved_again(kind, tmp_path):
    old = FOLDER / f"{kind}.kinreg"
    new = load_model(old).save(tmp_path / "new.kinreg")
    before, after = (dict(leaves(manifest(path))) for path in (old, new))
    assert (before.pop(("version",)), after[("version",)]) == (1, FORMAT_VERSION)
    assert before.items() <= after.items()
    np.testing.assert_array_equal(load_model(new).posterior.draws, load_model(old).posterior.draws)


def test_an_old_file_says_why_it_cannot_fill_a_gap():
    with pytest.raises(KinregError, match="Fit and save it again"):
        load_model(FOLDER / "logistic.kinreg").predict(EXPECTED["galaxies"], missing="model")
