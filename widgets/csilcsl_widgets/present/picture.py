"""A graph as an SVG file for a paper, a slide or a notebook: no script and no style sheet."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import csilcsl_core as cl
from csilcsl_core.findings import LIKELY, Pair

from .layers import layered_places
from .placement import ring_seats

INK, SLATE, BLUE, PAPER = "#16222f", "#66768a", "#0072b2", "#ffffff"
GRADES = {
    "right": ("✓", "#007f5d"),
    "reversed": ("↶", "#b87d00"),
    "false": ("✕", "#bf4a00"),
    "missed": ("?", "#a8497e"),
}
DOUBTS = {"fragile": "†", "untrustworthy": "‡"}
FONT, NODE_HEIGHT, MARGIN, LANE_GAP = 15, 32, 24, 7
BENDS = (0, 0.1, -0.1, 0.2, -0.2, 0.32, -0.32, 0.46, -0.46, 0.6, -0.6)
LABEL_STOPS = (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82)

Points = NDArray[np.complex128]  # x + iy, with y downwards.


def draw_svg(graph: nx.DiGraph, posterior: cl.Posterior) -> str:
    """A graph from `study_graph`, whose edges may also have a `verdict` and a `grade`."""
    target = next((name for name, is_target in graph.nodes(data="target") if is_target), None)
    title = f"Causes and effects of {target}" if target else "The likely edges"
    shared, graph = graph.graph.get("confounded", {}), graph.copy()
    # Away from the target, a hidden cause that is only possible would be clutter.
    graph.graph["confounded"] = {
        k: p for k, p in shared.items() if p > LIKELY or target in (None, *k)
    }
    return _draw(graph, _places(graph, posterior), title, "     ".join(_key(graph)), target)


def draw_true_graph(graph: nx.DiGraph, title: str, target: str | None = None) -> str:
    """A network's arcs, causes above their effects. Hidden variables have a dashed rim."""
    return _draw(graph, layered_places(graph, _widths(graph)), title, "", target)


def _widths(graph: nx.DiGraph) -> dict[str, float]:
    return {name: max(_text_width(name, FONT) + 26, 50) for name in graph}


def _draw(
    graph: nx.DiGraph, places: Mapping[str, complex], title: str, key: str, target: str | None
) -> str:
    widths = _widths(graph)
    shared = graph.graph.get("confounded", {})
    routes = {(a, b): _route(a, b, places, widths) for a, b in (*graph.edges, *shared)}
    for a, b in _two_way(graph):
        routes[a, b], routes[b, a] = _lane(routes[a, b]), _lane(routes[a, b][::-1])

    outline = [places[name] + side * (widths[name] / 2 + 16j) for name in graph for side in (-1, 1)]
    drawn = np.concatenate([outline, *routes.values()])
    centre, top = (drawn.real.min() + drawn.real.max()) / 2, drawn.imag.min() - MARGIN
    width = max(np.ptp(drawn.real), _text_width(key, 12)) + 2 * MARGIN
    height = np.ptp(drawn.imag) + 2 * MARGIN + (28 if key else 0)
    box = f"{centre - width / 2:.0f} {top:.0f} {width:.0f} {height:.0f}"
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=box, role="img")
    svg.attrib |= {"width": f"{width:.0f}", "height": f"{height:.0f}", "text-anchor": "middle"}
    svg.set("font-family", "Inter, 'Segoe UI', Helvetica, Arial, sans-serif")
    _add(svg, "title").text = title
    _add(svg, "rect", x=centre - width / 2, y=top, width=width, height=height, fill=PAPER)

    lines, numbers = _add(svg, "g"), _add(svg, "g", font_size=12, font_weight=600)
    taken = [(places[name], widths[name]) for name in graph]

    def number(points: Points, label: str, colour: str) -> None:
        span = _text_width(label, 12) + 6
        spot = _label_spot(points, span, taken, [r for r in routes.values() if r is not points])
        taken.append((spot, span))
        _pill(numbers, spot, span, 17, fill=PAPER)
        _add(numbers, "text", x=spot.real, y=spot.imag + 4, fill=colour).text = label

    for pair, probability in shared.items():
        colour = BLUE if target in pair else SLATE
        _wave(lines, routes[pair], colour, alone=not graph.has_edge(*pair))
        if not graph.has_edge(*pair):
            number(routes[pair], f"↔ {probability:.2f}", colour)
    for edge in graph.edges:
        facts, points = graph.edges[edge], routes[edge]
        sign, colour = GRADES.get(facts.get("grade"), ("", BLUE if target in edge else SLATE))
        if "probability" not in facts:
            _edge(lines, points, {"oriented": True}, 1.0, colour, width=1.75)
            continue
        only_back = facts["reverse"] - facts.get("feedback", 0)
        belief = facts["probability"] + (0 if facts["oriented"] else only_back)
        _edge(lines, points, facts, belief, colour, width=1 + 2 * belief**1.5)
        label = f"{sign} {belief:.2f}{DOUBTS.get(facts.get('verdict'), '')}".strip()
        number(points, label + (f" · ↔ {shared[edge]:.2f}" if edge in shared else ""), colour)
    for name, place in places.items():
        fill, rim, ink = (INK, INK, PAPER) if name == target else (PAPER, SLATE, INK)
        style = {"fill": fill, "stroke": rim, "stroke_width": 1.5}
        if graph.nodes[name].get("hidden") or graph.nodes[name].get("unmeasured"):
            style["stroke_dasharray"] = "5 4"
        _pill(svg, place, widths[name], NODE_HEIGHT, **style)
        font = {"font_size": FONT, "font_weight": 600, "fill": ink}
        _add(svg, "text", x=place.real, y=place.imag + 5, **font).text = name
    foot = _add(svg, "text", x=centre, y=top + height - 16, font_size=12, fill=SLATE)
    foot.text = key.replace("     ", "\u2003\u2003")
    return tostring(svg, encoding="unicode")


