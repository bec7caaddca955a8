"""From structures to graphs of the measured variables, which may differ in three ways.

A noisy reading may only mirror a hidden variable, which does the causing in its place. Then its
causes act directly on what seemed its effects, with which it shares a hidden cause. This is the
latent projection (Verma and Pearl 1990). What seems a side effect of forcing may be an arrow
whose curve is flat where the cause was observed. A setting may change only a node's spread.

In a screen, what a knock-out hits is an effect of its gene, as far as the gene's guides agree. And
any arrow out of a transcript may be a mirror's, until the knock-out has moved the arrow's head.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from . import priors
from .batches import Flags, Floats
from .draws import Equations
from .knockouts import ONE_GUIDE, borne_out
from .parameters import Layout
from .system import Fit


class Graphs(NamedTuple):
    """Arrays start with the graph."""

    arrows: Flags  # [term, node]
    shared: Flags  # [node, node]: a hidden cause
    mirrors: Flags

    @classmethod
    def of(cls, layout: Layout, free: Flags) -> "Graphs":
        """Of the structures `free`, with no mirrors."""
        free = np.pad(free, ((0, 0), (0, 1)))
        loaded = free[:, layout.arrows[layout.nodes :]]
        shared = free[:, layout.shared] | (loaded[..., None] & loaded[:, :, None]).any(axis=1)
        none = np.zeros((len(free), layout.nodes), np.bool_)
        return cls(free[:, layout.edges], shared & ~np.eye(layout.nodes, dtype=np.bool_), none)

    @classmethod
    def drawn(
        cls, layout: Layout, fits: list[Fit], times: int, rng: np.random.Generator
    ) -> "Graphs":
        """So many for each fit, which take each of those three ways by its chance."""
        free = np.repeat([fit.free for fit in fits], times, axis=0)
        totals = Equations.of(layout, np.array([fit.values for fit in fits])).totals
        found, n = cls.of(layout, free), layout.nodes

        def lots() -> Floats:
            return (rng.permutation(len(free)) + rng.random()) / len(free)

        chances = found._chances_of_mirrors(
            layout, free, _evidence(layout, totals).repeat(times, 0)
        )
        own, untested = arrow_chances(layout)
        chances = np.where(layout.genes[:, None], untested, chances[..., None])
        structure = found.arrows[:, :n] | ~layout.genes[:, None]
        found._add_far_arrows(layout, free, (abs(totals) > 1e-9).repeat(times, axis=0), own, lots)
        for node in np.flatnonzero(chances.any(axis=(0, 2))).tolist():
            heads = lots()[:, None] < chances[:, node]
            found._make_mirror(node, heads, structure[:, node], layout.rules.allowed)
        terms = layout.moments.variables[n:]
        nats = np.equal.outer(terms, terms) @ layout.moments.arrows[n:]
        odds = layout.rules.arrow * np.expm1(nats.clip(max=100)) * layout.rules.allowed[n:]
        found.arrows[:, n:] |= lots()[:, None, None] < odds / (1 + odds)
        found.arrows[:, range(n), range(n)] = found.shared[:, range(n), range(n)] = False
        return found

    def _chances_of_mirrors(self, layout: Layout, free: Flags, evidence: Floats) -> Floats:
        n, rules = layout.nodes, layout.rules
        noisy = free[:, layout.noises] & rules.hidden_causes & ~rules.needed[:n].any(axis=1)
        noisy &= ~layout.genes
        # Each noisy reading that has proved to be a cause makes mirrors rarer.
        proved = noisy * self.arrows[:, :n].any(axis=2) * -np.expm1(evidence.clip(max=0))
        return noisy * expit(evidence + logit(priors.MIRROR / (1 + proved.sum(axis=1)))[:, None])

    def _add_far_arrows(
        self, layout: Layout, free: Flags, reaches: Flags, own: Floats, lots: Callable[[], Floats]
    ) -> None:
        contrasts, rules, knockouts = (
            layout.moments.contrasts,
            layout.rules,
            layout.moments.knockouts,
        )
        hits = np.pad(free, ((0, 0), (0, 1)))[:, layout.hits]
        beyond = (contrasts.shifts * contrasts.forced) ** 4
        odds = priors.NEIGHBOURS / 2 / priors.SIDE_EFFECTS * beyond / (priors.FAR**4 + beyond)
        for c, node in np.argwhere(knockouts.aimed[contrasts.batch] if knockouts else odds):
            chance = own[c] if knockouts else odds[c, node] / (1 + odds[c].sum())
            closes = reaches[:, :, node] | self.arrows[:, : layout.nodes, node]
            possible = rules.allowed[node] & (rules.feedback | ~closes)
            self.arrows[:, node] |= hits[:, c] & possible & (lots()[:, None] < chance)

    def _make_mirror(self, node: int, heads: Flags, among: Flags, allowed: Flags) -> None:
        """For `heads`, as [graph, node], where the user's knowledge allows what this takes."""
        (arrows, shared, mirrors), own = self, np.flatnonzero(heads.any(axis=1))
        effects = (arrows[:, node] & heads & among)[own]
        bypasses = arrows[own, :, node, None] & effects[:, None]
        possible = ~(bypasses & ~allowed & ~np.eye(*allowed.shape, dtype=np.bool_)).any(axis=(1, 2))
        own, effects = own[possible], effects[possible]
        arrows[own] |= bypasses[possible]
        arrows[own, node] &= ~effects
        mirrors[own, node] = heads[own].all(axis=1)
        others = shared[own, node] | effects | (np.arange(effects.shape[1]) == node)
        mates = effects[:, None] & others[..., None]
        shared[own] |= mates | mates.mT


def arrow_chances(layout: Layout) -> tuple[Floats, Floats]:
    """In a screen: that a hit is an effect of the gene, as [contrast, node], and that an arrow is a
    mirror's, as [node, node].
    """
    contrasts, knockouts, n = layout.moments.contrasts, layout.moments.knockouts, layout.nodes
    if not knockouts:
        return np.zeros((0, n)), np.zeros((n, n))
    errors = np.outer(contrasts.shared, np.diag(layout.moments.covariance)) + contrasts.own
    moved, agreed = borne_out(contrasts.shifts, errors), knockouts.agreed[contrasts.batch]
    # Guides that disagree count against an arrow, however far one of them moved its head.
    tests = np.log(np.where(agreed < ONE_GUIDE, agreed / ONE_GUIDE, moved))
    untested = expit(logit(priors.MIRROR / (1 + priors.HABIT)) - contrasts.forced.T @ tests)
    untested *= layout.rules.hidden_causes & ~layout.rules.needed[:n]
    return agreed / (1 + agreed) * (1 - 1 / moved), untested


def _evidence(layout: Layout, totals: Floats) -> Floats:
    """As [fit, node]: the nats for a mirror, from how the others moved when the node was forced.

    Rows in which it also varied have put its arrows to the test already.
    """
    groups, contrasts, covariance = layout.moments[1:4]
    contrasts = contrasts.drifting(1)
    found = np.zeros(totals.shape[:2])
    for c, node in np.argwhere(contrasts.forced):
        others, shifts = ~contrasts.forced[c], contrasts.shifts[c]
        errors = (contrasts.shared[c] * covariance + np.diag(contrasts.own[c]))[others][:, others]
        foreseen = shifts[node] * totals[:, node, others] / totals[:, node, [node]]
        weighed = np.linalg.solve(errors, foreseen.T).T
        found[:, node] += (weighed * (foreseen / 2 - shifts[others])).sum(axis=1)
    return np.where((groups.forced & ~groups.held & groups.seen).any(axis=0), -np.inf, found)
