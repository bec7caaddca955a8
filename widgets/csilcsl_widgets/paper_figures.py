"""Pure functions from a reproduction to its tables and figures, ours beside the paper's."""

import pandas as pd

from csilcsl_core.comparison import PAPER_FIGURES, PAPER_SPLIT, PAPER_TABLES, Reproduction
from csilcsl_core.errors import unknown_name

from .comparison_figures import comparison_figure, mix_figure, side_by_side, with_margin
from .present.figures import Figure


def table(results: Reproduction, name: str) -> pd.DataFrame:
    """Table 1 or 2 in the paper's layout. A cell reads: mean ± 95% margin (the paper's)."""
    cells = _cells(results, name)
    texts = cells.assign(text=with_margin(cells) + cells["paper"].map(" ({:.2f})".format))
    return texts.pivot(index="observed", columns="forced", values="text").fillna("-")


def table_figure(results: Reproduction, name: str) -> Figure:
    """Table 1 or 2 as curves, one panel for each of its rows."""
    rows = _cells(results, name).groupby("observed")
    panels = {f"{observed} observed": mix_figure(cells) for observed, cells in rows}
    figure = side_by_side(panels, columns=len(panels))
    for number in range(2, len(panels) + 1):
        figure["layout"][f"yaxis{number}"] |= {"matches": "y", "title": None}
    return figure


def split_figure(results: Reproduction) -> Figure:
    """Figure 5."""
    x_title = f"forced rows, of {PAPER_SPLIT.rows} in all"
    return side_by_side({PAPER_SPLIT.title: mix_figure(results.split, x_title)}, columns=1)


def strategies_figure(results: Reproduction) -> Figure:
    """Figures 6 and 7, and under each the error, which the paper does not show."""
    panels = {}
    for measure in ("entropy", "l1_error"):
        for each in PAPER_FIGURES:
            curves = results.curves[results.curves["experiment"] == each.name]
            title = each.name if measure == "entropy" else "Its error"
            panels[f"{title}: {each.target}"] = comparison_figure(curves, measure)
    return side_by_side(panels, columns=len(PAPER_FIGURES))


def last_round(results: Reproduction) -> pd.DataFrame:
    """Where Figures 6 and 7 end, as means ± their 95% margins."""
    curves = results.curves[results.curves["round"] == results.curves["round"].max()]
    names = {each.name: f"{each.name}: {each.target}" for each in PAPER_FIGURES}
    texts = curves.assign(figure=curves["experiment"].map(names), text=with_margin(curves))
    wide = texts.pivot_table("text", ["figure", "measure"], "arm", aggfunc="first", sort=False)
    labels = {"entropy": "entropy", "l1_error": "L1 error", "target_error": "target error"}
    return wide.rename(index=labels).rename_axis(columns=None)


def _cells(results: Reproduction, name: str) -> pd.DataFrame:
    names = [each.name for each in PAPER_TABLES]
    if name not in names:
        raise unknown_name("table", name, names)
    return results.tables[results.tables["experiment"] == name]
