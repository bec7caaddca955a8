"""The plot of stated probabilities against how often the edges are true."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.stats import binomtest

MARKS = ("#0072b2", "circle"), ("#d55e00", "diamond")


def plot_calibration(series: Mapping[str, pd.DataFrame], cuts: Sequence[float], file: Path) -> None:
    """Each of the two series has a row for each edge, with the columns `stated` and `true`."""
    figure = go.Figure(go.Scatter(x=[0, 1], y=[0, 1], mode="lines", name="perfect"))
    figure.update_traces(line={"color": "#8894a3", "dash": "dot"})
    for (name, edges), (colour, symbol) in zip(series.items(), MARKS, strict=True):
        bins = edges[["stated", "true"]].groupby(np.digitize(edges.stated, cuts))
        means = bins.mean()
        print(name, means.assign(edges=bins.size()).round(3), sep="\n")
        tests = (binomtest(int(own.true.sum()), len(own)) for _, own in bins)
        low, high = np.transpose([test.proportion_ci(method="wilson") for test in tests])
        bars = {"array": high - means.true, "arrayminus": means.true - low, "thickness": 1}
        look = {"line": {"color": colour}, "marker": {"symbol": symbol, "size": 10}}
        figure.add_scatter(x=means.stated, y=means.true, error_y=bars, name=name, **look)
    figure.update_layout(template="simple_white", width=640, height=500, legend={"x": 0.02, "y": 1})
    figure.update_layout(margin={"t": 20, "r": 20}, font_size=15)
    figure.update_xaxes(title="stated probability of an edge")
    figure.update_yaxes(title="share that are true (95% interval)")
    figure.write_html(file, config={"displayModeBar": False})
