"""A noisy reading may only mirror a hidden variable, which does the causing in its place.

No rows tell the two apart until the variable is forced, so the priors alone part them. A mirror
causes nothing. Its causes act directly on what seemed its effects, with which it shares a hidden
cause: this is the graph's latent projection (Verma and Pearl 1990).
"""

from typing import NamedTuple

import numpy as np

from . import priors
from .batches import Flags
from .parameters import Layout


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
    def drawn(cls, layout: Layout, free: Flags, rng: np.random.Generator) -> "Graphs":
        """The same, with each noisy reading that was never forced a mirror by chance."""
        arrows, shared, mirrors = found = cls.of(layout, free)
        n, rules = layout.nodes, layout.rules
        noisy, forced = free[:, layout.noises], layout.moments.varied[:n]
        # Each noisy reading that was forced, and caused something, speaks against mirrors.
        genuine = (noisy & forced & arrows[:, :n].any(axis=2)).sum(axis=1)
        chance = priors.MIRROR / (1 + genuine) * rules.hidden_causes
        allowed = rules.allowed | np.eye(*rules.allowed.shape, dtype=np.bool_)
        for node in np.flatnonzero(noisy.any(axis=0) & ~forced & ~rules.needed[:n].any(axis=1)):
            lots = (rng.permutation(len(free)) + rng.random()) / len(free)
            own = np.flatnonzero(noisy[:, node] & (lots < chance))
            bypasses = arrows[own, :, node, None] & arrows[own, None, node]
            possible = ~(bypasses & ~allowed).any(axis=(1, 2))
            own, effects = own[possible], arrows[own[possible], node]
            arrows[own] |= bypasses[possible]
            arrows[own, node], mirrors[own, node] = False, True
            mates = effects[:, None] & (shared[own, node] | effects | (np.arange(n) == node))[..., None]
            shared[own] |= mates | mates.mT
        arrows[:, range(n), range(n)] = shared[:, range(n), range(n)] = False
        return found
