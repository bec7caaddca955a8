"""What is known before any row: required and forbidden edges, tiers, and randomised inputs.

Each rule is about one variable's parents. So a parent set that breaks a rule gets the weight 0,
and the sums over graphs stay exact.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.support import notation

Edges = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Knowledge:
    """Rules that agree with each other. No edge leads from a later tier to an earlier one."""

    required: Edges = ()
    forbidden: Edges = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    randomised: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, required: Any = (), forbidden: Any = (), tiers: Any = (), randomised: Any = ()
    ) -> Self:
        """From lists or text, as a user gives them."""
        return cls(
            notation.checked("edges", "required", required),
            notation.checked("edges", "forbidden", forbidden),
            notation.checked("tiers", "tiers", tiers),
            notation.checked("names", "randomised", randomised),
        )

    def __post_init__(self) -> None:
        tier_of: dict[str, int] = {}
        for number, tier in enumerate(self.tiers):
            for name in tier:
                if tier_of.setdefault(name, number) != number:
                    raise InputError(f"{name!r} is in two tiers. Keep it in one.")
        for cause, effect in self.required:
            edge = f"The edge {cause} → {effect}"
            if (cause, effect) in self.forbidden:
                raise InputError(f"{edge} is both required and forbidden. Drop one of the two.")
            if effect in self.randomised:
                raise InputError(f"{edge} is required, but {effect} is randomised. Drop one.")
            if tier_of.get(cause, -1) > tier_of.get(effect, len(self.tiers)):
                raise InputError(f"{edge} is required, but leads to an earlier tier. Drop one.")

    @property
    def cycle(self) -> list[str]:
        """The variables around a loop of required edges, or none."""
        graph = nx.DiGraph(self.required)
        return [] if nx.is_directed_acyclic_graph(graph) else [a for a, _ in nx.find_cycle(graph)]

    def refuse_cycle(self, why: str) -> None:
        """Refuse required edges that form a loop, where `why` says that none can be learned."""
        if cycle := self.cycle:
            path = " → ".join([*cycle, cycle[0]])
            raise InputError(f"The required edges form a cycle: {path}. Drop one of them. {why}")

    def rules_out(self, cause: str, effect: str) -> bool:
        """Whether the edge cause → effect is known not to exist."""
        return not self.masks([cause, effect])[1][1]

    def check_names(self, variables: Iterable[str]) -> None:
        """Refuse a rule about a variable that does not exist."""
        known = dict.fromkeys(variables)
        groups = {"required": self.required, "forbidden": self.forbidden, "tiers": self.tiers}
        for setting, named in (groups | {"randomised": (self.randomised,)}).items():
            for name in (name for group in named for name in group):
                if name not in known:
                    raise unknown_name("variable", name, known, f"in {setting}")

    def partners(self, name: str) -> list[str]:
        """The variables that a required edge joins to `name`."""
        return [a if b == name else b for a, b in self.required if name in (a, b)]

    def masks(self, names: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each of `names`, the parents among them that it needs, and those it may have."""
        bit = {name: 1 << place for place, name in enumerate(names)}
        needed = dict.fromkeys(names, 0)
        allowed = {name: (1 << len(names)) - 1 - bit[name] for name in names}
        for cause, effect in self.required:
            if effect in bit:
                needed[effect] |= bit.get(cause, 0)
        for cause, effect in self.forbidden:
            if effect in bit:
                allowed[effect] &= ~bit.get(cause, 0)
        allowed |= {name: 0 for name in self.randomised if name in bit}
        later = 0
        for tier in reversed(self.tiers):
            present = [name for name in tier if name in bit]
            for name in present:
                allowed[name] &= ~later
            later |= sum(bit[name] for name in set(present))
        return np.array([*needed.values()], np.int64), np.array([*allowed.values()], np.int64)
