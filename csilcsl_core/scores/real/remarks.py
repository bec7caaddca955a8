"""What the rows tell about the experiments themselves, as notes for a round."""

from collections.abc import Iterator

import numpy as np

from csilcsl_core.data.coding.wording import listed
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import PARENTS, Keys

from .fit import Room, fit_terms
from .model import Arrays, Model

_MOST_NAMED, _SURE = 4, 0.9
_NOTABLE_DRIFT, _NOTABLE_GAPS = 0.08, 0.005
_ROWS_TO_TELL, _NOTABLE_WANDERING = 10, 3


def remarks(
    data: Dataset, columns: Keys, model: Model, arrays: Arrays, graph: Keys
) -> Iterator[str]:
    """`graph` has the likeliest family of each of `columns`, of which the first is the target."""
    names = [data.variables[column] for column in columns]
    titles = [data.conditions[number].title for number in model.batches.condition]
    hits, soft = _under(graph, model, arrays)
    yield from _drift(model)
    yield from _forcing(model, names, soft)
    direct = [
        f"{listed((names[v] for v in np.flatnonzero(hits[:, b] > _SURE)), _MOST_NAMED)} "
        f"under {titles[b]}"
        for b in np.flatnonzero(hits.max(axis=0) > _SURE)[::-1]
    ]
    if direct:
        more = f"; and others in {len(direct) - _MOST_NAMED} more" * (len(direct) > _MOST_NAMED)
        yield (
            "These moved more than their likely causes explain, so a condition may hit them "
            f"directly: {'; '.join(direct[:_MOST_NAMED])}{more}."
        )
    _, cause, child = model.shifts.refuted.T
    both_ways = set(cause[child == 0].tolist()) & set(child[cause == 0].tolist())
    if both_ways:
        yield (
            f"{names[0]} goes with {listed((names[v] for v in sorted(both_ways)), _MOST_NAMED)}, "
            "but experiments moved each without the other, so no edge joins them. They have some "
            "cause in common."
        )
    if (together := np.flatnonzero(model.wandering[0] > _NOTABLE_WANDERING)).size:
        yield (
            f"{listed((names[v] for v in [0, *together]), _MOST_NAMED)} wander slowly from row to "
            "row, so they may go together by accident. Their edges count for less."
        )
    gaps = (data.codes[columns] < 0).mean()
    if gaps > _NOTABLE_GAPS:
        yield (
            f"{gaps:.0%} of the values are missing. They were drawn from what the rest of each row "
            "makes likely, and the rows count for less."
        )


def _under(graph: Keys, model: Model, arrays: Arrays) -> tuple[Floats, Floats]:
    """The chance of a direct hit as [variable, batch], and of soft forcing where it can be told."""
    readings, found = model.readings, np.empty((1, 2))
    hits, soft = np.zeros((len(graph), len(model.means))), np.full(len(graph), np.nan)
    room = Room.of(hits.shape[1])
    for term in np.flatnonzero((readings.state < 0) & ~readings.steady[readings.variable]):
        v, room.hits[:] = readings.variable[term], 0
        fit_terms(np.array([term]), graph[[v]] & PARENTS, *arrays, room, found)
        hits[v] = room.hits
        soft[v] = room.report[1] if graph[v] & PARENTS else np.nan
    return hits, soft


def _drift(model: Model) -> Iterator[str]:
    drift = model.shifts.usual_drift
    if (model.batches.sizes >= _ROWS_TO_TELL).sum() < 2:
        return
    if drift < _NOTABLE_DRIFT:
        yield f"The batches hardly drift: by less than {_NOTABLE_DRIFT} of a variable's spread."
    else:
        yield (
            f"The batches may drift by about {drift:.2f} of a variable's spread. Shifts of that "
            "size are not taken for effects."
        )


def _forcing(model: Model, names: list[str], soft: Floats) -> Iterator[str]:
    readings, batches, shifts = model.readings, model.batches, model.shifts
    kinds: dict[str, list[str]] = {}
    for term in np.flatnonzero((readings.state < 0) & ~readings.steady[readings.variable]):
        v = readings.variable[term]
        forced = batches.forced[v] & (batches.sizes >= _ROWS_TO_TELL)
        if not forced.any() or batches.forced[v, batches.reference]:
            continue
        moved = (abs(shifts.means[term]) > 2 * shifts.errors[term])[forced].any()
        spread = readings.terms[term, batches.spread(forced)].std()
        if readings.assumed[v].any():
            kind = "{} did not read as its stated level, which was used in place of the readings"
        elif not (moved or soft[v] < 1 - _SURE or not 0.7 < spread < 1.4):
            kind = "{} did not clearly change, so check that it worked"
        elif soft[v] > _SURE:
            kind = "it only pushed {}, whose causes still act"
        else:
            kind = "it took for {}"
        kinds.setdefault(kind, []).append(names[v])
    if kinds:
        parts = (kind.format(listed(those, _MOST_NAMED)) for kind, those in kinds.items())
        yield f"Forcing: {'; '.join(parts)}."
