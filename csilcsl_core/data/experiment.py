"""An experiment: what is forced, to what level, on how many rows, at what cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from types import MappingProxyType
from typing import Any

from csilcsl_core.errors import InputError, real_number, whole_number
from csilcsl_core.limits import MAX_ROWS

from .coding.numerals import number_text
from .coding.table import tidy
from .conditions import dose_parts

Do = str | Mapping[str, str | float | None] | None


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
    treatment : str, optional
        Your own name for what is given. If the study's rows know it, `do` can be left out.
    dose : str or float, optional
        How much of it is given.
    units : int, optional
        How many animals, samples or users give the rows. By default, each gives as many rows as
        those so far did.

    Attributes
    ----------
    name, do, rows, cost, treatment, dose, units
        As given, with `do` as a read-only mapping and `dose` as text.
    levels : mapping
        `do` with its numbers as text, as a table's condition has them.

    Examples
    --------
    >>> drug = Experiment("U0126", do={"Mek": "low"}, rows=200, cost=5)
    >>> drug.do["Mek"], drug.cost
    ('low', 5.0)
    """

    name: str
    do: Mapping[str, str | float | None] = field(compare=False)
    levels: Mapping[str, str | None] = field(init=False)
    rows: int | None
    cost: float
    treatment: str
    dose: str
    units: int | None

    def __init__(
        self,
        name: str,
        do: Do = None,
        rows: int | None = None,
        cost: float = 1,
        treatment: str = "",
        dose: str | float | None = "",
        units: int | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"An experiment's name must be some text, not {name!r}.")
        if rows is not None:
            rows = whole_number(f"The rows of {name!r}", rows, 1, MAX_ROWS)
        cost = real_number(f"The cost of {name!r}", cost, 1e-12, 1e15)
        levels = {variable: _level_text(name, variable, x) for variable, x in levels_of(do).items()}
        if units is not None:
            units = whole_number(f"The units of {name!r}", units, 1, rows or MAX_ROWS)
        if not isinstance(treatment, str):
            raise InputError(f"The treatment of {name!r} must be a name, not {treatment!r}.")
        dose = "" if dose is None else tidy(dose)
        if dose and not 0 <= dose_parts(dose)[0] < math.inf:
            raise InputError(f"The dose of {name!r} must be a number, 0 or more, not {dose!r}.")
        given = {v: x if isinstance(x, str | None) else float(x) for v, x in levels_of(do).items()}
        values: dict[str, object] = {"name": name, "rows": rows, "cost": cost}
        values |= {"do": MappingProxyType(given), "levels": MappingProxyType(levels)}
        values |= {"treatment": treatment.strip(), "dose": dose, "units": units}
        for key, value in values.items():
            object.__setattr__(self, key, value)

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.levels.items()), self.rows, self.cost))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (
            self.name,
            dict(self.do),
            self.rows,
            self.cost,
            self.treatment,
            self.dose,
            self.units,
        )

    def __repr__(self) -> str:
        design = {"treatment": self.treatment, "dose": self.dose, "units": self.units}
        more = "".join(f", {key}={value!r}" for key, value in design.items() if value)
        size = f"rows={self.rows}, cost={self.cost:g}"
        return f"Experiment({self.name!r}, do={dict(self.do)}, {size}{more})"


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


def levels_of(do: Do) -> dict[str, Any]:
    """Each forced variable with its level, from any way of giving them."""
    if do is None or isinstance(do, str):
        return {} if do is None else {do: None}
    if not isinstance(do, Mapping):
        raise InputError(f"do must be a variable's name or {{name: state}}, not {do!r}.")
    return dict(do)
