"""The data that static/report.js replays. Its size grows in step with the number of rounds."""

from dataclasses import replace
from html import unescape
from typing import Any

from csilcsl_core.findings import pairs_of, regulators_outside
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.figures import pair_figure
from csilcsl_widgets.present.narration import nats, round_sentence, watched_entropy
from csilcsl_widgets.present.panels import curve_panel, graph_panel
from csilcsl_widgets.present.placement import ring_seats


def replay(snapshot: Snapshot) -> dict[str, Any]:
    """`graphs` and `curves` hold the plain view, then the graded one if there is a truth."""
    gradings = [False] if snapshot.truth is None else [False, True]
    rounds: list[dict[str, Any]] = []
    seats: dict[str, float] = {}
    # Backwards, so that the last round, which the page opens on, gets the best seats.
    for each in reversed(snapshot.rounds):
        seats = ring_seats(each.posterior, seats, regulators_outside(each, snapshot.data))
        entropy = watched_entropy(each, snapshot.settings)
        rounds.append(
            {
                "graphs": [graph_panel(snapshot, each.number, seats, on) for on in gradings],
                "entropy": entropy,
                "readout": f"{nats(entropy)} nats",
                "sentence": round_sentence(snapshot.rounds, each.number, snapshot.settings),
            }
        )
    # The chart's axis would keep room for rounds to come.
    ended = replace(snapshot, settings=snapshot.settings.replace(max_rounds=0))
    return {
        "rounds": rounds[::-1],
        "curves": [curve_panel(ended, len(rounds) - 1, on) for on in gradings],
        "pairs": _pairs(snapshot),
    }


def _pairs(snapshot: Snapshot) -> list[dict[str, Any]]:
    """The chart of each pair that was ever in the local set. The one to open on comes first."""
    arcs = ((p.cause, p.effect) for each in snapshot.rounds for p in pairs_of(each.posterior))
    pairs = {frozenset(arc): arc for arc in arcs}  # Each points as it did when last seen.
    charts = []
    for pair in sorted(pairs.values(), key=lambda pair: _interest(snapshot, pair), reverse=True):
        figure = pair_figure(snapshot.rounds, *pair, shown=0)
        for trace in figure["data"]:
            # The chart's key writes the names as text, and plotly never shows them.
            trace["name"] = unescape(trace["name"])
        charts.append({"pair": pair, "figure": figure})
    return charts


def _interest(snapshot: Snapshot, pair: tuple[str, str]) -> tuple[bool, float]:
    """The target's pairs first, and of those the edge that ends likely and gained the most."""
    first, last = (
        [p.probability(*arc) if {*pair} <= {*p.nodes} else 0.0 for arc in (pair, pair[::-1])]
        for p in (snapshot.rounds[0].posterior, snapshot.rounds[-1].posterior)
    )
    gain = max(2 * now - before for before, now in zip(first, last, strict=True))
    return snapshot.target in pair, round(gain, 6)