def _key(graph: nx.DiGraph) -> Iterator[str]:
    edges = [facts for *_, facts in graph.edges(data=True)]
    yield "numbers: probability" if edges else "no edge is more likely than not"
    if graph.graph.get("confounded"):
        yield "wavy: hidden common cause"
    if any(nx.get_node_attributes(graph, "unmeasured").values()):
        yield "dashed rim: unmeasured"
    if _two_way(graph):
        yield "two curved arrows: feedback"
    if not all(facts["oriented"] for facts in edges):
        yield "dashed: direction open"
    for grade, (sign, _) in GRADES.items():
        if any(facts.get("grade") == grade for facts in edges):
            yield f"{sign} {grade}"
    for verdict, sign in DOUBTS.items():
        if any(facts.get("verdict") == verdict for facts in edges):
            yield f"{sign} {verdict}"


def _places(graph: nx.DiGraph, posterior: cl.Posterior) -> dict[str, complex]:
    """The dashboard's seats, on a ring that grows until every two names have room between them."""
    arcs = graph.out_edges([name for name in graph if name not in posterior.nodes], "probability")
    outside = [Pair(cause, effect, chance, 0.0) for cause, effect, chance in arcs]
    seats, widths = ring_seats(posterior, {}, outside), _widths(graph)
    radius_y = max(130.0, 27.0 * len(seats))
    radius_x = 1.35 * radius_y
    while True:
        places = {posterior.nodes[0]: 0j}
        for name, seat in seats.items():
            angle = 2 * np.pi * seat
            places[name] = complex(radius_x * np.sin(angle), -radius_y * np.cos(angle))
        if not any(
            abs(places[a].imag - places[b].imag) < 2 * NODE_HEIGHT
            and abs(places[a].real - places[b].real) < (widths[a] + widths[b]) / 2 + 80
            for a, b in nx.non_edges(nx.empty_graph(places))
        ):
            return places
        radius_x, radius_y = 1.1 * radius_x, 1.02 * radius_y


def _route(
    cause: str, effect: str, places: Mapping[str, complex], widths: Mapping[str, float]
) -> Points:
    """From rim to rim, bent just enough to clear the other nodes."""
    start, end, t = places[cause], places[effect], np.linspace(0, 1, 161)

    def clearance(points: Points, name: str) -> NDArray[np.float64]:
        offset = points - places[name]
        along = np.maximum(np.abs(offset.real) - (widths[name] - NODE_HEIGHT) / 2, 0)
        return np.hypot(along, offset.imag) - NODE_HEIGHT / 2

    def crowding(points: Points) -> float:
        others = (name for name in places if name not in (cause, effect))
        return sum(np.maximum(18 - clearance(points, name), 0).sum() for name in others)

    curves = (start + (end - start) * (t + 2j * bend * t * (1 - t)) for bend in BENDS)
    points = min(curves, key=crowding)
    return points[(clearance(points, cause) > 3) & (clearance(points, effect) > 4)]


