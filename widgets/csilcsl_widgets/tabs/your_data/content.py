"""Columns and findings as the plain data that the tab's scripts draw."""

import re
from typing import Any

import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.data import Condition, forcing_remarks, number_text
from csilcsl_core.findings import Pair
from csilcsl_widgets.output.pages import figure
from csilcsl_widgets.present.curves import curve_plots
from csilcsl_widgets.present.relations import check_of, stated
from csilcsl_widgets.present.responses import what_moved

from .preview import Preview
from .reading import Reading
from .roles import in_force

MOST_STATES = 12
MOST_CONDITIONS = 30
_FOR_PROGRAMS = re.compile(r" \(\w+=.*, --[\w-]+\)\.$")
"""The option and the flag that end a note, which the page has no use for."""


def size_of(data: cl.Dataset) -> str:
    rows, columns = ("cells", "genes") if data.is_screen else ("rows", "variables")
    return f"{len(data):,} {rows} of {len(data.variables):,} {columns}"


def notes(data: cl.Dataset, earlier: cl.Dataset | None = None) -> list[str]:
    """The reader's notes, with the many that only give cut points last.

    A batch loses those that no longer hold once it has joined the `earlier` rows.
    """
    void = set()
    if earlier is not None:
        own, theirs = (
            [each.conditions[number] for number in np.unique(each.condition_of_row)]
            for each in (data, earlier)
        )
        void = {*forcing_remarks(own)} - {*forcing_remarks(own + theirs)}
    return sorted(
        (_FOR_PROGRAMS.sub(".", note) for note in data.notes if note not in void),
        key=lambda note: " is binned: " in note,
    )


def columns(preview: Preview, earlier: cl.Dataset | None) -> list[dict[str, Any]]:
    """A row for each header. While the files cannot be read, it holds only the user's choices."""
    reading, data = preview.reading, preview.data
    found = {} if data is None else {r["column"]: r for r in data.describe().to_dict("records")}
    return [
        _column(header, role, reading, found.get(reading.name_of(header)))
        for header, role in in_force(preview, earlier).items()
    ]


def _column(
    header: str, role: str, reading: Reading, found: dict[Any, Any] | None
) -> dict[str, Any]:
    found = found or {"kind": "", "states": (), "counts": (), "missing": 0, "cut points": ()}
    return {
        "header": header,
        "name": reading.name_of(header),
        "kind": found["kind"],
        "role": role,
        "chosen": header in reading.roles,
        "bins": reading.column_bins.get(header, ""),
        "cuts": [number_text(cut) for cut in found["cut points"][:MOST_STATES]],
        "states": list(found["states"][:MOST_STATES]),
        "counts": list(found["counts"][:MOST_STATES]),
        "more": max(0, len(found["states"]) - MOST_STATES),
        "missing": found["missing"],
    }


def conditions(data: cl.Dataset) -> list[list[Any]]:
    """What was forced and in how many rows, the commonest first."""
    texts = np.array([_given(condition) for condition in data.conditions], object)
    rows = pd.Series(np.bincount(data.condition_of_row, minlength=len(texts))).groupby(texts).sum()
    named = {each.treatment for each in data.conditions}
    return [
        [text, int(count), *["given"] * (text in named)]
        for text, count in rows.nlargest(MOST_CONDITIONS).items()
        if count
    ]


def _given(condition: Condition) -> str:
    """A series of doses is one treatment."""
    return "nothing" if condition.is_control and not condition.treatment else condition.name


def edges(groups: dict[str, list[Pair]], trust: pd.DataFrame | None) -> list[dict[str, Any]]:
    """The related pairs, each with its heading and, once known, its verdict."""
    return [
        {
            "cause": pair.cause,
            "effect": pair.effect,
            "heading": heading,
            "sign": sign,
            "belief": round(min(belief, 1), 4),
            "forward": round(pair.forward, 4),
            "backward": round(pair.backward, 4),
            "verdict": None,
            "reason": "",
            **check_of(pair, trust),
        }
        for heading, pairs in groups.items()
        for pair, (sign, belief) in zip(pairs, map(stated, pairs), strict=True)
    ]


def screen(findings: Any) -> str:
    return figure("screen", findings) if findings else ""


def responses(details: pd.DataFrame, target: str, data: cl.Dataset) -> str:
    """What moved, as markup. One condition gives none."""
    moved = what_moved(details, target, data)
    return figure("responses", moved) if moved else ""


def effect_sizes(effects: pd.DataFrame, curves: pd.DataFrame | None) -> list[dict[str, Any]]:
    """For each edge a grid: a row for each state of the cause, a cell for each of the effect."""
    grids, plots = [], {} if curves is None else curve_plots(curves)
    for edge, table in effects.groupby(["cause", "effect"], sort=False):
        by_state = list(table.groupby("cause_state", sort=False))
        states = table.effect_state.unique().tolist()
        rows = [
            {
                "state": state,
                "forced_rows": int(part.forced_rows.iloc[0]),
                "cells": part[["low", "estimate", "high"]][:MOST_STATES].round(4).values.tolist(),
            }
            for state, part in by_state[:MOST_STATES]
        ]
        grids.append(
            {
                "cause": table.cause.iloc[0],
                "effect": table.effect.iloc[0],
                "states": states[:MOST_STATES],
                "rows": rows,
                "curve": figure("curve", plots[edge]) if edge in plots else "",
                "cut_short": max(len(states), len(by_state)) > MOST_STATES,
            }
        )
    return grids
