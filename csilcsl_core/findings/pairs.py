"""How each pair of a posterior is reported: its likelier direction, any hidden cause, its grade."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import networkx as nx

from csilcsl_core.planning.thresholds import LIKELY, PROBABLE
from csilcsl_core.posterior import Posterior


@dataclass(frozen=True)
class Pair:
    """Two variables in their likelier order. `forward` is P(cause → effect).

    `confounded` is the probability that they share a hidden cause, with or without an edge, and
    `both` that they have an edge as well. `feedback` is that of cause ⇄ effect, which `forward`
    and `backward` each include.
    """

    cause: str
    effect: str
    forward: float
    backward: float
    confounded: float = 0.0
    both: float = 0.0
    feedback: float = 0.0

    @classmethod
    def of(cls, posterior: Posterior, cause: str, effect: str) -> Self:
        """In the order given."""
        if not {cause, effect} <= set(posterior.nodes):  # A variable outside has no known causes.
            ways = (cause, effect), (effect, cause)
            p = (0.0 if b in posterior.outside else posterior.probability(a, b) for a, b in ways)
            return cls(cause, effect, *p)
        i, j = posterior.nodes.index(cause), posterior.nodes.index(effect)
        edges, both = posterior.matrix, posterior.confounded_edges
        hidden = posterior.confounded_matrix[i, j], both[i, j] + both[j, i]
        figures = edges[i, j], edges[j, i], *hidden, posterior.feedback_matrix[i, j]
        return cls(cause, effect, *map(float, figures))

    def turned(self) -> Self:
        """The same pair, told the other way."""
        ends = replace(self, cause=self.effect, effect=self.cause)
        return replace(ends, forward=self.backward, backward=self.forward)

    def arcs(self) -> list[Self]:
        """What a table or a graph holds of it: the pair, or both arrows of a loop."""
        return [self, self.turned()] if self.is_loop else [self]

    def ways(self) -> list[Self]:
        """The directions that it may have: both, unless it is oriented."""
        return [self] if self.oriented else [self, self.turned()]

    @property
    def linked(self) -> float:
        return min(self.forward + self.backward - self.feedback, 1.0)  # Each part is rounded.

    @property
    def related(self) -> float:
        """The probability of an edge, a hidden common cause, or both."""
        return self.linked + self.confounded - self.both

    @property
    def is_edge(self) -> bool:
        return self.linked > LIKELY

    @property
    def is_loop(self) -> bool:
        return self.feedback > LIKELY

    @property
    def shares_cause(self) -> bool:
        return self.confounded > LIKELY

    @property
    def relation(self) -> str:
        """What is likely: "feedback", an "edge", a "hidden cause", "both" of these, or "either"."""
        if self.is_loop:
            return "feedback"
        if self.is_edge:
            return "both" if self.shares_cause else "edge"
        return "hidden cause" if self.shares_cause else "either" if self.related > LIKELY else ""

    @property
    def oriented(self) -> bool:
        """Whether it is told as one arrow. A likely link is so only if the arrow is likely."""
        if self.is_loop or self.forward <= LIKELY < self.linked:
            return False
        return self.forward >= PROBABLE * self.linked

    @property
    def sign(self) -> str:
        """How a related pair is written: as a loop, an arrow, an open link or a hidden cause."""
        if self.is_loop:
            return "⇄"
        return "↔" if not self.is_edge else "→" if self.oriented else "—"

    @property
    def belief(self) -> float:
        """The probability of what `sign` says."""
        said = {"⇄": self.feedback, "→": self.forward, "—": self.linked, "↔": self.confounded}
        return said[self.sign]

    def grades(self, truth: nx.DiGraph) -> list[tuple[Self, str]]:
        """Each arrow that is told, as right, reversed or false. Any other true one is missed."""
        true = [arc for arc in (self, self.turned()) if truth.has_edge(arc.cause, arc.effect)]
        told, wrong = self.arcs() if self.is_edge else [], "reversed" if true else "false"
        graded = [(arc, "right" if arc in true else wrong) for arc in told]
        untold = [(arc, "missed") for arc in true if arc not in told]
        return graded + untold if len(true) == 2 else graded or untold

    def grade_hidden_cause(self, confounded: Collection[frozenset[str]]) -> str | None:
        """The grade of its hidden cause, if any, given the pairs that truly have one."""
        if frozenset((self.cause, self.effect)) in confounded:
            return "right" if self.shares_cause else "missed"
        return "false" if self.shares_cause else None


def pairs_of(posterior: Posterior) -> list[Pair]:
    pairs = (Pair.of(posterior, *names) for names in combinations(posterior.nodes, 2))
    return [pair if pair.forward >= pair.backward else pair.turned() for pair in pairs]


def likely_pairs(posterior: Posterior) -> list[Pair]:
    """The pairs more likely to have an edge than not: the target's first, then by probability."""
    return [pair for pair in related_pairs(posterior) if pair.is_edge]


def likely_loops(posterior: Posterior) -> list[tuple[str, ...]]:
    """The shortest loop through each likely arrow that lies on one, the shortest first.

    A loop's variables are in order, from the earliest in `posterior.nodes`. X ⇄ Y is `(X, Y)`.
    """
    if posterior.mutual is None:
        return []
    arrows = [a for p in likely_pairs(posterior) if p.sign != "—" for a in p.arcs()]
    graph, loops = nx.DiGraph([(arrow.cause, arrow.effect) for arrow in arrows]), set()
    for cause, effect in graph.edges:
        if path := nx.single_source_shortest_path(graph, effect).get(cause):
            start = path.index(min(path, key=posterior.nodes.index))
            loops.add((*path[start:], *path[:start]))
    return sorted(loops, key=lambda loop: (len(loop), [*map(posterior.nodes.index, loop)]))


def related_pairs(posterior: Posterior) -> list[Pair]:
    """`likely_pairs`, and among them those that a hidden cause may join in place of an edge."""
    target = posterior.nodes[0]
    return sorted(
        (pair for pair in pairs_of(posterior) if pair.relation),
        key=lambda pair: (target not in (pair.cause, pair.effect), -round(pair.forward, 6)),
    )
