"""The report's tables, as plain values for templates/report.html."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import Pair
from csilcsl_core.planning import find_strategy
from csilcsl_widgets.model.presets import method_of
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.relations import OTHERS, check_of, grouped_pairs, stated

Row = dict[str, Any]

MOST_STATES = 12


def facts(snapshot: Snapshot) -> dict[str, str]:
    network, last = snapshot.network, snapshot.rounds[-1]
    adaptive = method_of(snapshot.settings) == "adaptive"
    apart = f", {snapshot.blanket_rows:,} of them for the blanket" if snapshot.blanket_rows else ""
    return {
        "Source": "Measured data" if network is None else f"Simulated from {network.name}",
        "Rows": f"{snapshot.rows_drawn(last):,}{apart}",
        "Rounds": f"0 to {last.number:,}" if last.number else "Round 0 only",
        "Local set": f"{len(last.posterior.nodes)} of {len(snapshot.variables):,} variables",
        "Method": "Adaptive" if adaptive else "Fixed blanket",
    }


def edge_groups(snapshot: Snapshot, trust: pd.DataFrame | None) -> dict[str, list[Row]]:
    """The likely edges under their headings, each with its verdict if there is `trust`."""

    def row(pair: Pair, title: str) -> Row:
        check = check_of(pair, trust)
        verdict = check.get("verdict")
        reason = (title != OTHERS or verdict != "robust") and check.get("reason")
        remarks = [
            pair.sign == "—" and f"→ {pair.forward:.2f}, ← {pair.backward:.2f}.",
            reason or (pair.relation == "both" and f"↔ {pair.confounded:.2f}: a hidden cause too."),
            _against_reference(pair, snapshot),
        ]
        sign, belief = stated(pair)
        said = {"pair": pair, "sign": sign, "belief": belief}
        return said | {"verdict": verdict, "remarks": [*filter(None, remarks)]}

    groups = grouped_pairs(snapshot.rounds[-1], snapshot.data)
    return {title: [row(pair, title) for pair in pairs] for title, pairs in groups.items()}


def doubts(target: str, trust: pd.DataFrame | None) -> dict[str, list[str]]:
    """The target's neighbours whose edges failed a check, which the headline must not hide."""
    found: dict[str, list[str]] = {"untrustworthy": [], "fragile": []}
    for row in [] if trust is None else trust.to_dict("records"):
        if row["verdict"] in found and target in (row["cause"], row["effect"]):
            found[row["verdict"]].append(row["effect" if row["cause"] == target else "cause"])
    # The two arrows of a loop name one neighbour.
    return {verdict: [*dict.fromkeys(names)] for verdict, names in found.items() if names}


def _against_reference(pair: Pair, snapshot: Snapshot) -> str | None:
    if snapshot.reference is None:
        return None
    along = snapshot.reference.has_edge(pair.cause, pair.effect)
    against = snapshot.reference.has_edge(pair.effect, pair.cause)
    if along and against:
        return f"The reference has {pair.cause} ⇄ {pair.effect}."
    if along:
        return f"The reference has {'only ' * pair.is_loop}{pair.cause} → {pair.effect}."
    if against:
        how = "only " if pair.is_loop else "the reverse, " * pair.is_edge
        return f"The reference has {how}{pair.effect} → {pair.cause}."
    return "The reference has no such edge." if pair.is_edge else "The reference has no edge here."


def effect_tables(effects: pd.DataFrame) -> list[Row]:
    """For each edge of `cl.effects`, a row of cells for each of the first forced states."""
    return [
        {
            "cause": cause,
            "effect": effect,
            "states": list(edge.effect_state.unique()[:MOST_STATES]),
            "rows": [
                row[:MOST_STATES].to_dict("records")
                for _, row in edge.groupby("cause_state", sort=False)
            ][:MOST_STATES],
            "cut_short": edge[["cause_state", "effect_state"]].nunique().max() > MOST_STATES,
        }
        for (cause, effect), edge in effects.groupby(["cause", "effect"], sort=False)
    ]


def conditions(data: cl.Dataset) -> list[tuple[str, int]]:
    """The number of rows under each condition, the largest first."""
    rows = Counter[str]()
    for number, count in zip(*np.unique(data.condition_of_row, return_counts=True), strict=True):
        rows[data.conditions[number].title] += int(count)
    return rows.most_common()


def columns(data: cl.Dataset, names: Sequence[str]) -> list[Row]:
    """How each variable of the local set is coded."""
    described = {row["column"]: row for row in data.describe().to_dict("records")}
    return [described[name] for name in names]


def settings(snapshot: Snapshot) -> list[tuple[str, str, str]]:
    """Each setting that applies: its label, its name in `Settings`, and its value."""
    rows = []
    for option in cl.Settings.options():
        value = getattr(snapshot.settings, option.name)
        if option.name == "strategy":
            text = find_strategy(value).label
        else:
            text = (option.none_means or "") if value is None else option.text(value)
        if snapshot.network is not None or not option.simulation_only:
            rows.append((option.label, option.name, text or "none"))
    return rows
