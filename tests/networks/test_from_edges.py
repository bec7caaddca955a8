import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csilcsl_core as cl
from csilcsl_core.networks.generated import random_network
from csilcsl_core.study.metrics import l1_error, target_error

from_edges = cl.Network.from_edges


def joint(net):
    """P(all variables), with axes in the order of the graph's nodes."""
    axis = {name: i for i, name in enumerate(net.graph)}
    factors = [(net.table(v), [axis[m] for m in (*net.parents(v), v)]) for v in axis]
    return np.einsum(*itertools.chain(*factors), list(axis.values()))


def information(net, x, y, given=()):
    """The exact I(x; y | given)."""
    full = joint(net)

    def entropy(*names):
        p = full.sum(tuple(i for i, v in enumerate(net.graph) if v not in (*names, *given)))
        return -np.sum(p * np.log(p))

    return entropy(x) + entropy(y) - entropy(x, y) - entropy()


@pytest.mark.parametrize(
    "edges",
    [
        [("a", "b"), ("b", "c")],
        np.array([["a", "b"], ["b", "c"]]),
        nx.DiGraph([("a", "b"), ("b", "c")]).edges,
        ["a -> b", ("b", "c")],
        "a->b->c",
        "\r\n a → b # why not\r\n\r\nc <- b\r\na -> b",
        "a --> b, b –> c;",
    ],
)
def test_every_way_to_write_a_chain(edges):
    net = from_edges(edges)
    assert list(net.graph.edges) == [("a", "b"), ("b", "c")]
    assert net.states == dict.fromkeys("abc", ("no", "yes"))


def test_names_lone_variables_and_hidden_ones():
    net = from_edges('x-ray (mm) -> "a, ""b"" -> #c"\n雨\n( sun ) -> 雨\nsun -> "(u)"\nluck')
    assert net.variables == ("x-ray (mm)", 'a, "b" -> #c', "雨", "(u)", "luck")
    assert net.hidden == ("sun",)
    assert net.graph.degree("luck") == 0


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ("a -> b\n\nb ->", {}, "line 3: Cannot read 'b ->'"),
        ("-> b", {}, "line 1: Cannot read"),
        ("a - b", {}, "line 1: Cannot read"),
        ("a => b", {}, "line 1: Cannot read"),
        ('"a -> b', {}, "line 1: Cannot read"),
        ("(a -> b)", {}, "line 1: Cannot read"),
        ("a, b -> c", {}, "line 1: The comma .* two ways"),
        ("a <-> b", {}, r"line 1: .*'a <- \(cause\) -> b'"),
        ("a\nb -> b", {}, "line 2: 'b' cannot cause itself"),
        ("a -> b\nb -> c\nc -> a\nc -> d", {}, "line 3: .*cycle: 'a' → 'b' → 'c' → 'a'"),
        ("# nothing", {}, "no variables"),
        ("(a)", {}, "Every variable is hidden"),
        ([("a", "b", "c")], {}, "pair of names"),
        (None, {}, "edges must be"),
        ("rain -> wet", {"hidden": "rian"}, "Did you mean 'rain'"),
        ("rain -> wet", {"states": {"Wet": ["a", "b"]}}, "Did you mean 'wet'"),
        ("rain -> wet", {"states": {"rain": ["always"]}}, "'rain' needs two or more"),
        ("rain -> wet", {"tables": {"wet": [0.5, 0.5]}}, "table of 'wet' needs 4"),
        ("rain -> wet", {"strength": 2}, "strength must be a number from 0 to 1"),
        ([(f"p{i}", "c") for i in range(30)], {}, "table of 'c' is too large"),
    ],
)
def test_mistakes_are_refused_with_their_cause(edges, options, message):
    with pytest.raises(cl.InputError, match=message):
        from_edges(edges, **options)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'ab()",;#\n <>-→', "->", "<-"]), max_size=12).map("".join))
def test_any_text_gives_a_network_or_an_input_error(text):
    try:
        assert from_edges(text).variables
    except cl.InputError as error:
        assert str(error)


def test_given_tables_stay_and_another_line_leaves_generated_ones_alone():
    net = from_edges("a -> b -> c", tables={"b": [[1, 0], [0.3, 0.7]]})
    assert net.table("b").tolist() == [[1, 0], [0.3, 0.7]]
    assert (net.table("c") == from_edges("z -> a -> b -> c").table("c")).all()
    assert (net.table("c") != from_edges("a -> b -> c", seed=1).table("c")).any()


@pytest.mark.parametrize("seed", range(12))
def test_every_generated_arrow_matters(seed):
    shape = random_network(5, seed=seed, arcs_per_variable=1.6)
    strength = (0.3, 0.8, 1.0)[seed % 3]
    net = from_edges([*shape.variables, *shape.graph.edges], states=shape.states, strength=strength)
    for cause, effect in net.graph.edges:
        parents = net.parents(effect)
        table = np.moveaxis(net.table(effect), parents.index(cause), 0)
        # Whatever the other parents do, the cause moves at least this much probability.
        assert (abs(table[-1] - table[0]).sum(-1) / 2).min() > 0.55 * strength / len(parents)
        others = set(net.variables) - {cause, effect}
        assert information(net, cause, effect) > 1e-3
        assert information(net, cause, effect, others) > 1e-4


def test_strength_runs_from_no_effect_to_nearly_a_copy():
    found = [information(from_edges("a -> b", strength=s), "a", "b") for s in (0, 0.3, 0.7, 1)]
    assert found[0] == pytest.approx(0, abs=1e-12)
    assert found == sorted(found)
    assert 0.5 < found[-1] < np.log(2)


