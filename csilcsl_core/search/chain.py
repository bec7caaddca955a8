"""A Markov chain over the structures of the joint system, with their parameters integrated out.

It visits each node in turn. One fit gives the score tests of every change at that node, and only
the changes that these leave a chance are fitted in full. Each Gibbs step adds the probabilities
that it drew from to a tally, which is far steadier than a count of the draws (Rao–Blackwell).
"""

import numpy as np

from csilcsl_core.model.batches import Floats, Ints
from csilcsl_core.model.parameters import Structure
from csilcsl_core.model.system import Fit, Neighbours, System

from .moves import INTO, OUT_OF, SHARED, Moves, factor_moves

_NOTABLE = 3.5  # nats below the best: a move that fixes a parameter is fitted from here on
_REMEMBERED = 200


class Chain:
    def __init__(
        self, system: System, moves: list[Moves], fit: Fit, rng: np.random.Generator
    ) -> None:
        self.system, self.fit, self._moves, self._rng = system, fit, moves, rng
        self.tally = np.zeros((len(moves), len(system.layout.moments.variables), 8))
        """As [node, term at the other end, case]."""
        self.visited: list[Fit] = []
        self._fits: dict[bytes, tuple[Fit | None, float]] = {}
        self._tables: dict[tuple[bytes, int], Neighbours] = {}

    def sweep(self, nodes: Ints, greedy: bool = False) -> None:
        """A `greedy` one tries each node's best moves first, which is for burning in."""
        for node in self._rng.permutation(nodes).tolist():
            self._exchange(node)
            self._flip(node, greedy)
            self.visited.append(self.fit)
        for node in self.system.layout.softenable:
            soft = self.fit.structure.soft.copy()
            soft[node] ^= True
            self._try(self.fit.structure._replace(soft=soft), self.fit, self._rng.logistic())
        before = self.fit
        for start in factor_moves(self.system.layout, before):
            if self.fit is before:
                self._try(start.structure, start, self._rng.logistic())

    def _flip(self, node: int, greedy: bool) -> None:
        """A Gibbs step on each block. The best of the scores plus Gumbel noise is such a draw."""
        moves, layout = self._moves[node], self.system.layout
        count, pairs = len(moves.blocks), len(moves.partners)
        luck = self._rng.gumbel(size=len(moves.block)) - self._rng.gumbel(size=count)[moves.block]
        waiting, is_pair = np.ones(count, np.bool_), moves.block < pairs
        while waiting.any():
            before, neighbours = self.fit, self._neighbours(node)
            is_free = np.append(neighbours.is_free, False)
            now = is_free[moves.switches[moves.blocks[:, :3], 0]] @ [INTO, OUT_OF, SHARED]
            now[:pairs] |= moves.fixed
            cases, fixes = now[moves.block] ^ moves.bits & 7, is_free[moves.places].any(axis=1)
            gains = self.system.gains(neighbours, moves.places) + self._loops(
                node, cases, now, fixes
            )
            hopes = np.where(fixes, _hoped(gains), gains)
            notable = (hopes + luck > 0) | fixes & is_pair & (hopes > -_NOTABLE) & (not greedy)
            notable = np.flatnonzero(notable & waiting[moves.block])
            if greedy:
                notable = notable[np.argsort(-gains[notable], kind="stable")]
            done = waiting.copy()
            order = [*dict.fromkeys(moves.block[notable].tolist())]
            for turn, block in enumerate(order):
                own, best, highest = notable[moves.block[notable] == block], 0.0, 0.0
                for m in own[np.argsort(-hopes[own] - luck[own])].tolist():
                    needed = min(
                        best - luck[m], highest - _NOTABLE if fixes[m] and not greedy else np.inf
                    )
                    if hopes[m] > needed:
                        structure = moves.flipped(before.structure, moves.places[m])
                        fit = self._fitted(structure, before, before.score + needed)
                        gains[m] = fit.score - before.score if fit else -np.inf
                        highest = max(highest, gains[m])
                        if fit and gains[m] + luck[m] > best:
                            self.fit, best = fit, gains[m] + luck[m]
                if self.fit is not before:
                    done[order[turn + 1 :] if greedy else slice(block + 1, None)] = False
                    break
            waiting &= ~done
            if not greedy:
                self._count(node, done[:pairs], now[:pairs], cases[is_pair], gains[is_pair])

    def _count(self, node: int, done: np.ndarray, now: Ints, cases: Ints, gains: Floats) -> None:
        moves, layout, pairs = self._moves[node], self.system.layout, len(now)
        block = np.append(np.arange(pairs), moves.block[: len(cases)])
        weights = np.exp(np.append(np.zeros(pairs), gains).clip(max=50))
        found = np.bincount(block * 8 + np.append(now, cases), weights, pairs * 8).reshape(pairs, 8)
        found /= found.sum(axis=1, keepdims=True)
        loadings = np.append(self.fit.structure.free, False)[layout.arrows[layout.nodes :]]
        if loadings[:, node].any():
            mates = np.isin(moves.partners, np.nonzero(loadings[loadings[:, node]])[1])
            found[mates, SHARED:7] += found[mates, :3]
            found[mates, :3] = 0
        self.tally[node, moves.partners[done]] += found[done]

    def _loops(self, node: int, cases: Ints, now: Ints, fixes: np.ndarray) -> Floats:
        """What the prior adds to each move for closing a loop, as far as that is easy to see."""
        moves, totals = self._moves[node], self.fit.totals
        partners = np.append(moves.partners, node).clip(max=len(totals) - 1)
        partners = partners[moves.block.clip(max=len(moves.partners))]
        leads = (totals[node, partners] != 0) * INTO + (totals[partners, node] != 0) * OUT_OF
        closes = (cases & ~now[moves.block] & leads > 0) & ~fixes & (leads < 3) | (
            cases & 3 == 3
        ) & (now[moves.block] & 3 < 3)
        return np.where(cases == 7, -np.inf, np.where(closes, self.system.layout.loop, 0))

    def _exchange(self, node: int) -> None:
        """For each free switch, a draw among all the fixed ones that could take its place."""
        moves, slots = self._moves[node], None
        while slots is None or len(slots):
            before, neighbours = self.fit, self._neighbours(node)
            is_free = neighbours.is_free[moves.switches[:-1, 0]]
            others = np.flatnonzero(~is_free & moves.exchangeable)
            if slots is None:
                slots = self._rng.permutation(np.flatnonzero(is_free & moves.exchangeable))
            if not len(slots) or not len(others):
                return
            both = np.stack(np.broadcast_arrays(slots[:, None], others), axis=2)
            places = moves.switches[both].reshape(len(slots), len(others), -1)
            gains = self.system.gains(neighbours, places.reshape(-1, places.shape[2]))
            luck = self._rng.gumbel(size=both.shape[:2]) - self._rng.gumbel(size=(len(slots), 1))
            hopes = gains.reshape(luck.shape) + luck
            rest = slots[:0]
            for slot in np.flatnonzero(hopes.max(axis=1) > -1).tolist():
                other = hopes[slot].argmax()
                self._try(
                    moves.flipped(before.structure, places[slot, other]), before, -luck[slot, other]
                )
                if self.fit is not before:
                    rest = slots[slot + 1 :]
                    break
            slots = rest

    def _try(self, structure: Structure, like: Fit, gain: float) -> None:
        fit = self._fitted(structure, like, self.fit.score + gain)
        if fit and fit.score > self.fit.score + gain:
            self.fit = fit

    def _fitted(self, structure: Structure, like: Fit, needed: float) -> Fit | None:
        key = structure.key()
        fit, asked = self._fits.get(key, (None, np.inf))
        if needed < asked and not (fit and fit.score > asked):
            if len(self._fits) > _REMEMBERED:
                self._fits.clear()
            fit, _ = self._fits[key] = self.system.fit(structure, like, needed), needed
        return fit

    def _neighbours(self, node: int) -> Neighbours:
        if (key := (self.fit.structure.key(), node)) not in self._tables:
            if len(self._tables) * len(self._moves) > 4 * _REMEMBERED:
                self._tables.clear()
            self._tables[key] = self.system.around(self.fit, self._moves[node].chosen)
        return self._tables[key]


def _hoped(gains: Floats) -> Floats:
    """A score test overstates what a long step loses."""
    return np.where(gains < 0, 0.6 * gains, gains) + 0.5
