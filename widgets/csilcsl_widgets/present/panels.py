"""What the graph and the curve show at one round, for the dashboard and the report alike."""

from collections.abc import Mapping
from typing import Any

from csilcsl_core.findings import regulators_outside
from csilcsl_widgets.model.presets import method_of
from csilcsl_widgets.model.snapshot import Snapshot

from .figures import entropy_figure
from .graph_content import fit_to_screen, graph_content
from .narration import finding, missed_outside, nats, watched_entropy


def graph_panel(
    snapshot: Snapshot, number: int, seats: Mapping[str, float], graded: bool
) -> dict[str, Any]:
    shown = snapshot.rounds[number]
    truth = snapshot.truth if graded else None
    graded_by = "reference" if snapshot.network is None else "truth"
    missed = None if truth is None else missed_outside(shown.posterior, truth, graded_by)
    graph, outside = graph_content(shown, seats, truth), regulators_outside(shown, snapshot.data)
    if snapshot.data.is_screen:
        fit_to_screen(graph, outside, seats, snapshot.data)
    return graph | {
        "adaptive": method_of(snapshot.settings) == "adaptive",
        "graded_by": graded_by,
        "finding": finding(shown.posterior, outside),
        "notes": [*([missed] if missed else []), *shown.notes],
    }


def curve_panel(snapshot: Snapshot, number: int, graded: bool) -> dict[str, Any]:
    settings = snapshot.settings
    return {
        "title": f"{settings.stop_on.capitalize()} entropy",
        "readout": f"{nats(watched_entropy(snapshot.rounds[number], settings))} nats",
        "figure": entropy_figure(snapshot.rounds, settings, number, graded),
    }
