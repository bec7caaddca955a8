"""What moved under each condition, as the words and cells of a table and a heat map."""

import math
from typing import Any

import pandas as pd

from .plots import figure_text

CLEAR = 0.05
MOST_LISTED = 40
MOST_CONDITIONS = 30
MOST_VARIABLES = 24
FEW_CONDITIONS = 4
# A shift of this many times the spread within a condition gets the deepest colour.
DEEPEST = 4.0


def what_moved(details: pd.DataFrame, target: str) -> dict[str, Any] | None:
    """From the core's `response_details`. None if there is only one condition."""
    if details.empty:
        return None
    details = details.assign(clear=details.q_value < CLEAR, aside=details.variable != target)
    moved = details[details.clear & ~details.is_forced].sort_values(["aside", "p_value"])
    ranked = pd.concat([moved, details.sort_values("p_value")])
    numbers = sorted(ranked.number.unique()[:MOST_CONDITIONS])
    names = {*dict.fromkeys([target, *ranked.variable.unique()[: MOST_VARIABLES - 1]])}
    shown = details[details.number.isin(numbers) & details.variable.isin(names)]
    shown = shown.sort_values(["number", "aside"], kind="stable")
    return {
        "summary": _summary(moved, details.number.nunique()),
        "listed": [*map(_cell, moved[:MOST_LISTED].to_dict("records"))],
        "unlisted": max(len(moved) - MOST_LISTED, 0),
        "variables": shown.variable.unique().tolist(),
        "rows": [[*map(_cell, row.to_dict("records"))] for _, row in shown.groupby("number")],
        "cut_short": len(shown) < len(details),
    }


def _summary(moved: pd.DataFrame, conditions: int) -> str:
    beyond = "by more than batches drift"
    if moved.empty:
        text = f"Apart from what was forced, nothing is seen to move {beyond}."
    else:
        variables, under = moved.variable.nunique(), moved.number.nunique()
        text = (
            f"Apart from what was forced, {variables:,} variable{'s' * (variables > 1)} moved "
            f"{beyond}, under {under:,} of the {conditions:,} conditions. "
            "A response may be indirect."
        )
    if conditions < FEW_CONDITIONS:
        text += " So few conditions say little about drift. More repeats of the control would help."
    return text


def _cell(row: dict[Any, Any]) -> dict[str, Any]:
    width = row["high"] - row["low"]
    shift, low, high = (figure_text(row[name], width) for name in ("shift", "low", "high"))
    of_spread = not math.isnan(row["spread"])
    remark = f"share of {row['state']}" if row["state"] else ""
    if row["clear"] and of_spread:
        remark = f"spread × {row['spread']:.2f}"
    if not row["clear"]:
        kind = "unknown" if math.isnan(row["shift"]) else "still"
    elif of_spread and (row["low"] <= 0 <= row["high"] or row["shift"] * row["size"] < 0):
        kind = "spread"
    else:
        kind = "up" if row["shift"] > 0 else "down"
    depth = math.log1p(min(abs(row["size"]), DEEPEST)) / math.log1p(DEEPEST) if row["clear"] else 0
    return {
        **{name: row[name] for name in ("condition", "variable", "is_forced")},
        "shift": f"+{shift}" if row["shift"] > 0 else shift,
        "interval": f"{low} to {high}",
        "q_value": f"{row['q_value']:.2g}",
        "remark": remark,
        "kind": kind,
        "depth": round(depth, 2),
    }
