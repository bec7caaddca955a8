"""What each lesson reads off a round, as its `measure` words it."""

from collections.abc import Callable

import csilcsl_core as cl


def belief(round_: cl.Round, cause: str, effect: str) -> float:
    """P(cause → effect), or 0 if either is outside the local set."""
    posterior = round_.posterior
    return posterior.probability(cause, effect) if {cause, effect} <= {*posterior.nodes} else 0.0


MEASURES: dict[str, Callable[[cl.Round], float | None]] = {
    "direction": lambda last: belief(last, "rain", "wet"),
    "leaf": lambda last: last.entropy,
    "hidden": lambda last: (
        belief(last, "ice_cream", "sunburn") + belief(last, "sunburn", "ice_cream")
    ),
    "sure": lambda last: last.l1_error,
    "budget": lambda last: last.target_error,
    "drift": lambda last: sum(belief(last, "kinase", each) for each in ("size", "shape", "glow")),
}
