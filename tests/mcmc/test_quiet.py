import os
import subprocess
import sys

import pytest

SCRIPT = """
import logging, sys
import pandas as pd
import kinreg

logging.basicConfig(level=logging.INFO)
for name in ("arviz", "pytensor.configparser"):  # both describe their set-up on import
    logging.getLogger(name).setLevel(logging.WARNING)
table = pd.DataFrame({"x": range(20), "slow": [0, 0, 1, 0, 1] * 4})
kinreg.fit(table, predictors=["x"], backend=sys.argv[1])
logger = logging.getLogger("cmdstanpy")
assert not (logger.handlers or logger.filters or logger.level or logger.disabled)
assert (logging.root.level, len(logging.root.handlers)) == (logging.INFO, 1)
"""


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["stan", "pymc"])
def test_a_fit_prints_nothing_and_stan_leaves_no_files(usable, backend, tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, usable(backend)],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    if backend == "stan":  # PyTensor keeps the source that it generates in temporary files
        assert not list(tmp_path.iterdir())
