"""Copies count as one variable, since they would share its edges between them."""

from collections.abc import Sequence
from dataclasses import replace

from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset


def spare_copies(data: Dataset, kept: Sequence[str], preferred: Sequence[str]) -> dict[str, str]:
    """Each copy that the search leaves out, with the one that speaks for it.

    None of `kept` is left out. Otherwise the first of `preferred` speaks, or the most complete.
    """
    ranking = [*kept, *preferred]

    def rank(name: str) -> tuple[int, int]:
        gaps = int((data.codes[data.index(name)] < 0).sum())
        return ranking.index(name) if name in ranking else len(ranking), gaps

    spares: dict[str, str] = {}
    for group in data.copies:
        first, *others = sorted(group, key=rank)
        spares |= {name: first for name in others if name not in kept}
    return spares


def forced_alike(data: Dataset, spares: dict[str, str]) -> Dataset:
    """The same rows, in which a variable counts as forced wherever one of its spares is."""

    def widened(condition: Condition) -> Condition:
        also = {spares[name]: None for name in condition.forced if name in spares}
        return replace(condition, do=tuple(sorted((also | dict(condition.do)).items())))

    if not any(name in spares for condition in data.conditions for name in condition.forced):
        return data
    conditions = [*map(widened, data.conditions)]
    rows = data.condition_of_row
    return Dataset(data.states, data.codes, conditions, rows, (), data._source, data._picked)
