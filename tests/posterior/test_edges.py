"""From rows to edges: odd data, much data, bad arguments, threads and stopping."""

import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from csilcsl_core import load_network
from csilcsl_core.errors import InputError
from csilcsl_core.posterior import PRIORS, edge_posterior, orders
from csilcsl_core.progress import Stopped, on_progress
from csilcsl_core.scores import tables
from csilcsl_core.support.kernels import thread_count
from reference import slow


def noise(n, rows=200):
    return slow.dataset(np.random.default_rng(0).integers(2, size=(n, rows)), [2] * n)


def assert_exact(data, max_parents=4, tolerance=1e-10):
    n = len(data.variables)
    likelihoods = slow.bdeu_families(data, list(range(n)), 1.0, max_parents)
    penalty = np.log([math.comb(n - 1, len(slow.bits(mask))) for mask in likelihoods.masks])
    penalised = likelihoods._replace(log_weights=likelihoods.log_weights - penalty)
    for prior, families in ("uniform", likelihoods), ("order", penalised):
        expected = slow.edge_matrix(families, slow.enumerate_graphs(families, prior))
        found = edge_posterior(data, prior=prior, max_parents=max_parents, score="bdeu")
        np.testing.assert_allclose(found.matrix, expected, rtol=0, atol=tolerance)
        assert found.entropy >= 0


@pytest.mark.parametrize(
    ("n", "rows", "max_parents"), [(1, 9, 4), (3, 0, 4), (3, 9, 0), (4, 30, 99), (5, 30, 1)]
)
def test_small_cases(n, rows, max_parents):
    assert_exact(noise(n, rows), max_parents)


def test_constant_many_valued_and_always_forced_variables():
    rng = np.random.default_rng(1)
    label = rng.integers(1000, size=300)
    forced = rng.random((4, 300)) < np.array([[0], [0.2], [0.2], [1]])
    codes = [label * 0, label, label % 2, rng.integers(3, size=300)]
    assert_exact(slow.dataset(codes, [1, 1000, 2, 3], forced))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [100_000, 1_000_000])
def test_many_rows_with_copies_and_contradictory_experiments(rows):
    rng = np.random.default_rng(2)
    a = rng.integers(3, size=rows)
    b = np.where(rng.random(rows) < 0.9, a, rng.integers(3, size=rows))
    c = rng.integers(2, size=rows)
    # a and b follow each other whichever is forced, so each is the other's best parent.
    forced = np.zeros((4, rows), bool)
    forced[0, : rows // 10] = forced[1, -rows // 10 :] = True
    assert_exact(slow.dataset([a, b, c, c], [3, 3, 2, 2], forced), tolerance=1e-8)


def test_a_gap_costs_a_row_only_in_the_nodes():
    data = slow.dataset([[0, 1, -1, 1], [0, 1, 1, 1], [-1, -1, 0, 0]], [2, 2, 2])
    found = edge_posterior(data, ["v1", "v0"])
    assert (found.rows, found.nodes) == (3, ("v1", "v0"))
    assert found == edge_posterior(data.take(np.array([0, 1, 3])), ["v1", "v0"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": [[0, 1]]}, "must be a Dataset"),
        ({"nodes": "v0"}, "list of names"),
        ({"nodes": []}, "at least one"),
        ({"nodes": ["v0", "v0"]}, "'v0' twice"),
        ({"nodes": ["V1"]}, "Did you mean 'v1'"),
        ({"prior": "uniforn"}, "Did you mean 'uniform'"),
        ({"ess": 0}, "ess"),
        ({"ess": math.nan}, "ess"),
        ({"max_parents": -1}, "max_parents"),
        ({"max_parents": 1.5}, "max_parents"),
        ({"data": noise(30)}, r"30 variables would need about 34\.4 GB.*at most 24"),
        ({"data": noise(21), "prior": "uniform"}, "at most 20.*order prior"),
        ({"data": noise(1100, 1)}, "1,100 variables"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        edge_posterior(**{"data": noise(3), **arguments})


@pytest.fixture
def small_jobs(monkeypatch):
    monkeypatch.setattr(orders, "BLOCK_BITS", 6)
    monkeypatch.setattr(tables, "_ROWS_PER_JOB", 200_000)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")


@pytest.mark.parametrize("prior", PRIORS)
def test_threads_change_no_bit(prior, small_jobs, monkeypatch):
    data = noise(11)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda _: edge_posterior(data, prior=prior, ess=1), range(3)))
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert together == [edge_posterior(data, prior=prior, ess=1)] * 3


def test_thread_count_follows_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert thread_count() == 3
    monkeypatch.delenv("NUMBA_NUM_THREADS")
    assert thread_count() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "many")
    assert 1 <= thread_count() <= os.cpu_count()


@pytest.mark.parametrize("prior", PRIORS)
def test_progress_rises_to_one_in_each_task(prior, small_jobs):
    heard, data = {}, noise(10)
    edge_posterior(data, prior=prior, ess=1)  # compiles, which has no fraction to report
    with on_progress(lambda task, fraction: heard.setdefault(task, []).append(fraction)):
        edge_posterior(data, prior=prior, ess=1)
    assert len(heard) >= 2
    for fractions in heard.values():
        assert fractions == sorted(fractions)
        assert fractions[-1] == 1


@pytest.mark.parametrize("network", ["child", "ecoli70"])
def test_the_default_score_reports_its_progress(network):
    data, heard = load_network(network).sample(200), {}
    with on_progress(lambda task, fraction: heard.setdefault(task, []).append(fraction)):
        edge_posterior(data, data.variables[:14])
    first, *_, last = heard["Scoring parent sets"]
    assert 0 < first < last == 1


@pytest.mark.parametrize("stopped_task", ["Counting", "Summing"])
def test_stopping_leaves_no_thread_running(stopped_task, small_jobs):
    def stop(task, fraction):
        if task.startswith(stopped_task) and fraction > 0.1:
            raise Stopped

    before = set(threading.enumerate())
    with pytest.raises(Stopped) as stopped, on_progress(stop):
        edge_posterior(noise(10), ess=1)
    assert stopped.traceback  # still held, as a notebook would hold it
    assert set(threading.enumerate()) <= before


def test_the_score_is_auto_unless_ess_asks_for_bdeu():
    data = noise(3)
    auto, by_bdeu = (edge_posterior(data, score=name) for name in ("auto", "bdeu"))
    assert edge_posterior(data) == auto == edge_posterior(data, ess=1, score="auto")
    assert edge_posterior(data, ess=1) == edge_posterior(data, None, "order", 1) == by_bdeu != auto
