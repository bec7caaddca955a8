import os
import socket
import sys

import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.comparison import cluster as clusters
from csilcsl_widgets.cli import main

pytestmark = pytest.mark.slow

HOST = "127.0.0.1"
ASIA = cl.load_network("asia")
QUICK = cl.Settings.paper(max_rounds=2, blanket_rows=1000)


def compare(arms="random", **options):
    return cl.compare(ASIA, "either", arms, settings=QUICK, seeds=3, **options)


def local_cluster(workers):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        host=HOST,
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address=f"{HOST}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(1) as started:
        yield started


@pytest.fixture
def silent_address():
    """A port that this test holds, where nothing listens."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield f"tcp://{HOST}:{held.getsockname()[1]}"


def test_even_one_worker_does_the_work(cluster):
    here = os.getpid()

    def where(evidence):
        return {"asia" if os.getpid() == here else "smoke": 1}

    assert set(compare(where, scheduler=cluster.scheduler_address)["do"].dropna()) == {"smoke"}


def test_a_mistake_on_a_worker_comes_back(cluster):
    with pytest.raises(cl.InputError, match="Did you mean 'smoke'"):
        compare(lambda _: {"smok": 1}, scheduler=cluster.scheduler_address)


def test_results_do_not_depend_on_the_workers(cluster):
    arms = ["random", "nonsymmetric"]
    here = compare(arms, jobs=1)
    for workers in (1, 2):
        cluster.scale(workers)
        cluster.wait_for_workers(workers)
        there = compare(arms, scheduler=cluster.scheduler_address)
        pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_the_command_prints_the_same_bytes_on_a_cluster(cluster, capsys):
    arguments = ["compare", "asia", "--target", "either", "--paper", "--seeds", "2", "--json"]
    arguments += ["--strategy", "random"]
    assert main([*arguments, "--jobs", "1"]) == 0
    here = capsys.readouterr().out
    assert main([*arguments, "--scheduler", cluster.scheduler_address]) == 0
    assert capsys.readouterr().out == here


def test_a_study_that_kills_its_worker_is_an_error_and_not_a_hang():
    dask = pytest.importorskip("dask")
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(1) as fragile,
        pytest.raises(cl.InputError, match="KilledWorker"),
    ):
        compare(lambda _: os._exit(1), scheduler=fragile.scheduler_address)


def test_a_cluster_that_goes_away_is_an_error(cluster):
    def close_it(task, fraction):
        if fraction:
            cluster.close()

    with cl.on_progress(close_it), pytest.raises(cl.InputError, match="lost"):
        cl.compare(ASIA, "either", settings=QUICK, seeds=500, scheduler=cluster.scheduler_address)


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(clusters, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as empty, pytest.raises(cl.InputError, match="has no workers"):
        compare(scheduler=empty.scheduler_address)


def test_a_missing_scheduler(monkeypatch, silent_address):
    pytest.importorskip("distributed")
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with pytest.raises(cl.InputError, match="No Dask scheduler answers"):
        compare(scheduler=silent_address)


def test_a_missing_extra(monkeypatch, silent_address):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cl.InputError, match=r"csilcsl\[dask\]"):
        compare(scheduler=silent_address)
