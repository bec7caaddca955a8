"""Pure functions from means over seeds to plotly figures, as plain dicts like those of `figures`.

Each arm has its own colour, dash and marker, so a figure also reads in grey.
"""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd

from csilcsl_core.comparison import MEASURES
from csilcsl_core.errors import unknown_name

from .present.figures import BLUE, GREY, VERMILION, Figure

Trace = dict[str, Any]

# The lengths share no factor, so no two of the first 280 arms look alike.
COLOURS = (BLUE, VERMILION, "#009e73", GREY, "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
UNITS = {"entropy": "nats", "target_entropy": "nats", "l1_error": "edges", "target_error": "edges"}
PANEL_HEIGHT = 330


def comparison_figure(
    curves: pd.DataFrame, measure: str = "target_error", *, arms: Sequence[str] | None = None
) -> Figure:
    """One measure of `mean_curves` by round: a line and a 95% band for each arm.

    Naming all `arms` keeps each one's look while results are still arriving.
    """
    if measure not in MEASURES:
        raise unknown_name("measure", measure, MEASURES)
    curves = curves[curves["measure"] == measure]
    bands, lines = [], []
    for number, arm in enumerate(curves["arm"].unique() if arms is None else arms):
        means = curves[curves["arm"] == arm].sort_values("round")
        bands.append(_band(str(arm), means, "round", number))
        lines.append(_line(str(arm), means, "round", number))
    last = int(max([1, *curves["round"]]))
    unit = f" ({UNITS[measure]})" if measure in UNITS else ""
    layout = _layout("round", MEASURES[measure] + unit, curves)
    layout["xaxis"] |= {"range": [-0.04 * last, 1.04 * last], "dtick": -(-last // 8)}
    return {"data": [*bands, *lines], "layout": layout}


def mix_figure(cells: pd.DataFrame, x_title: str = "forced rows") -> Figure:
    """L1 error by the number of forced rows, ours beside the paper's: see `Reproduction`."""
    printed = cells.dropna(subset="paper")
    paper = {
        **_look("the paper, one run", 1),
        "x": printed["forced"].tolist(),
        "y": printed["paper"].tolist(),
        "hovertemplate": "the paper: %{y:.2f}<extra></extra>",
    }
    ours = [draw("ours, mean", cells, "forced", 0) for draw in (_band, _line)]
    return {"data": [*ours, paper], "layout": _layout(x_title, "L1 error (edges)", cells)}


def side_by_side(figures: Mapping[str, Figure], columns: int = 2) -> Figure:
    """Titled figures of this module as the panels of one, with one legend, on a white page."""
    rows, line = -(-len(figures) // columns), "#dfe4ea"
    axis = {"gridcolor": line, "zerolinecolor": line}
    font = {"family": "Inter, Segoe UI, Roboto, Arial, sans-serif", "size": 13, "color": "#526070"}
    layout: dict[str, Any] = {
        "template": {"layout": {"font": font, "xaxis": axis, "yaxis": axis}},
        "grid": {"rows": rows, "columns": columns, "pattern": "independent", "ygap": 0.3},
        "height": PANEL_HEIGHT * rows + 60,
        "margin": {"l": 56, "r": 14, "t": 76, "b": 46},
        "hovermode": "x unified",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
        "annotations": [],
    }
    data: list[Trace] = []
    named: set[str] = set()
    for number, (title, figure) in enumerate(figures.items(), 1):
        suffix = str(number) if number > 1 else ""
        for trace in figure["data"]:
            listed = trace.get("showlegend", True) and trace["name"] not in named
            if listed:
                named.add(trace["name"])
            data.append(
                trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": listed}
            )
        layout |= {name + suffix: figure["layout"][name] for name in ("xaxis", "yaxis")}
        layout["annotations"].append(
            {
                "text": f"<b>{_text(title)}</b>",
                **{"xref": f"x{suffix} domain", "x": 0, "xanchor": "left"},
                **{"yref": f"y{suffix} domain", "y": 1, "yanchor": "bottom", "yshift": 4},
                "font": {"size": 14, "color": "#16222f"},
                "showarrow": False,
            }
        )
    return {"data": data, "layout": layout}


def overview_figure(curves: pd.DataFrame) -> Figure:
    """Both errors and both entropies of `mean_curves`."""
    titles = {
        "target_error": "How wrong about the target's edges",
        "target_entropy": "How unsure of the target's edges",
        "l1_error": "How wrong about the local set",
        "entropy": "How unsure of the local set",
    }
    return side_by_side({title: comparison_figure(curves, name) for name, title in titles.items()})


def with_margin(means: pd.DataFrame, decimals: int = 2) -> pd.Series:
    """Each mean as text, with half the width of its interval where it has one."""
    texts = [
        f"{mean:z.{decimals}f}" + (f" ± {high - mean:.{decimals}f}" if pd.notna(high) else "")
        for mean, high in zip(means["mean"], means["high"], strict=True)
    ]
    return pd.Series(texts, means.index, dtype=object)


def _text(name: str) -> str:
    # plotly renders tags and typesets $…$, and a hover template fills in %{…}.
    return escape(name, quote=False).replace("$", "&#36;").replace("%", "&#37;")


def _look(name: str, number: int) -> Trace:
    return {
        "name": _text(name),
        "legendgroup": _text(name),
        "mode": "lines+markers",
        "line": {
            "color": COLOURS[number % len(COLOURS)],
            "dash": DASHES[number % len(DASHES)],
            "width": 2.5,
        },
        "marker": {"symbol": SYMBOLS[number % len(SYMBOLS)], "size": 8},
        "cliponaxis": False,
    }


def _line(name: str, means: pd.DataFrame, x: str, number: int) -> Trace:
    return _look(name, number) | {
        "x": means[x].tolist(),
        "y": means["mean"].tolist(),
        "text": [
            f"± {margin:.3f}, {seeds:,} seeds" if seeds > 1 else "on one seed"
            for margin, seeds in zip(means["high"] - means["mean"], means["seeds"], strict=True)
        ],
        "hovertemplate": f"{_text(name)}: %{{y:.3f}} %{{text}}<extra></extra>",
    }


def _band(name: str, means: pd.DataFrame, x: str, number: int) -> Trace:
    means = means.dropna(subset="low")
    red, green, blue = bytes.fromhex(COLOURS[number % len(COLOURS)][1:])
    return {
        "name": _text(name),
        "legendgroup": _text(name),
        "x": means[x].tolist() + means[x].tolist()[::-1],
        "y": means["high"].tolist() + means["low"].tolist()[::-1],
        "mode": "lines",
        "line": {"width": 0},
        "fill": "toself",
        "fillcolor": f"rgba({red}, {green}, {blue}, 0.14)",
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _layout(x_title: str, y_title: str, means: pd.DataFrame) -> dict[str, Any]:
    def axis(title: str) -> dict[str, Any]:
        return {"title": {"text": title, "standoff": 6}, "fixedrange": True, "automargin": True}

    # No measure is negative, though a band may be. Differences between arms are.
    floor = "tozero" if (means["mean"] < 0).any() or not (means["low"] < 0).any() else "nonnegative"
    return {
        "margin": {"l": 50, "r": 14, "t": 8, "b": 42},
        "hovermode": "x unified",
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.03, "yanchor": "bottom"},
        "xaxis": axis(x_title) | {"showgrid": False, "zeroline": False},
        "yaxis": axis(y_title) | {"rangemode": floor},
    }
