"""An effect's curve and band, as a plot and as a few figures."""

from typing import Any

import numpy as np
import pandas as pd

from .plots import Axis, Plot, dots, figure_text, frame, line

WIDTH, HEIGHT = 440, 190
MOST_STATES = 12


def curve_plots(curves: pd.DataFrame) -> dict[tuple[Any, ...], Plot]:
    """For each (cause, effect) of `cl.effect_curves`."""
    return {edge: _plot(rows) for edge, rows in curves.groupby(["cause", "effect"], sort=False)}


def curve_points(curve: pd.DataFrame) -> list[tuple[str, str, str]]:
    """A few of the cause's values, each with the effect's mean and its interval."""
    has_states = bool(curve.cause_state.iloc[0])
    span, precision = np.ptp(curve.cause_value), (curve.high - curve.low).median()
    return [
        (
            row["cause_state"] or figure_text(row["cause_value"], span / 10),
            figure_text(row["estimate"], precision),
            f"{figure_text(row['low'], precision)} to {figure_text(row['high'], precision)}",
        )
        for row in (curve[:MOST_STATES] if has_states else curve[::6]).to_dict("records")
    ]


def _plot(curve: pd.DataFrame) -> Plot:
    cause, effect, has_states = curve.cause.iloc[0], curve.effect.iloc[0], curve.cause_state.iloc[0]
    if has_states:
        curve = curve[:MOST_STATES]
        x = Axis.of_labels(tuple(curve.cause_state), 58, WIDTH - 12)
        at = x.pixels(range(len(curve)))
    else:
        x = Axis.around(curve.cause_value, 58, WIDTH - 12)
        at = x.pixels(curve.cause_value)
    y = Axis.around([curve.low, curve.high], HEIGHT - 38, 22)
    low, middle, high = y.pixels([curve.low, curve.estimate, curve.high])
    forced, points = curve.forced_rows.to_numpy() > 0, curve_points(curve)
    ends = (f"{mean} ({band}) with {cause} at {at}" for at, mean, band in (points[0], points[-1]))
    paths = {"measured": dots(at[forced], middle[forced])}
    if has_states:
        bars = "".join(f"M{a} {b}V{c}" for a, b, c in zip(at, low, high, strict=True))
        paths = {"bars": bars, "inferred": dots(at[~forced], middle[~forced])} | paths
    else:
        band = line(np.append(at, at[::-1]), np.append(low, high[::-1])) + "Z"
        paths = {"band": band, "line": line(at, middle)} | paths
    return frame(x, y, 6, 5) | {
        **{"width": WIDTH, "height": HEIGHT, "paths": paths},
        "x_title": f"{cause}, forced to",
        "y_title": f"mean {effect}",
        "words": f"The mean of {effect} would be {', and '.join(ends)}.",
    }
