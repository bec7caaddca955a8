"""The rows behind an edge: one variable's distribution when the other is observed, or forced."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import csilcsl_core as cl
from csilcsl_core.findings import Pair

CLEAR = 0.01
WORTH_A_WORD, SURE = 0.25, 0.9


@dataclass(frozen=True)
class Response:
    """Counts as [state of `cause`, state of `effect`], from rows that left `effect` alone."""

    cause: str
    effect: str
    observed: NDArray[np.int64]
    forced: NDArray[np.int64]
    reading: str


def response(data: cl.Dataset, cause: str, effect: str) -> Response:
    columns = [data.index(cause), data.index(effect)]
    states = {name: data.states[name] for name in (cause, effect)}
    codes = data.codes[columns]
    cause_forced, effect_forced = data.forced_mask(columns)
    usable = (codes >= 0).all(axis=0) & ~effect_forced
    observed, forced = (
        cl.Dataset.from_codes(states, codes[:, usable & rows])
        for rows in (~cause_forced, cause_forced)
    )
    return Response(cause, effect, _counts(observed), _counts(forced), _reading(observed, forced))


def _counts(pair: cl.Dataset) -> NDArray[np.int64]:
    counts = np.zeros(pair.cardinalities, np.int64)
    np.add.at(counts, tuple(pair.codes), 1)
    return counts


def _dependent(pair: cl.Dataset) -> bool:
    return len(pair) > 0 and cl.g2_test(pair, *pair.variables).p_value < CLEAR


def _reading(observed: cl.Dataset, forced: cl.Dataset) -> str:
    cause, effect = forced.variables
    if not len(forced):
        if _dependent(observed):
            return "They go together when observed, but that does not say which drives which."
        return f"No clear link when observed, and {cause} has not been forced."
    if len(np.unique(forced.codes[0])) == 1:
        return f"{cause} was forced to one state only: compare that bar with the observed ones."
    if _dependent(forced):
        return f"Yes: {effect} follows, so {cause} acts on it, directly or through others."
    if _dependent(observed):
        return f"No sign of it: they go together when observed, but not when {cause} is forced."
    return f"No sign of it in {len(forced):,} forced rows."


def conclusion(posterior: cl.Posterior, data: cl.Dataset, first: str, second: str) -> str:
    """What the pair's feedback or hidden cause amounts to, where the study finds one likely."""
    pair = Pair.of(posterior, first, second)
    free = [name for name in (first, second) if not data.forced_mask([data.index(name)]).any()]
    way_out = (
        f"Force {' and then '.join(free)} to tell." if free else "More forced rows would tell."
    )
    if pair.feedback > SURE:
        return "Each acts on the other: a feedback loop. So both arrows can be sure at once."
    if pair.is_loop:
        return f"Each probably acts on the other, in a feedback loop. {way_out}"
    if pair.relation == "both":
        return "One acts on the other, and something unmeasured also drives both."
    if pair.relation not in ("hidden cause", "either"):
        return f"Each may act on the other. {way_out}" if pair.feedback > WORTH_A_WORD else ""
    if pair.shares_cause and not free:
        return "Neither follows the other: something unmeasured drives both."
    return f"Something unmeasured may drive both. {way_out}"
