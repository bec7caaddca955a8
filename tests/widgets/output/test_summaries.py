import re
from base64 import b64decode
from itertools import combinations
from xml.etree.ElementTree import fromstring

import pytest
from IPython.core.formatters import DisplayFormatter

import csilcsl_core as cl
from csilcsl_widgets.present.layers import layered_places


def shown(thing):
    return DisplayFormatter().format(thing)[0]["text/html"]


def drawn_words(page):
    picture = fromstring(b64decode(re.search(r'base64,([^"]+)', page)[1]))
    return {each.text for each in picture.iter("{http://www.w3.org/2000/svg}text")}


def test_a_study_shows_its_graph_rounds_and_advice():
    study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper(max_rounds=30))
    for _ in range(20):
        study.step()
    page = shown(study)
    assert drawn_words(page) >= set(study.rounds[-1].posterior.nodes)
    assert re.findall(r"<th>(\d+)</th>", page) == ["0", *map(str, range(9, 21))]
    assert f"{study.rounds[0].target_error:.2f}" in page
    assert study.recommend().reason.split(":")[0] in page


def test_a_posterior_shows_every_probability():
    posterior = cl.edge_posterior(cl.load_network("chain").sample(1000), prior="uniform")
    cells = [float(cell) for cell in re.findall(r">([\d.]+)</td>", shown(posterior))]
    assert cells == pytest.approx([1 / 3, 0, 2 / 3, 2 / 3, 0, 1 / 3], abs=0.03)


def test_names_stay_text_and_nothing_needs_a_script_or_a_style_sheet():
    names = ["<b>x</b>", '$a$ "q"', "</script>"]
    network = cl.Network.from_edges([names[:2], names[1:]], name="<i>net</i>")
    data = network.sample(500)
    for thing in network, cl.edge_posterior(data), cl.Study(data, names[1], cl.Settings.paper()):
        page = shown(thing)
        assert drawn_words(page) >= set(names)
        assert not re.search(r"<b>x|<i>|</script|<style|<svg", page)
        assert "mathjax_ignore" in page


@pytest.mark.slow
@pytest.mark.parametrize("entry", cl.bundled_networks(), ids=lambda entry: entry.name)
def test_every_network_stays_small(entry):
    network = cl.load_network(entry.name)
    page = shown(network)
    assert len(page) < 60_000
    assert f"{network.graph.number_of_edges()} arcs" in page
    if len(network.graph) <= 40:
        assert drawn_words(page) >= set(network.graph)


def test_layers_put_causes_above_effects_without_overlap():
    graph = cl.load_network("alarm").graph
    widths = {name: 10.0 * len(name) for name in graph}
    places = layered_places(graph, widths)
    assert all(places[cause].imag < places[effect].imag for cause, effect in graph.edges)
    for a, b in combinations(graph, 2):
        apart = places[a] - places[b]
        assert apart.imag or abs(apart.real) > (widths[a] + widths[b]) / 2
