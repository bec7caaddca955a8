"""The related pairs under their headings, for the page, the report and the terminal alike."""

from typing import Any

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import Pair, likely_loops, regulators_outside, related_pairs

OTHERS = "Other edges"
VERDICTS = ("required", "robust", "fragile", "untrustworthy")


def grouped_pairs(round_: cl.Round, data: cl.Dataset) -> dict[str, list[Pair]]:
    """The target's causes and effects, even if there are none, and then any further groups."""
    target = round_.posterior.nodes[0]
    causes, effects = f"Causes of {target}", f"Effects of {target}"
    by_sign = {
        "⇄": f"Both cause and effect of {target} (feedback)",
        "—": f"Linked to {target}, direction open",
        "↔": f"Linked to {target} by a hidden cause",
    }
    either = f"Linked to {target}, by an edge or a hidden cause"
    groups: dict[str, list[Pair]] = {
        title: [] for title in (causes, effects, *by_sign.values(), either, OTHERS)
    }
    for pair in *related_pairs(round_.posterior), *regulators_outside(round_, data):
        if target not in (pair.cause, pair.effect):
            title = OTHERS
        elif pair.relation == "either":
            title = either
        else:
            title = by_sign.get(pair.sign, causes if pair.effect == target else effects)
        groups[title].append(pair)
    # Beside a loop it would be false to say that no cause, or no effect, was found.
    always = () if groups[by_sign["⇄"]] else (causes, effects)
    return {title: pairs for title, pairs in groups.items() if pairs or title in always}


def stated(pair: Pair) -> tuple[str, float]:
    """The sign that a list writes between the two, and the probability of what it says."""
    return ("— or ↔", pair.related) if pair.relation == "either" else (pair.sign, pair.belief)


def longer_loops(posterior: cl.Posterior, arrow: str = "→") -> list[str]:
    """The likely loops of three or more variables, written out. The target's come first."""
    loops = [loop for loop in likely_loops(posterior) if len(loop) > 2]
    loops.sort(key=lambda loop: posterior.nodes[0] not in loop)
    return [f" {arrow} ".join((*loop, loop[0])) for loop in loops]


def check_of(pair: Pair, trust: pd.DataFrame | None, arrow: str = "→") -> dict[str, Any]:
    """The pair's `verdict` and `reason`, if known. A loop is as good as its weaker arrow."""
    if trust is None:
        return {}
    ends = [pair.cause, pair.effect]
    rows = trust[trust.cause.isin(ends) & trust.effect.isin(ends)].to_dict("records")
    if not rows:
        return {}
    row = max(rows, key=lambda row: VERDICTS.index(row["verdict"]))
    which = f"{row['cause']} {arrow} {row['effect']}: " if pair.is_loop else ""
    return {"verdict": row["verdict"], "reason": which + row["reason"]}
