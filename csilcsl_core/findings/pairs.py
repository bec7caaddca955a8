"""How each pair of a posterior is reported: its likelier direction, and its grade."""

from dataclasses import dataclass
from itertools import combinations

import networkx as nx

from csilcsl_core.posterior import Posterior

LIKELY = 0.5
ORIENTED_SHARE = 0.8


@dataclass(frozen=True)
class Pair:
    """Two variables in their likelier order. `forward` is P(cause → effect)."""

    cause: str
    effect: str
    forward: float
    backward: float

    @property
    def linked(self) -> float:
        return self.forward + self.backward

    @property
    def oriented(self) -> bool:
        """Whether it is told as an arrow. A likely link is so only if the arrow is likely too."""
        if self.forward <= LIKELY < self.linked:
            return False
        return self.forward >= ORIENTED_SHARE * self.linked

    def grade(self, truth: nx.DiGraph) -> str | None:
        """One of right, reversed, false and missed, or None for a pair rightly left apart."""
        along = truth.has_edge(self.cause, self.effect)
        against = truth.has_edge(self.effect, self.cause)
        if self.linked <= LIKELY:
            return "missed" if along or against else None
        return "right" if along else "reversed" if against else "false"


def pairs_of(posterior: Posterior) -> list[Pair]:
    pairs = []
    for (i, first), (j, second) in combinations(enumerate(posterior.nodes), 2):
        there, back = float(posterior.matrix[i, j]), float(posterior.matrix[j, i])
        pairs.append(
            Pair(first, second, there, back) if there >= back else Pair(second, first, back, there)
        )
    return pairs


def likely_pairs(posterior: Posterior) -> list[Pair]:
    """The pairs more likely linked than not: the target's first, then by probability."""
    target = posterior.nodes[0]
    return sorted(
        (pair for pair in pairs_of(posterior) if pair.linked > LIKELY),
        key=lambda pair: (target not in (pair.cause, pair.effect), -round(pair.forward, 6)),
    )
