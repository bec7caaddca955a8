"""Who won a game and why, from its real numbers."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import networkx as nx

import csilcsl_core as cl

from .game import Outcome

DRAW = 0.1
"""Errors closer than this, in edges, are the luck of the rows."""


class Move(NamedTuple):
    """One experiment, and how far it lowered the error."""

    name: str
    gain: float
    repeated: bool


def errors(rounds: Sequence[cl.Round]) -> list[float]:
    return [each.l1_error or 0.0 for each in rounds]


def moves(rounds: Sequence[cl.Round]) -> list[Move]:
    names = [str(each.do) for each in rounds[1:]]
    gains = [before - after for before, after in pairwise(errors(rounds))]
    return [Move(name, gains[i], name in names[:i]) for i, name in enumerate(names)]


def winner(outcome: Outcome) -> str | None:
    lead = errors(outcome.algorithm)[-1] - errors(outcome.player)[-1]
    return None if abs(lead) < DRAW else "player" if lead > 0 else "algorithm"


def verdict(outcome: Outcome) -> tuple[str, str]:
    """A headline, and the reason: the winner's best experiment and the loser's weakest."""
    mine, its, truth = moves(outcome.player), moves(outcome.algorithm), outcome.truth
    baseline = f"Only observing would have left an error of {errors(outcome.observer)[-1]:.2f}."
    won = winner(outcome)
    # Experiments that both sides began with explain no difference.
    parted = next((i for i, move in enumerate(mine) if move.name != its[i].name), None)
    if parted is None:
        return "A draw", f"You chose just as the algorithm did. {baseline}"
    opening = "You both began alike. " if parted else ""
    mine, its = mine[parted:], its[parted:]
    mine.sort(key=attrgetter("gain"))
    its.sort(key=attrgetter("gain"))
    you, it = mine[0 if won == "algorithm" else -1], its[0 if won == "player" else -1]
    headline = {"player": "You win", "algorithm": "The algorithm wins", None: "A draw"}[won]
    told = f"You {_told(you, truth)}. The algorithm {_told(it, truth)}."
    margin = "" if won else f"Errors less than {DRAW} apart are a draw. "
    return headline, f"{margin}{opening}{told} {baseline}"


def _told(move: Move, truth: nx.DiGraph) -> str:
    below = len(nx.descendants(truth, move.name))
    if move.repeated:
        what = " a second time"
    elif below:
        what = f", which has {below} variable{'s' * (below > 1)} downstream"
    else:
        what = ", which causes nothing"
    change = f"{'fell' if move.gain > 0 else 'rose'} by {abs(move.gain):.2f}"
    if abs(move.gain) < 0.005:
        change = "stood still"
    return f"forced {move.name}{what}: the error {change}"
