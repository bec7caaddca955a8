"""What the network formats share: declarations arrive one by one, and become a `Network`."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csilcsl_core import limits
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.networks.checks import TableBudget, checked_parents, checked_states, checked_table
from csilcsl_core.networks.network import Network

_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")


def read_numbers(text: str, child: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The numbers between spaces in `text`, as an array whose last axis runs fastest."""
    count = math.prod(shape)
    words = text.split(maxsplit=count)
    for word in words[:count]:
        if not _NUMBER.fullmatch(word):
            raise InputError(
                f"The table of {child!r} holds {word[:30]!r}. "
                "Write numbers like 0.25, with spaces between them."
            )
    if len(words) != count:
        found = "but has more" if len(words) > count else f"not {len(words):,}"
        raise InputError(f"The table of {child!r} needs {count:,} numbers, {found}.")
    return np.array(words, np.float64).reshape(shape)


def child_slowest(numbers: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The table [*parents, child] whose `numbers` are listed with the child's state slowest."""
    return numbers.reshape(shape[-1], -1).T.reshape(shape)


def unsupported_node(name: str, kind: str) -> InputError:
    """The refusal of a decision, utility or continuous node."""
    return InputError(f"{name!r} is a {kind} node. Only discrete chance nodes can be read.")


class Draft:
    """A network being read. Each part is checked on arrival, while its line is known."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self.hidden: list[str] = []
        self._parents: dict[str, tuple[str, ...]] = {}
        self._tables: dict[str, NDArray[np.float64]] = {}
        self._budget = TableBudget()

    def add_variable(self, name: str, states: Sequence[str]) -> None:
        if name in self.states:
            raise InputError(f"{name!r} is declared twice. Remove or rename one.")
        if len(self.states) == limits.MAX_VARIABLES:
            raise InputError(f"A network may have {limits.MAX_VARIABLES:,} variables at most.")
        self.states |= checked_states({name: states})

    def add_parents(self, name: str, parents: Sequence[str]) -> tuple[int, ...]:
        """Record the arcs into `name`, and return the shape that its table must have."""
        if name not in self.states:
            raise unknown_name("variable", name, self.states, "is given a table")
        if name in self._parents:
            raise InputError(f"{name!r} has two probability tables. Remove one.")
        self._parents[name] = checked_parents(self.states, name, parents)
        return self._budget.shape(name, parents, self.states)

    def add_table(self, name: str, table: ArrayLike) -> None:
        self._tables[name] = checked_table(name, self._parents[name], self.states, table)

    def finish(self, name: str, description: str = "") -> Network:
        return Network(
            self.states, self._parents, self._tables, name, description, hidden=self.hidden
        )
