"""What can be set, and to which levels."""

import math
from dataclasses import dataclass

import numpy as np

import csilcsl_core as cl
from csilcsl_core.data import number_text
from csilcsl_core.errors import unknown_name

Levels = dict[str, str | None]
"""Each forced variable's level, or each treatment's dose."""

_STEPS = 50  # the fewest on a slider


@dataclass(frozen=True)
class Knob:
    """It has `states`, or a range of numbers, or, as a treatment with no doses, neither."""

    name: str
    first: str | None
    """The level to begin with: one that differs from the usual."""
    states: tuple[str, ...] = ()
    low: float = 0
    high: float = 0
    step: float = 0


def treatments_of(data: cl.Dataset) -> dict[str, list[float]]:
    """The user's own names for what was given, each with its doses. So are knock-outs."""
    doses: dict[str, list[float]] = {}
    for number in np.unique(data.condition_of_row):
        given = data.conditions[number]
        is_named = data.is_screen or given.treatment not in data.variables
        if given.treatment and not given.is_control and is_named:
            doses.setdefault(given.treatment, []).extend([given.amount] * bool(given.dose))
    return doses


def knob_of(data: cl.Dataset, name: str) -> Knob:
    if name in (treatments := treatments_of(data)):
        top = max(filter(math.isfinite, treatments[name]), default=0)
        return _ranging(name, 0, top, top) if top else Knob(name, None)
    if name not in data.variables:
        raise unknown_name("variable", name, [*data.variables, *treatments])
    column, states = data.index(name), data.states[name]
    if data.real[column]:
        low, first, high = np.nanquantile(data.values([column]), [0.005, 0.9, 0.995]).tolist()
        return _ranging(name, low, high, first if first > low else high)
    codes = data.codes[column]
    counts = np.bincount(codes[codes >= 0], minlength=len(states))
    is_first_rarer = len(states) == 2 and counts[0] < counts[1]
    return Knob(name, states[0 if is_first_rarer else -1], states)


def _ranging(name: str, low: float, high: float, first: float) -> Knob:
    """Round ends within the range seen."""
    digits = -math.floor(math.log10((high - low or abs(high) or 1) / _STEPS))
    step = 10.0**-digits
    low, high = (round(k * step, digits) for k in (math.ceil(low / step), math.floor(high / step)))
    first = min(max(round(first, digits), low), high)
    return Knob(name, number_text(first), (), low, high, step)


def levels_in(experiment: cl.Experiment) -> Levels:
    """A named treatment stands for all that it forces."""
    if experiment.treatment:
        return {experiment.treatment: experiment.dose or None}
    return dict(experiment.levels)
