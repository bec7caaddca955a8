"""The checks that the pieces of a loaded study fit each other.

The compiled kernels check no bounds, so every array is held against the sizes that it indexes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csilcsl_core import limits
from csilcsl_core.data.coding.scheme import Scheme
from csilcsl_core.data.coding.table import Table
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Extent
from csilcsl_core.data.screen import Counts
from csilcsl_core.networks.network import Network
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.rounds import Round
from csilcsl_core.study.settings import Settings

from .archive import require
from .plans import PlanRecord


@dataclass(frozen=True)
class Pieces:
    """A study taken apart. The rows are held once: each round's extent says how many it had."""

    target: str
    settings: Settings
    network: Network | None
    history: tuple[tuple[Round, Extent], ...]
    codes: NDArray
    conditions: tuple[Condition, ...]
    condition_of_row: NDArray
    as_read: Table | None
    linear_network: Network | None
    plan: PlanRecord | None = None
    counts: Counts | None = None
    """Of a screen, whose `codes` are empty, and whose genes are not in `as_read`."""
    reference: tuple[tuple[str, str], ...] | None = None


def check(saved: Pieces) -> None:
    require(saved.history, "it has no rounds")
    last = saved.history[-1][1]
    shape = len(last.states), 0 if saved.counts else last.rows
    require(saved.codes.dtype == np.int16 and saved.codes.shape == shape, "its rows are misshapen")
    require(saved.codes.min(initial=0) >= -1, "a value is no state of its variable")
    require(len(saved.condition_of_row) == last.rows, "its conditions do not fit its rows")
    require(len(saved.conditions) == last.conditions, "its conditions do not fit its rows")
    require(len(set(saved.conditions)) == last.conditions, "a condition comes twice")
    _check_conditions(saved.conditions, last.states)
    for name, level in (pair for condition in saved.conditions for pair in condition.do):
        require(level in (None, *last.states[name]), f"{name!r} is forced to an unknown state")
    require(saved.as_read is not None or not saved.counts, "its values as read are missing")
    require((saved.as_read is None) == (last.scheme is None), "its values as read are missing")
    if saved.as_read is not None:
        _check_table(saved.as_read, last.rows)
    if network := saved.network or saved.linear_network:
        visible = network.hide(tuple(saved.settings.hide)).variables
        require(visible == tuple(last.states), "its network does not fit its rows")
    ends = {name for edge in saved.reference or () for name in edge}
    require(ends <= last.states.keys(), "its reference does not fit its rows")
    start, highest = 0, np.full(len(last.states), -1)
    for number, (record, extent) in enumerate(saved.history):
        require(record.number == number, "its rounds are out of order")
        require(start <= record.rows == extent.rows <= last.rows, "a round's rows do not fit")
        highest = np.maximum(highest, saved.codes[:, start : extent.rows].max(axis=1, initial=-1))
        start = extent.rows
        _check_extent(saved, extent, highest)
        _check_round(record, saved, extent.states)


def _indexes(array: NDArray, lowest: int, size: int) -> bool:
    fits = array.ndim == 1 and array.dtype.kind == "i"
    return fits and (not len(array) or bool(lowest <= array.min() <= array.max() < size))


def _check_conditions(conditions: Sequence[Condition], names: Mapping[str, Any]) -> None:
    for name in (name for condition in conditions for name in condition.forced):
        require(name in names, f"the forced variable {name!r} is unknown")


def _check_table(table: Table, rows: int) -> None:
    fault = "its values as read do not fit its rows"
    require(table.condition_of_row.shape == (rows,), fault)
    require(table.lines is None or table.lines.shape == (rows,), fault)
    for column in table.columns.values():
        require(_indexes(column.picks, -1, len(column.texts)) and len(column.picks) == rows, fault)
        numbers = column.numbers
        require(numbers is None or (numbers.dtype, numbers.shape) == (np.float64, (rows,)), fault)


def _check_extent(saved: Pieces, extent: Extent, highest: NDArray) -> None:
    final = saved.history[-1][1].states
    require([*extent.states] == [*final], "its rounds differ in their variables")
    for (name, states), top in zip(extent.states.items(), highest.tolist(), strict=True):
        distinct = 0 < len(set(states)) == len(states) <= limits.MAX_STATES
        require(distinct and states == final[name][: len(states)], f"{name!r} has faulty states")
        require(top < len(states), f"a value is no state of {name!r}")
    fault = "its conditions do not fit its rows"
    require(0 < extent.conditions <= len(saved.conditions), fault)
    require(_indexes(saved.condition_of_row[: extent.rows], 0, extent.conditions), fault)
    if extent.scheme is not None:
        require(saved.as_read is not None, "its values as read are missing")
        assert saved.as_read is not None
        require(0 < extent.conditions_as_read <= len(saved.as_read.conditions), fault)
        read = saved.as_read.condition_of_row[: extent.rows]
        require(_indexes(read, 0, extent.conditions_as_read), fault)
        _check_scheme(extent.scheme, {} if saved.counts else extent.states, saved.as_read)


def _check_scheme(scheme: Scheme, states: Mapping[str, tuple[str, ...]], table: Table) -> None:
    fault = "its coding does not fit its columns"
    # A later batch may bring the first column of units or blocks.
    require([*scheme.codings] == [*table.columns][: len(scheme.codings)], fault)
    require(scheme.variables == [*states], fault)
    others = scheme.codings.keys() - states.keys()
    require(others >= scheme.design.roles.keys() and len(scheme.design.long) in (0, 2), fault)
    require(all(name in scheme.codings for name in scheme.renamed.values()), fault)
    for name, coding in scheme.codings.items():
        require(coding.left_out or coding.states == states[name], fault)
        if coding.cuts is not None:
            rising = np.isfinite(coding.cuts).all() and (np.diff(coding.cuts) > 0).all()
            require(rising and len(coding.cuts) + 1 == len(coding.states), fault)


def _check_round(record: Round, study: Pieces, states: Mapping[str, tuple[str, ...]]) -> None:
    target, menu = study.target, study.settings.experiments
    post, advice = record.posterior, record.recommendation
    Posterior.from_families(
        post.nodes,
        post.offsets,
        post.parents,
        post.probabilities,
        post.rows,
        post.outside,
        post.sharing,
        post.mutual,
    )
    fault = f"round {record.number} does not fit the data"
    members = (*post.nodes, *post.outside)
    require(post.nodes[:1] == (target,) and len(set(members)) == len(members), fault)
    require(len(post.nodes) <= limits.MAX_LOCAL_SET, fault)
    require(((post.probabilities >= 0) & (post.probabilities < 1.001)).all(), fault)
    named = (*members, *record.left_out, *record.entered, *record.left, *advice.unexplored)
    forced = advice.experiment.do if advice.experiment else filter(None, [advice.do])
    require(all(name in states for name in (*named, *forced)), fault)
    on_offer = states if menu is None else {each.name for each in menu}
    require(all(name in on_offer for name in advice.scores), fault)
