"""One pair of variables: its three probabilities over the rounds, and the rows behind them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import csilcsl_core as cl
from csilcsl_core.findings import how_it_follows
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.pages import figure
from csilcsl_widgets.present.conclusions import conclusion
from csilcsl_widgets.present.evidence import response
from csilcsl_widgets.present.figures import pair_figure
from csilcsl_widgets.present.points import point_plots, points_follow, points_reading

from .chart import Chart
from .view import Content

MOST_STATES = 6


class EdgeEvidence(Chart):
    """Why the pair that is `selected` in the state is believed to be linked, or not.

    It is not in view while no pair is selected.

    Parameters
    ----------
    study : Study or StudyState
        What to show. Views made from one `StudyState` move together.

    Attributes
    ----------
    state : StudyState
        The study, and how it is being looked at.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> evidence = EdgeEvidence(study)
    >>> evidence.state.selected = ("rain", "wet")  # as a click on the edge does
    """

    _esm = script("edge_evidence.js")
    _css = stylesheet("edge_evidence.css", "figures.css")
    _follows = ("shown", "selected", "chosen")

    def _describe(self, snapshot: Snapshot) -> Content:
        if self.state.selected is None:
            return {"pair": None}
        first, second = self.state.selected
        data = snapshot.data.take(slice(snapshot.rounds[self.state.shown].rows))
        responses = _both_ways(data, first, second)
        follows = {(each["cause"], each["effect"]): each["follows"] for each in responses}
        return {
            "pair": [first, second],
            "figure": pair_figure(snapshot.rounds, first, second, self.state.shown),
            "responses": responses,
            "conclusion": conclusion(snapshot.rounds[self.state.shown].posterior, data, follows),
            "shown": self.state.shown,
            "can_force": [
                name for name in (first, second) if snapshot.network and name in snapshot.forceable
            ],
            "chosen": snapshot.first_forced(self.state.chosen),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return super()._actions() | {
            "choose": self._choose,
            "close": lambda: self.state.set_trait("selected", None),
        }


def _both_ways(data: cl.Dataset, first: str, second: str) -> list[Content]:
    """Points where either variable is measured, and otherwise bars of their states."""
    ways = (first, second), (second, first)
    if not data.real[[data.index(first), data.index(second)]].any():
        return [_bars(data, *way) for way in ways]
    return [_points(data, *way) for way in ways]


def _points(data: cl.Dataset, cause: str, effect: str) -> Content:
    found = how_it_follows(data, cause, effect)
    return {
        "cause": cause,
        "effect": effect,
        "points": figure("points", point_plots(data, cause, effect)),
        "forced_rows": found.forced_rows,
        "reading": points_reading(cause, effect, found),
        "follows": points_follow(found),
    }


def _bars(data: cl.Dataset, cause: str, effect: str) -> Content:
    found = response(data, cause, effect)
    total = found.observed + found.forced
    rows, row_names = _grouping(data.states[cause], total.sum(axis=1))
    columns, column_names = _grouping(data.states[effect], total.sum(axis=0))
    return {
        "cause": cause,
        "effect": effect,
        "cause_states": row_names,
        "effect_states": column_names,
        "observed": (rows @ found.observed @ columns.T).tolist(),
        "forced": (rows @ found.forced @ columns.T).tolist(),
        "forced_rows": int(found.forced.sum()),
        "reading": found.reading,
        "follows": found.follows,
    }


def _grouping(states: tuple[str, ...], counts: NDArray[np.int64]) -> tuple[NDArray, list[str]]:
    """A matrix that pools the rarest states where there are too many to draw, and their names."""
    each = np.eye(len(states), dtype=np.int64)
    if len(states) <= MOST_STATES:
        return each, list(states)
    kept, pooled = np.split(np.argsort(-counts, kind="stable"), [MOST_STATES - 1])
    kept.sort()
    names = [*(states[i] for i in kept), f"{len(pooled)} others"]
    return np.vstack([each[kept], each[pooled].sum(axis=0)]), names
