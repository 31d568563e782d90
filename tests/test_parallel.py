"""The local pool, and a real Dask scheduler with worker processes on loopback."""

import os
import time
from pathlib import Path

import pandas as pd
import pytest

import kinreg
from kinreg.parallel import map_in_order
from kinreg.registry import create

THREE = ["log_mass", "log_sfr", "noise"]


@pytest.fixture(scope="module")
def client(need):
    need("distributed")
    from distributed import Client, LocalCluster

    layout = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        LocalCluster(**layout, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def strangers_backend():
    """Defined here, as in a notebook, so that no worker can import it."""

    class Stranger(kinreg.Backend):
        name = "stranger"
        kill_once: Path | None = None

        def fit(self, design, seed):
            if self.kill_once and len(design.columns) == 3 and not self.kill_once.exists():
                self.kill_once.touch()
                os.kill(os.getpid(), 9)
            draws = create(kinreg.Backend, "native").fit(design, seed).draws
            return kinreg.Posterior(draws, {"cores": kinreg.available_cores(), "pid": os.getpid()})

    return Stranger


def test_a_backend_that_is_not_thread_safe_runs_in_processes_with_a_core_each(galaxies):
    with kinreg.limit_cores(2):
        table = kinreg.search(galaxies, predictors=THREE, backend=strangers_backend()()).table
    assert os.getpid() not in set(table["pid"])
    assert set(table["cores"]) == {1}


def test_results_keep_their_order_whichever_finishes_first():
    def nap(seconds):
        time.sleep(seconds)
        return seconds

    assert map_in_order(nap, [0.05, 0, 0.01], thread_safe=True) == [0.05, 0, 0.01]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["native", "statsmodels", "stan", "pymc"])
def test_a_search_on_a_cluster_equals_a_local_one(galaxies, client, need, backend):
    if backend in ("stan", "pymc"):
        need({"stan": "cmdstanpy"}.get(backend, backend))
    options = {"predictors": THREE[:2], "backend": backend, "scorers": None, "seed": 3}
    remote = kinreg.search(galaxies, client=client, **options)
    pd.testing.assert_frame_equal(remote.table, kinreg.search(galaxies, **options).table)


@pytest.mark.slow
def test_a_search_outlives_a_killed_worker(galaxies, client, tmp_path):
    backend = strangers_backend()
    mortal = backend(kill_once=tmp_path / "killed")
    remote = kinreg.search(galaxies, predictors=THREE, backend=mortal, client=client).table
    local = kinreg.search(galaxies, predictors=THREE, backend=backend()).table
    assert (tmp_path / "killed").exists()
    # How many workers return results depends on how soon the dead one is replaced.
    assert set(remote["pid"]).isdisjoint({os.getpid(), *local["pid"]})
    pd.testing.assert_frame_equal(remote.drop(columns="pid"), local.drop(columns="pid"))


@pytest.mark.slow
def test_settings_can_name_the_scheduler(client):
    from distributed import get_task_stream

    settings = {
        "survey": {"name": "simulated", "n": 600},
        "search": {"predictors": ["log_mass", "round"]},
        "added_value": {"simulations": 0},
        "robustness": {"sfr_floors": [], "mass_limits": [10.0]},
    }
    with get_task_stream(client) as stream:
        compute = {"scheduler": client.scheduler.address}
        remote = kinreg.run(kinreg.Settings(**settings, compute=compute))
    local = kinreg.run(kinreg.Settings(**settings))
    assert len(stream.data) > 10
    pd.testing.assert_frame_equal(remote.robustness.table, local.robustness.table)


@pytest.mark.slow
def test_predictions_over_many_files_equal_local_ones(client, tmp_path):
    sources = [tmp_path / f"{seed}.parquet" for seed in range(3)]
    for seed, source in enumerate(sources):
        kinreg.write_table(kinreg.load_survey("simulated", n=50, seed=seed).table, source)
    model = kinreg.load_model("sami-dr3")
    remote = kinreg.predict_files(model, sources, tmp_path / "remote", client=client)
    local = kinreg.predict_files(model, sources, tmp_path / "local")
    assert [r.out.read_bytes() for r in remote] == [r.out.read_bytes() for r in local]
