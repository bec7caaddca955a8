"""The condition that a row was measured under, and its text in an intervention column."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name


@dataclass(frozen=True)
class Condition:
    """The forced variables, each with its intended state if one was named. Empty: observed."""

    do: tuple[tuple[str, str | None], ...] = ()
    label: str = ""
    """The file or batch, which keeps apart rows that force the same variables."""

    @property
    def forced(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.do)

    @property
    def title(self) -> str:
        """A name for people, such as "Mek=low (u0126.csv)"."""
        text = str(self) or "observed"
        return f"{text} ({self.label})" if self.label else text

    def __str__(self) -> str:
        return ";".join(name if state is None else f"{name}={state}" for name, state in self.do)


def parse_condition(cell: str, variables: Collection[str], where: str = "") -> Condition:
    """Read a cell of the intervention column.

    A name may itself hold `;` or `=`. So may a state, if `variables` maps names to their states.

    >>> parse_condition("Mek=low; Akt", ["Akt", "Mek"]).do
    (('Akt', None), ('Mek', 'low'))
    """
    do: dict[str, str | None] = {}
    pieces = cell.split(";")
    while pieces:
        count, name, state = _first_part(pieces, variables)
        del pieces[:count]
        if not name and not state:
            continue
        if name not in variables:
            raise unknown_name("forced variable", name, variables, where)
        if do.setdefault(name, state) != state:
            raise InputError(f"{cell!r} {where or 'here'} forces {name!r} in two ways. Keep one.")
    return Condition(tuple(sorted(do.items())))


def _first_part(pieces: list[str], variables: Collection[str]) -> tuple[int, str, str | None]:
    """How many of the pieces the first `name=state` spans, then its name and its state."""
    for count in range(min(len(pieces), 8), 0, -1):
        part = ";".join(pieces[:count]).strip()
        if part in variables:
            return count, part, None
        for at in (at for at, mark in enumerate(part) if mark == "="):
            name, state = part[:at].strip(), part[at + 1 :].strip()
            known = variables.get(name, ()) if isinstance(variables, Mapping) else ()
            if name in variables and (";" not in state or state in known):
                return count, name, state or None
    name, _, state = pieces[0].partition("=")
    return 1, name.strip(), state.strip() or None


def pooled(
    parts: Iterable[tuple[Sequence[Condition], NDArray[np.integer]]],
) -> tuple[tuple[Condition, ...], NDArray[np.int32]]:
    """The distinct conditions of several runs of rows, and each row's number among them."""
    numbers: dict[Condition, int] = {}
    rows = [
        np.array([numbers.setdefault(each, len(numbers)) for each in conditions], np.int32)[of_row]
        for conditions, of_row in parts
    ]
    return tuple(numbers), np.concatenate(rows)
