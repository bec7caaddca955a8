"""An experiment: what is forced, to what level, on how many rows, at what cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any

from csilcsl_core.errors import InputError, real_number, whole_number
from csilcsl_core.limits import MAX_ROWS

from .coding.numerals import number_text

Do = str | Mapping[str, str | None] | None


@dataclass(frozen=True, init=False)
class Experiment:
    """One thing that a laboratory can run.

    Parameters
    ----------
    name : str
        What the laboratory calls it, such as the name of a drug.
    do : str or mapping, optional
        The variable that it forces, or each such variable with its level. A level of None spreads
        the variable over its range. An experiment that forces nothing only observes.
    rows : int, optional
        How many rows it gives. By default, the study's `batch_rows`.
    cost : float
        Its price, in any one unit.

    Attributes
    ----------
    name, do, rows, cost
        As given, with `do` as a read-only mapping.

    Examples
    --------
    >>> drug = Experiment("U0126", do={"Mek": "low"}, rows=200, cost=5)
    >>> drug.do["Mek"], drug.cost
    ('low', 5.0)
    """

    name: str
    do: Mapping[str, str | None]
    rows: int | None
    cost: float

    def __init__(self, name: str, do: Do = None, rows: int | None = None, cost: float = 1) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"An experiment's name must be some text, not {name!r}.")
        if rows is not None:
            rows = whole_number(f"The rows of {name!r}", rows, 1, MAX_ROWS)
        cost = real_number(f"The cost of {name!r}", cost, 1e-12, 1e15)
        levels = {variable: _level_text(name, variable, x) for variable, x in levels_of(do).items()}
        values = {"name": name, "do": MappingProxyType(levels), "rows": rows, "cost": cost}
        for field, value in values.items():
            object.__setattr__(self, field, value)

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.do.items()), self.rows, self.cost))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, dict(self.do), self.rows, self.cost)

    def __repr__(self) -> str:
        return (
            f"Experiment({self.name!r}, do={dict(self.do)}, rows={self.rows}, cost={self.cost:g})"
        )


def _level_text(experiment: str, variable: object, level: object) -> str | None:
    """A level as text, as a table has it."""
    if isinstance(level, Real) and not isinstance(level, bool) and math.isfinite(level):
        level = number_text(float(level))
    if (
        not (isinstance(variable, str) and variable and isinstance(level, str | None))
        or level == ""
    ):
        raise InputError(
            f"{experiment!r} cannot force {variable!r} to {level!r}. Give a variable's name with "
            "a state, a number or None."
        )
    return level


def levels_of(do: Do) -> dict[str, str | None]:
    """Each forced variable with its level, from any way of giving them."""
    if do is None or isinstance(do, str):
        return {} if do is None else {do: None}
    if not isinstance(do, Mapping):
        raise InputError(f"do must be a variable's name or {{name: state}}, not {do!r}.")
    return dict(do)
