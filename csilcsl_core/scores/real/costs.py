"""What an edge pays beyond its fit, in nats, as [child, parent]: the doubts that a regression
does not see by itself.
"""

import math

import numpy as np

from csilcsl_core.scores.components import Floats

from .model import Model
from .shifts import USUAL_WEAK_SHARE

_MISFIT = 0.07  # the share of a curve's gain that its misfit can lend to a false edge
_IDLE_NATS, _GAP_NATS = 2.5, 5.0
_SPARSE_FROM, _CROWDING_NATS = 25, 1.3
_DISMISSED_NATS, _ROWS_FOR_A_SLOPE = 100.0, 4
_CHANCE_NATS = 15.0  # for each step of `wandering`: what chance may then gain


def edge_costs(model: Model, curved: Floats, variables: int) -> Floats:
    """`curved` is each pair's gain from a curve, and `variables` counts all of the table's."""
    return (
        _for_misfit(curved) + _for_idling(model) + _for_gaps(model) + _for_rarity(model, variables)
    )


def doubtful_costs(model: Model) -> Floats:
    """What it pays in the second opinion alone."""
    return _for_lone_rows(model) + _CHANCE_NATS * (model.wandering - 1)


def _for_misfit(curved: Floats) -> Floats:
    """No curve is fitted perfectly, and two misfits can go together."""
    most = curved.max(axis=1)
    return np.sqrt(_MISFIT**2 * most[:, None] * most)


def _for_idling(model: Model) -> Floats:
    """A setting that did not move the child's mean may change only its noise."""
    readings = model.readings
    return np.where(~readings.of_variables(~model.idle) & readings.steady, _IDLE_NATS, 0.0)


def _for_gaps(model: Model) -> Floats:
    """Chance patterns in the rows that are there are copied into the drawn ones."""
    both = np.outer(model.readings.present, model.readings.present)
    weight = _GAP_NATS * model.gap_weight
    return weight / both.clip(0.02).astype(np.float64) - weight


def _for_rarity(model: Model, variables: int) -> Floats:
    """Weak edges may be less common than the priors expect.

    Among few variables the prior on graphs expects every other pair to be linked. And where all
    the relations that show are strong, one that hardly shows is more likely chance.
    """
    readings, rows = model.readings, len(model.batches.rows)
    crowded = np.clip(math.log(_SPARSE_FROM / variables), 0, _CROWDING_NATS)
    crowded *= (len(readings.real) > 2) * rows / (rows + _SPARSE_FROM)
    strong = math.log(USUAL_WEAK_SHARE / model.shifts.weak_share)
    costs = np.maximum(crowded, strong * np.outer(~readings.steady, ~readings.steady))
    return costs * (readings.real[:, None] | readings.real)


def _for_lone_rows(model: Model) -> Floats:
    """A response seen only where the parent was forced in a row or two may well be indirect."""
    readings, batches = model.readings, model.batches
    largest = (batches.forced * batches.sizes).max(axis=1)
    lone = (largest > 0) & (largest < _ROWS_FOR_A_SLOPE) & readings.real
    return _DISMISSED_NATS * (lone & ~readings.of_variables(model.shifts.goes_with))