def test_a_hidden_variable_acts_but_is_out_of_reach():
    net = pickle.loads(pickle.dumps(cl.load_network("confounded")))
    assert net.hidden == ("sun",)
    assert net.graph.nodes["sun"] == {"hidden": True, "states": ("no", "yes")}
    data = net.sample(20_000)
    assert data.variables == tuple(net.states) == ("ice_cream", "sunburn", "sunscreen")
    shares = data.to_frame()[list(net.variables)].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(shares, joint(net).sum(1).ravel(), atol=0.01)
    with pytest.raises(cl.InputError, match="'sun' is hidden"):
        net.sample(1, do="sun")
    with pytest.raises(cl.InputError, match="'sun'"):
        cl.Study(net, "sun")


def test_a_faked_edge_is_false_and_one_through_a_hidden_step_is_true():
    faked, real = from_edges("a <- (h) -> b"), from_edges("a -> (h) -> b")
    assert (list(faked.visible_graph.edges), list(real.visible_graph.edges)) == ([], [("a", "b")])
    posterior = cl.edge_posterior(real.sample(500).join(real.sample(500, do="b", seed=1)))
    assert posterior.edges.loc["a", "b"] > 0.99
    assert l1_error(posterior, faked.graph) == pytest.approx(1, abs=0.01)
    assert target_error(posterior, faked.graph, "a") == pytest.approx(1, abs=0.01)
    assert target_error(posterior, real.graph, "a") == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_the_blanket_with_hidden_variables_follows_d_separation(seed):
    shape = random_network(8, seed=seed)
    net = from_edges([*shape.variables, *shape.graph.edges], hidden=shape.variables[:3])
    for x, y in itertools.permutations(net.variables, 2):
        separated = nx.is_d_separator(net.graph, x, y, set(net.variables) - {x, y})
        assert (y in net.blanket(x)) != separated


@pytest.mark.parametrize(
    ("name", "target"), [("chain", "wet"), ("fork", "sun"), ("collider", "wet")]
)
def test_a_study_solves_the_teaching_networks(name, target):
    assert cl.Study(cl.load_network(name), target, cl.Settings.paper()).run().target_error < 0.2


def test_observing_the_confounded_network_gives_a_sure_and_false_edge():
    settings = cl.Settings.paper(observed_rows=2000)
    first = cl.Study(cl.load_network("confounded"), "sunburn", settings).rounds[0]
    assert first.posterior.edges.loc["ice_cream", "sunburn"] > 0.95
    assert first.target_error == pytest.approx(1, abs=0.05)


def test_a_random_network_keeps_to_its_options():
    net = random_network(60, seed=3, arcs_per_variable=1.5, max_parents=2)
    assert net.graph.number_of_edges() == 90
    assert max(degree for _, degree in net.graph.in_degree) == 2
    assert {len(states) for states in net.states.values()} == {2, 3, 4}
    assert 25 < sum(int(a[1:]) < int(b[1:]) for a, b in net.graph.edges) < 65
    assert random_network(3, seed=0, arcs_per_variable=9).graph.number_of_edges() == 3
    sharp, flat, again = (random_network(9, seed=1, concentration=c) for c in (0.1, 50, 50))
    assert all((flat.table(v) == again.table(v)).all() for v in flat.variables)
    assert np.mean([sharp.table(v).max(-1).mean() for v in sharp.variables]) > 0.8
    assert np.mean([flat.table(v).max(-1).mean() for v in flat.variables]) < 0.55


def test_a_networkx_graph_keeps_its_edges_lone_nodes_and_attributes():
    graph = nx.DiGraph([("a -> b", 1), ("sun", 1), ("sun", "a -> b")])
    graph.add_node("luck", states=["bad", "fair", "good"])
    graph.nodes["sun"]["hidden"] = True
    network = from_edges(graph)
    assert set(network.graph.edges) == {("a -> b", "1"), ("sun", "1"), ("sun", "a -> b")}
    assert (network.variables, network.hidden) == (("a -> b", "1", "luck"), ("sun",))
    assert network.states["luck"] == ("bad", "fair", "good")


def test_a_networks_own_graph_gives_it_back():
    first = from_edges("a; b -> c <- a", states={"b": ["x", "y", "z"]})
    assert from_edges(first.graph).table("c").tolist() == first.table("c").tolist()


def test_a_continuous_network_takes_a_graphs_weights():
    graph = nx.DiGraph([("a", "b", {"weight": -2.0})])
    graph.nodes["b"]["noise"] = 0.5
    network = from_edges(graph, continuous=True)
    assert (network.weights("b"), network.noise("a"), network.noise("b")) == ({"a": -2}, 1, 0.5)
    assert from_edges(nx.DiGraph(["ab"]), continuous=True).weights("b")["a"] > 0
    graph.add_edge("b", "c")
    with pytest.raises(cl.InputError, match="'b' → 'c' has no weight"):
        from_edges(graph, continuous=True)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.Graph(["ab"]), "not a Graph"),
        (nx.DiGraph(), "no variables"),
        (nx.DiGraph(["ab", "ba"]), "cycle"),
        (nx.DiGraph([(1, "1")]), "same name"),
    ],
)
def test_a_graph_that_is_no_network_is_refused(graph, words):
    with pytest.raises(cl.InputError, match=words):
        from_edges(graph)


def test_a_table_of_edges_is_no_network_without_arrows():
    with pytest.raises(cl.InputError, match="as pairs"):
        cl.Network.from_edges(pd.DataFrame({"from": ["a"], "to": ["b"]}))
