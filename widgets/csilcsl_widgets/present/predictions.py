"""Predictions as the words and figures that the page, the report and `learn` show."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from csilcsl_core.data import number_text
from csilcsl_widgets.model.knobs import Levels, levels_in
from csilcsl_widgets.model.predictions import Advice, Answer, Goal, Move

from .plots import figure_text

Row = dict[str, Any]

_GAUGE = 3  # spreads from a gauge's middle to its end, for a number
_SLIGHT = 0.02  # of that length
_ROOM = 1.25  # A gauge grows to keep a large shift's band in view.


def signed(value: float, spread: float) -> str:
    """To two figures of the spread, so that a slider does not change the number of digits.

    >>> signed(5.4321, 3), signed(-0.123, 0.5), signed(-1e-9, 3)
    ('+5.4', '−0.12', '0')
    """
    text = figure_text(abs(value), spread)
    return ("+" if value > 0 else "−") + text if text.strip("0.") else "0"


def setting_text(levels: Levels) -> str:
    return ", ".join(name if x is None else f"{name} = {x}" for name, x in levels.items())


def goal_text(goal: Goal, target: str, is_number: bool) -> str:
    if not isinstance(goal, str):
        return f"Bring {target} to {number_text(goal)}"
    if is_number and goal in ("max", "min"):
        return f"{'Raise' if goal == 'max' else 'Lower'} {target}"
    return f"Make {target} = {goal} likelier"


def interval_text(low: float, high: float, spread: float) -> str:
    """Empty if both ends read as no change."""
    ends = signed(low, spread), signed(high, spread)
    return "" if ends == ("0", "0") else " to ".join(ends)


def shift_of(figures: Mapping[Any, Any], about: Mapping[Any, Any], reach: float = 0) -> Row:
    """A shift with its interval, as text and as places from -1 to 1 on a gauge that long."""
    shift, low, high = (float(figures[name]) for name in ("shift", "low", "high"))
    spread = about["spread"]
    usual = 1 if about["state"] else _GAUGE * spread
    reach = reach or max(usual, 0 if about["state"] else _ROOM * abs(about["shift"]))
    kind = "up" if low > 0 else "down" if high < 0 else "unsure"
    return {
        "shift": signed(shift, spread / 2),
        "interval": interval_text(low, high, spread / 2),
        "places": (np.array([low, shift, high]) / reach).clip(-1, 1).round(3).tolist(),
        "kind": "still" if max(-low, high) < _SLIGHT * usual else kind,
    }


def shift_rows(answer: Answer) -> list[Row]:
    """The target, the forced and the local set, and whatever else clearly moves."""
    rows, local = [], answer.after.posterior.nodes
    for name, row in answer.table.to_dict("index").items():
        shown = shift_of(row, row) | {"name": name, "state": row["state"], "note": row["note"]}
        shown |= {"is_forced": name in answer.experiment.do, "came": None}
        ends = row["baseline"], row["baseline"] + row["shift"]
        shown["from"], shown["to"] = (
            figure_text(each, row["spread"] / 2).replace("-", "−") for each in ends
        )
        if answer.was_run:
            came = {
                "shift": row["observed"],
                "low": row["observed_low"],
                "high": row["observed_high"],
            }
            missed = came["high"] < row["low"] or row["high"] < came["low"]
            shown["came"] = shift_of(came, row) | {"missed": missed and not shown["is_forced"]}
        if name in local or shown["is_forced"] or shown["kind"] in ("up", "down"):
            rows.append(shown)
    return rows


def part_rows(answer: Answer, reach: float = 0) -> list[Row]:
    """The direct and the indirect part of the target's shift."""
    if answer.parts is None:
        return []
    target, parts = answer.table.iloc[0].to_dict(), answer.parts.to_dict("index")
    return [
        shift_of(parts[name], target, reach) | {"name": name} for name in ("direct", "indirect")
    ]


def summary(answer: Answer, reach: float = 0) -> Row:
    """What a setting does to the target."""
    rows = shift_rows(answer)
    target = rows[0]
    what = (
        f"the share of {target['name']} = {target['state']}" if target["state"] else target["name"]
    )
    return {
        "setting": setting_text(levels := levels_in(answer.experiment)),
        "levels": [setting_text({name: level}) for name, level in levels.items()],
        "target": target | shift_of(figures := answer.table.iloc[0].to_dict(), figures, reach),
        "what": what,
        "parts": part_rows(answer, reach),
        "notes": [
            row["note"] for row in rows if row["note"] and (row is target or row["is_forced"])
        ],
    }


def move_rows(moves: list[Move]) -> list[Row]:
    rows = []
    for goal, answer in moves:
        target = answer.table.iloc[0]
        row: Row = summary(answer) | {"goal": goal_text(goal, str(target.name), not target.state)}
        if row["setting"] and target.low <= 0 <= target.high:
            row["notes"].append("The interval includes 0, so test this before you rely on it.")
        rows.append(row)
    return rows


def advice_shown(advice: Advice) -> Row:
    """What the macro `advice` in templates/findings.html takes."""
    ends = [answer.table[["low", "high"]].iloc[0].abs().max() for answer in advice.causes]
    reach = max(ends, default=0)  # One scale for all the causes.
    return {
        "moves": move_rows(advice.moves),
        "causes": [summary(answer, reach) for answer in advice.causes],
        "acts": False,
    }