def _two_way(graph: nx.DiGraph) -> list[tuple[str, str]]:
    """Each pair with an arrow both ways, once."""
    return [(a, b) for a, b in graph.edges if a < b and graph.has_edge(b, a)]


def _lane(points: Points) -> Points:
    """A route bowed out to its left, so that the same route backwards is a second arrow."""
    t = np.linspace(0, 1, len(points))
    bow = min(np.abs(np.diff(points)).sum() / 9, 2 * LANE_GAP)
    left = -1j * np.exp(1j * np.angle(np.gradient(points)))
    return points + left * (LANE_GAP + 4 * bow * t * (1 - t))


def _label_spot(
    points: Points, span: float, taken: list[tuple[complex, float]], others: list[Points]
) -> complex:
    def clutter(spot: complex) -> int:
        def near(at: Any, room_x: float, room_y: float) -> bool:
            return ((abs((at - spot).real) < room_x) & (abs((at - spot).imag) < room_y)).any()

        covered = sum(near(at, (span + width) / 2, 22) for at, width in taken)
        return 10 * covered + sum(near(route, span / 2 + 2, 11) for route in others)

    return min((points[round(stop * (len(points) - 1))] for stop in LABEL_STOPS), key=clutter)


def _edge(
    parent: Element, points: Points, facts: Any, belief: float, colour: str, width: float
) -> None:
    missed = facts.get("grade") == "missed"
    width = 2.0 if missed else width
    group = _add(parent, "g", opacity=1 if missed else 0.3 + 0.7 * belief)
    line: dict[str, Any] = {"fill": "none", "stroke": colour, "stroke_width": width}
    if missed:
        line |= {"stroke_dasharray": "0.1 5", "stroke_linecap": "round"}
    if facts["oriented"]:
        tip, length = points[-1], 7 + 2 * width
        shaft = points[np.abs(points - tip) >= length]
        back = (shaft[-1] - tip) / abs(shaft[-1] - tip) * length
        head = tip + back * np.array([0, 1 + 0.42j, 1 - 0.42j])
        _add(group, "polygon", points=_listed(head), fill=colour)
        points = np.append(shaft[:-1:4], tip + 0.9 * back)
    else:
        line["stroke_dasharray"] = "8 5"
    _add(group, "polyline", points=_listed(points), **line)


def _wave(parent: Element, points: Points, colour: str, alone: bool) -> None:
    """A hidden cause: a wave along the route. Where no edge shares that, it has two heads."""
    reached = np.append(0, np.abs(np.diff(points)).cumsum())
    along = np.linspace(12, reached[-1] - 12, max(int(reached[-1]), 2))
    middle = np.interp(along, reached, points)
    waves = max(round((along[-1] - along[0]) / 16), 1)
    swing = (4 if alone else 7) * np.sin(np.linspace(0, 2 * np.pi * waves, len(along)))
    line = middle + 1j * swing * np.exp(1j * np.angle(np.gradient(middle)))
    _add(parent, "polyline", points=_listed(line), fill="none", stroke=colour, stroke_width=2)
    for tip, base in [(points[0], middle[0]), (points[-1], middle[-1])] if alone else []:
        head = tip + (base - tip) * np.array([0, 1 + 0.42j, 1 - 0.42j])
        _add(parent, "polygon", points=_listed(head), fill=colour)


def _pill(parent: Element, centre: complex, width: float, height: float, **style: Any) -> None:
    corner = centre - complex(width, height) / 2
    size = {"width": width, "height": height, "rx": height / 2}
    _add(parent, "rect", x=corner.real, y=corner.imag, **size, **style)


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    written = {
        name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, written)


def _listed(points: Points) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _text_width(text: str, size: float) -> float:
    """A generous guess, since the viewer picks the font."""
    return size * sum(
        1.0
        if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%"
        else 0.76
        if c.isupper()
        else 0.6
        for c in text
    )
