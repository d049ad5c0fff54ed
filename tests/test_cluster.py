"""A real Dask scheduler on loopback, with two worker processes."""

import json
import os
import socket
import time
from pathlib import Path

import pytest
from joblib import parallel_config

import symcorr
from symcorr.cli.app import main
from symcorr.parallel import parallel_map

dask = pytest.importorskip("dask", reason="needs the dask extra")
distributed = pytest.importorskip("distributed", reason="needs the dask extra")

STEEL = Path(__file__).parents[1] / "data" / "simulated_steel.csv"


@pytest.fixture(scope="module")
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_command_gives_on_a_cluster_what_it_gives_here(client, capsys):
    line = ["fit", str(STEEL), "--law", "power", "--json"]
    assert main([*line, "--jobs", "1"]) == 0
    local, before = json.loads(capsys.readouterr().out), tasks_run(client)
    assert main([*line, "--scheduler", client.scheduler.address]) == 0
    assert json.loads(capsys.readouterr().out) == local
    assert tasks_run(client) > before


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    home, table = os.getpid(), symcorr.read_table(STEEL)

    def error_with(seed):
        if seed == 3 and os.getpid() != home and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            time.sleep(0.2)
            os._exit(9)
        return symcorr.fit_law(table, "power", cv=2, random_state=seed, n_jobs=1).validation.rmse

    with parallel_config(backend="dask"):
        results = list(parallel_map(error_with, range(6), -1))
    assert (tmp_path / "killed").exists()
    assert results == [error_with(seed) for seed in range(6)]
    client.wait_for_workers(2, timeout=120)


def test_a_scheduler_that_does_not_answer_is_one_line(capsys):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert main(["fit", str(STEEL), "--law", "power", "--scheduler", address]) == 1
    assert capsys.readouterr().err.startswith(f"Error: No Dask scheduler answers at '{address}'")
