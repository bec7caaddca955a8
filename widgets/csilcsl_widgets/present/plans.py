"""A plan as the rows and the plot that the page, the report and `learn` show."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.data import forces_text

from .plots import Axis, Plot, dots, frame, line

WIDTH, HEIGHT = 440, 230


def money(amount: float) -> str:
    return f"{amount:,.10g}"


def in_a_line(plan: cl.Plan) -> str:
    """Its experiments' names, as in "U0126 × 2, PMA"."""
    counts = Counter(each.name for each in plan)
    return ", ".join(name if n == 1 else f"{name} × {n}" for name, n in counts.items()) or "nothing"


def experiment_rows(plan: cl.Plan) -> list[dict[str, Any]]:
    sizes = np.diff(plan.forecast.rows)[: len(plan)].tolist()
    return [
        {"name": e.name, "forces": forces_text(e), "rows": n, "cost": money(e.cost), "reason": why}
        for e, n, why in zip(plan, sizes, plan.reasons, strict=True)
    ]


def edge_rows(plan: cl.Plan) -> list[dict[str, str]]:
    return [
        {
            "variable": edge["variable"],
            # The chance comes from a few dozen imagined outcomes, which cannot show certainty.
            "chance": "over 95%" if edge["chance"] > 0.95 else f"{round(edge['chance'] * 20) * 5}%",
            "needs": "out of reach of any one experiment"
            if pd.isna(edge["rows_needed"])
            else f"about {edge['rows_needed']:,} rows of {edge['experiment']}",
        }
        for edge in plan.edges.to_dict("records")
    ]


def shown(plan: cl.Plan) -> dict[str, Any]:
    """What the macro `plan` in templates/findings.html takes."""
    return {
        "summary": plan.summary,
        "experiments": experiment_rows(plan),
        "edges": edge_rows(plan),
        "plot": _plot(plan) if len(plan.forecast) > 1 else None,
    }


def _plot(plan: cl.Plan) -> Plot:
    curve, last = plan.forecast, len(plan)
    x = Axis.around(curve.spent, 44, WIDTH - 12)
    y = Axis.around([0, 0.1, curve.high.max(), curve.doubt.max()], HEIGHT - 38, 22)
    at, (low, doubt, high) = x.pixels(curve.spent), y.pixels([curve.low, curve.doubt, curve.high])
    paths = {
        "band": line(np.append(at, at[::-1]), np.append(low, high[::-1])) + "Z",
        "line": line(at[: last + 1], doubt[: last + 1]),
        "beyond": line(at[last:], doubt[last:]),
        "measured": dots(at[1 : last + 1], doubt[1 : last + 1]),
    }
    return frame(x, y, 6, 5) | {
        **{"width": WIDTH, "height": HEIGHT, "paths": paths},
        "x_title": "money spent",
        "y_title": "expected doubt about the target's edges (nats)",
        "words": "Each dot is one of the plan's experiments, and the dashes go on past it. The "
        "band holds 8 in 10 imagined outcomes.",
    }
