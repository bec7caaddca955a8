"""Scores of families: a child with one set of parents. `score.py` says what a score must give."""

from collections.abc import Callable

from csilcsl_core.errors import unknown_name

from .bdeu import BDeu
from .counting import complete_rows
from .keys import Families
from .mixture import Mixture
from .regression import Auto
from .score import Score

__all__ = ["SCORES", "BDeu", "Families", "Mixture", "Score", "complete_rows", "find_score"]

SCORES: dict[str, Callable[[float], Score]] = {
    "auto": lambda ess: Auto(),
    "bdeu": BDeu,
    "mixture": lambda ess: Mixture(),
}
"""The built-in scores by name, each made from the setting `ess`."""


def find_score(choice: str | Score, ess: float) -> Score:
    """The score that `Settings.score` stands for."""
    if isinstance(choice, Score):
        return choice
    if not isinstance(choice, str) or choice not in SCORES:
        raise unknown_name("score", choice, SCORES)
    return SCORES[choice](ess)
