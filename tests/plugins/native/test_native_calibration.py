"""A short run of simulation-based calibration, and proof that it can fail."""

from dataclasses import replace

from kinreg_native import Native
from tests.benchmarks.calibration import calibrate, summarise


def smallest_p_value(backend, data_sets):
    return summarise(calibrate(backend, data_sets)).filter(like="p, ").loc["all"].min()


def test_the_truth_ranks_uniformly():
    assert smallest_p_value(Native(draws=200), 150) > 0.003


def test_overconfident_draws_are_caught():
    class Overconfident(Native):
        def fit(self, design, seed):
            posterior = super().fit(design, seed)
            return replace(posterior, draws=(posterior.draws + posterior.flat.mean(axis=0)) / 2)

    assert smallest_p_value(Overconfident(draws=100), 60) < 0.003
