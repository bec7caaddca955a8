import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import csilcsl_core as cl
from csilcsl_core.findings.pairs import Pair
from csilcsl_widgets.present.graph_content import graph_content
from csilcsl_widgets.present.narration import missed_outside, nats
from csilcsl_widgets.present.placement import map_points, ring_seats


def posterior(*nodes):
    return cl.edge_posterior(cl.load_network("asia").sample(200, seed=0), nodes=nodes)


@pytest.mark.parametrize(
    ("forward", "arcs", "grade"),
    [
        (0.9, ["ab"], "right"),
        (0.9, ["ba"], "reversed"),
        (0.9, [], "false"),
        (0.2, ["ba"], "missed"),
        (0.2, [], None),
    ],
)
def test_grades(forward, arcs, grade):
    found = Pair("a", "b", forward, 0.05).grades(nx.DiGraph(map(tuple, arcs)))
    assert [each for _, each in found] == [grade] * bool(grade)


def test_a_sure_link_can_have_an_open_direction():
    assert not Pair("a", "b", 0.55, 0.45).oriented
    assert Pair("a", "b", 0.55, 0.01).oriented


def test_a_little_entropy_does_not_read_as_none():
    assert [nats(0), nats(1e-6), nats(1.234)] == ["0.00", "under 0.01", "1.23"]


def test_true_neighbours_outside_the_local_set_are_named():
    sentence = missed_outside(posterior("either", "lung", "xray"), cl.load_network("asia").graph)
    assert sentence.endswith("tub, dysp.")


def test_seated_nodes_stay_put_when_the_local_set_changes():
    first = ring_seats(posterior("either", "lung", "tub", "xray"), {})
    second = ring_seats(posterior("either", "lung", "dysp", "xray", "bronc"), first)
    assert (second["lung"], second["xray"]) == (first["lung"], first["xray"])
    assert pdist(np.array(list(second.values()))[:, None]).min() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("name", [entry.name for entry in cl.bundled_networks()])
def test_every_variable_has_a_place_of_its_own_on_the_map(name):
    network = cl.load_network(name)
    points = map_points(list(network.graph), list(network.graph.edges))
    assert ((points >= 0) & (points <= 1)).all()
    assert pdist(points).min() > 0.001


def test_a_newcomer_takes_the_seat_of_one_who_left():
    first = ring_seats(posterior("either", "lung", "tub", "xray"), {})
    assert ring_seats(posterior("either", "lung", "dysp", "xray"), first)["dysp"] == first["tub"]


def test_a_true_link_is_not_graded_while_its_direction_is_open():
    network = cl.Network.from_edges("a -> b")
    (round_,) = cl.Study(network, "a", cl.Settings.paper(observed_rows=500)).rounds
    (edge,) = graph_content(round_, {"b": 0}, network.graph)["edges"]
    assert (edge["oriented"], edge["verdict"]) == (False, None)


def test_an_arrow_that_is_not_likely_is_not_told_as_a_likely_one():
    assert not Pair("a", "b", 0.45, 0.1).oriented
    assert Pair("a", "b", 0.45, 0.01).oriented  # Faint, and listed nowhere.


def test_a_missed_arrow_points_the_true_way_with_its_own_probability():
    rows = [[-1], [1], [-1], [0]]
    found = cl.Posterior.from_families(["t", "a"], [0, 2, 4], rows, [0.7, 0.3, 0.98, 0.02], 20)
    advice = cl.Recommendation(None, {}, "")
    round_ = cl.Round(number=0, do=None, rows=20, posterior=found, recommendation=advice)
    (edge,) = graph_content(round_, {"a": 0}, nx.DiGraph([("t", "a")]))["edges"]
    assert (edge["cause"], edge["forward"], edge["verdict"]) == ("t", 0.02, "missed")
