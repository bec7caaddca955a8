import itertools
import os
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from csilcsl_core import limits
from csilcsl_core.catalogue import load_network
from csilcsl_core.errors import InputError
from csilcsl_core.networks.network import Network, _cumulative, _draw

STATES = {"grass": ("dry", "damp", "wet"), "rain": ("no", "yes")}
PARENTS = {"grass": ("rain",)}
TABLES = {"rain": [0.8, 0.2], "grass": [[0.7, 0.3, 0.0], [0.0, 0.1, 0.9]]}


def garden(states=None, parents=None, tables=None):
    return Network(STATES | (states or {}), PARENTS | (parents or {}), TABLES | (tables or {}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parents": {"rain": ["grass"]}}, "cycle: 'grass' → 'rain' → 'grass'"),
        ({"parents": {"rain": ["rain"]}}, "cycle: 'rain' → 'rain'"),
        ({"parents": {"grass": ["rian"]}}, "parent 'rian' of 'grass'. Did you mean 'rain'"),
        ({"parents": {"grass": ["rain", "rain"]}}, "'grass' lists the parent 'rain' twice"),
        ({"parents": {"grass": "rain"}}, "parents of 'grass' must be a list"),
        ({"parents": {"sun": []}}, "Unknown variable 'sun'"),
        ({"states": {"sun": ("a", "b")}}, "'sun' has no probability table"),
        ({"states": {"rain": ("no", "no")}}, "'rain' lists the state 'no' twice"),
        ({"states": {"rain": (0, 1)}}, "states of 'rain' must be a list"),
        ({"states": {"rain": {"no", "yes"}}}, "states of 'rain' must be a list"),
        ({"states": {"rain": ()}}, "'rain' needs 1 to 1,000 states"),
        ({"tables": {"rain": [1.2, -0.2]}}, "'rain' has a negative number"),
        ({"tables": {"rain": [0.5, 0.2]}}, "'rain' sums to 0.7"),
        ({"tables": {"rain": [np.inf, 0]}}, "'rain' sums to inf"),
        ({"tables": {"rain": ["a", "b"]}}, "'rain' needs 2 numbers"),
        ({"tables": {"grass": [[1, 0, 0]]}}, r"'grass' needs 6 numbers in the shape \(2, 3\)"),
        ({"tables": {"grass": [[1, 0, 0], [np.nan] * 3]}}, "'grass' has no row for 'rain=yes'"),
    ],
)
def test_a_faulty_network_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        garden(**change)


def test_rounded_rows_are_rescaled():
    table = garden(tables={"grass": [[0.33, 0.33, 0.33], [0.0, 0.1, 0.9]]}).table("grass")
    np.testing.assert_allclose(table, [[1 / 3] * 3, [0, 0.1, 0.9]])


@pytest.mark.parametrize("copy", [lambda net: net, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_network_and_its_pickle_cannot_be_changed(copy):
    given = np.array([0.8, 0.2])
    net = copy(garden(tables={"rain": given}))
    given[0] = 0
    assert net.table("rain").tolist() == [0.8, 0.2]
    assert np.array_equal(net.sample(50).codes, garden().sample(50).codes)
    with pytest.raises(ValueError, match="read-only"):
        net.table("rain")[0] = 1
    with pytest.raises(TypeError):
        net.states["rain"] = ()
    with pytest.raises(AttributeError):
        net.name = "other"
    with pytest.raises(nx.NetworkXError):
        net.graph.add_edge("grass", "rain")


def test_the_true_blanket_is_the_neighbourhood_in_the_moral_graph():
    net = load_network("alarm")
    moral = nx.moral_graph(net.graph)
    for name in net.variables:
        assert net.blanket(name) == tuple(v for v in net.variables if v in moral[name])


@pytest.mark.parametrize("do", [{}, {"B": None}, {"C": "true"}, {"A": "false", "D": None}])
def test_rows_follow_the_truncated_product(do):
    net, rows = load_network("cancer"), 200_000
    codes = net.sample(rows, do=do).codes
    counts = np.bincount(np.ravel_multi_index(codes, (2,) * 5), minlength=32)
    for count, cell in zip(counts, itertools.product((0, 1), repeat=5), strict=True):
        state, p = dict(zip(net.variables, cell, strict=True)), 1.0
        for v in net.variables:
            if v not in do:
                p *= net.table(v)[tuple(state[u] for u in (*net.parents(v), v))]
            else:
                p *= 0.5 if do[v] is None else net.states[v][state[v]] == do[v]
        assert abs(count - rows * p) <= 4.5 * np.sqrt(rows * p)


def test_the_kernel_inverts_the_running_sums_and_skips_impossible_states():
    rng = np.random.default_rng(0)
    table = rng.dirichlet(np.ones(5), (2, 3))
    table[..., [0, 2, 4]] = 0
    codes = np.array([rng.integers(0, size, 500) for size in (3, 2, 1)], np.int16)
    uniforms = np.r_[0, np.nextafter(1, 0), rng.random(498)]
    _draw(codes, np.array([1, 0]), np.array([2, 3]), _cumulative(table), uniforms, codes[2])
    for (second, first, drawn), uniform in zip(codes.T, uniforms, strict=True):
        row = table[first, second]
        assert drawn == (1 if uniform < row[1] / row.sum() else 3)


def test_forced_rows_say_so():
    data = garden().sample(4, do="rain")
    assert data.forced_mask([0, 1]).tolist() == [[False] * 4, [True] * 4]
    assert len(garden().sample(0)) == 0


def test_every_kind_of_seed_gives_the_same_stream():
    net = garden()
    codes = net.sample(100, seed=7).codes
    generator = np.random.default_rng(7)
    assert np.array_equal(codes, net.sample(100, seed=np.random.SeedSequence(7)).codes)
    assert np.array_equal(codes, net.sample(100, seed=generator).codes)
    assert not np.array_equal(codes, net.sample(100, seed=generator).codes)
    assert not np.array_equal(codes, net.sample(100, seed=8).codes)


@pytest.mark.slow
def test_another_process_draws_the_same_rows():
    program = (
        "from csilcsl_core.catalogue import load_network;"
        "print(load_network('alarm').sample(9, {'HR': None, 'CO': None}, 3).codes.tolist())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": "123"}, text=True
    )
    here = load_network("alarm").sample(9, {"CO": None, "HR": None}, 3)
    assert printed.strip() == str(here.codes.tolist())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": -1}, "rows must be a whole number from 0"),
        ({"rows": 2.5}, "rows must be a whole number"),
        ({"rows": limits.MAX_ROWS + 1}, "to 10,000,000"),
        ({"do": "rian"}, "Did you mean 'rain'"),
        ({"do": {"rain": "yess"}}, "state 'yess' of 'rain'. Did you mean 'yes'"),
        ({"do": ["rain"]}, "do must be"),
        ({"seed": -1}, "seed must be"),
        ({"seed": None}, "seed must be"),
    ],
)
def test_a_faulty_request_for_rows_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        garden().sample(**{"rows": 1} | arguments)
