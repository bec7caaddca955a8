"""A study, a posterior or a network as static HTML: what a notebook shows for it.

A saved notebook loses scripts, style sheets and inline SVG when it is opened untrusted. So the
picture is an image with its own white ground, and the text takes the notebook's colours.
"""

from base64 import b64encode

import csilcsl_core as cl
from csilcsl_core.findings import likely_graph, pairs_of, regulators_outside, study_graph, xml_bytes
from csilcsl_widgets.present.narration import finding
from csilcsl_widgets.present.picture import draw_svg, draw_true_graph
from csilcsl_widgets.present.relations import longer_loops

from .pages import render

MOST_DRAWN, MOST_ARCS = 40, 80
MOST_ROWS = 12


def as_html(shown: cl.Study | cl.Posterior | cl.Network) -> str:
    if isinstance(shown, cl.Study):
        return _study(shown)
    return _network(shown) if isinstance(shown, cl.Network) else _posterior(shown)


def _study(study: cl.Study) -> str:
    rounds = study.rounds
    posterior = rounds[-1].posterior
    return render(
        "study.html",
        study=study,
        last=rounds[-1],
        finding=finding(posterior, regulators_outside(rounds[-1], study.data)),
        picture=_image(draw_svg(study_graph(study), posterior)),
        rounds=rounds if len(rounds) <= MOST_ROWS + 1 else [rounds[0], None, *rounds[-MOST_ROWS:]],
    )


def _posterior(posterior: cl.Posterior) -> str:
    picture = _image(draw_svg(likely_graph(posterior, None), posterior))
    pairs, loops = pairs_of(posterior), longer_loops(posterior)
    return render("posterior.html", posterior=posterior, picture=picture, pairs=pairs, loops=loops)


def _network(network: cl.Network) -> str:
    graph = network.graph
    drawn = 0 < len(graph) <= MOST_DRAWN and graph.number_of_edges() <= MOST_ARCS
    whole = len(graph) <= MOST_ROWS
    listed = list(graph) if whole else sorted(graph, key=graph.degree, reverse=True)[:MOST_ROWS]
    return render(
        "network.html",
        network=network,
        graph=graph,
        picture=drawn and _image(draw_true_graph(graph, network.name)),
        listed=listed,
        whole=whole,
    )


def _image(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(xml_bytes(svg)).decode()}"
