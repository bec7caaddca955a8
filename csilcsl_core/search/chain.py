"""A Markov chain over the structures of the joint system, with their parameters integrated out.

It visits one node at a time. One fit gives the score tests of every change at that node, and only
the changes that these leave a chance are fitted in full. Each Gibbs step adds the probabilities
that it drew from to a tally, which is far steadier than a count of the draws (Rao–Blackwell). So
the chain itself need not take faint moves, and keeps to Occam's window (Madigan and Raftery 1994).
"""

from itertools import islice

import numpy as np

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.model.laplace import backward
from csilcsl_core.model.likelihood import IMPOSSIBLE
from csilcsl_core.model.parameters import Layout
from csilcsl_core.model.score_tests import Tests, rate, tabulate, take
from csilcsl_core.model.system import Fit, System, refit

from .moves import (
    INTO,
    OUT_OF,
    SHARED,
    Moves,
    bypass_moves,
    factor_moves,
    softness_moves,
    swap_moves,
)
from .thresholds import WINDOW


class Chain:
    def __init__(
        self,
        layout: Layout,
        systems: list[System],
        moves: list[Moves],
        fit: Fit,
        rng: np.random.Generator,
    ) -> None:
        """`systems` differ in their drift. One is drawn, by how well `fit` does under it."""
        self._layout, self._moves, self._rng = layout, moves, rng
        own = [system.under(layout, fit.soft) for system in systems]
        tried = [(system.fitted(fit, fit) or fit.copy(), system) for system in own]
        self.fit, self._system = max(tried, key=lambda each: each[0].score + rng.gumbel())
        self.drift = self._system.drift
        self.tally = np.zeros((len(moves), len(layout.moments.variables), 8))
        """As [node, term at the other end, case]."""
        self.visited: list[Fit] = []
        self.rivals: list[Fit] = []
        """Fits that differ from a visited one in a pair of the target's."""
        self._tests: Tests | None = None
        self._fits: dict[bytes, tuple[Fit | None, float]] = {}
        # The fit that the workspace was left at, with its Cholesky factor.
        self._last: tuple[Fit | None, Floats] = None, np.empty((0, 0))

    def sweeps(self, nodes: Ints, focus: Ints, count: int, greedy: bool) -> float:
        """Visit `nodes` so many times, and give the score that the chain has come to.

        Long jumps are tried at the nodes in `focus`.
        A `greedy` sweep tries each node's best moves first, and counts nothing: it burns in.
        """
        for _ in range(count):
            self._sweep(nodes, focus.tolist(), greedy)
        self._fits.clear()  # A chain is kept for as long as its round, and these are large.
        return float(np.mean([fit.score for fit in self.visited[-1 - len(self.visited) // 4 :]]))

    def drawn(self, fit: Fit) -> Floats:
        """Values for a fit's parameters, from Laplace's approximation, with which loops settle."""
        fit, size = fit.copy(), int(fit.free.sum())
        factor, step = np.empty((size, size)), self._rng.standard_normal(size)
        if not refit(
            fit, fit.copy(), IMPOSSIBLE, self._system.under(self._layout, fit.soft), factor
        ):
            return fit.values
        backward(factor, step, size)
        for share in 0.5 ** np.arange(6):
            values = fit.values.copy()
            values[fit.free] += share * step
            slopes = np.append(values, 0)[self._layout.arrows[: self._layout.nodes]]
            if np.linalg.eigvals(slopes).real.max() < 1 - priors.MISFIT_SHARE:
                return values
        return fit.values

    def _sweep(self, nodes: Ints, focus: list[int], greedy: bool) -> None:
        layout = self._layout
        for node in layout.softenable.tolist():
            system = self._system.under(layout, self.fit.soft ^ (np.arange(layout.nodes) == node))
            starts = softness_moves(layout, self.fit, node)
            any(self._try(start, system) for start in islice(starts, None if node in focus else 1))
        for node in self._rng.permutation(nodes).tolist():
            self._tests = None
            if greedy or node in focus:
                self._exchange(self._moves[node])
            self._flip(node, greedy)
            self.visited.append(self.fit)
        for jumps in bypass_moves, swap_moves, factor_moves:
            # A jump is kept as its change, so that it can follow others that were taken.
            before = self.fit
            for start in jumps(layout, before):
                changed = start.free != before.free
                near = not {*focus}.isdisjoint(layout.parameters.second[changed].tolist())
                if near and (self.fit.free == before.free)[changed].all():
                    values = np.where(start.values != before.values, start.values, self.fit.values)
                    free = self.fit.free ^ changed
                    self._try(self.fit._replace(free=free, values=values * free), self._system)

    def _exchange(self, moves: Moves) -> None:
        """For each free switch that matters, a draw among the fixed ones that could replace it."""
        is_free = self.fit.free[moves.chosen[moves.switches[:, 0]]]
        others, slots = ((own & moves.exchangeable).nonzero()[0] for own in (~is_free, is_free))
        both = np.full((len(slots), 1 + len(others), 2), -1)
        both[..., 0], both[:, 1:, 1] = slots[:, None], others
        places = moves.switches[both].reshape(-1, 2 * moves.switches.shape[1])
        gains = self._rated(moves, places).reshape(both.shape[:2])
        noise = self._rng.gumbel(size=gains.size).reshape(gains.shape)
        luck = np.minimum(noise[:, 1:] - noise[:, :1], WINDOW)
        # One that hardly matters, and one of the same block, are for the Gibbs step of that block.
        apart = (moves.owner[slots, None] != moves.owner[others]) & (gains[:, :1] < -WINDOW)
        hopes = np.where(apart, gains[:, 1:] + luck, IMPOSSIBLE)
        for slot in self._rng.permutation((hopes.max(axis=1, initial=0) > 0).nonzero()[0]).tolist():
            other = hopes[slot].argmax()
            needed = self.fit.score - luck[slot, other]
            fit = self._moved(places[slot * both.shape[1] + 1 + other], needed)
            if fit and fit.score > needed:
                self.fit, self._tests = fit, None
                return

    def _flip(self, node: int, greedy: bool) -> None:
        """A Gibbs step on each block. The best of the scores plus Gumbel noise is such a draw."""
        moves, rng = self._moves[node], self._rng
        luck = rng.gumbel(size=len(moves.block)) - rng.gumbel(size=len(moves.blocks))[moves.block]
        luck, waiting = np.minimum(luck, WINDOW), np.ones(len(moves.blocks), np.bool_)
        counted = (moves.block < len(moves.partners)) & (not greedy)
        while waiting.any():
            before, gains = self.fit, self._rated(moves, moves.places)
            is_free = before.free[moves.chosen[moves.places]] & (moves.places >= 0)
            # A score test is good for a small step from 0, and overstates what a long one loses.
            long = is_free.any(axis=1)
            hopes = np.where(long, np.maximum(gains, 0.6 * gains), gains)
            wanted = counted & (long | (gains > 0))
            least = np.where(wanted, -WINDOW, -luck)
            notable = ((hopes > least) & waiting[moves.block]).nonzero()[0]
            notable = notable[np.argsort(-gains[notable])]
            order = (
                [*dict.fromkeys(moves.block[notable].tolist())]
                if greedy
                else np.unique(moves.block[notable]).tolist()
            )
            done = waiting.copy()
            for turn, block in enumerate(order):
                winning = highest = 0.0
                for m in notable[moves.block[notable] == block].tolist():
                    needed = highest - WINDOW if wanted[m] else winning - luck[m]
                    if hopes[m] > needed:
                        fit = self._moved(moves.places[m], before.score + needed, before)
                        gains[m] = fit.score - before.score if fit else IMPOSSIBLE
                        highest = max(highest, gains[m])
                        if fit and wanted[m] and self._is_the_targets(node, block):
                            self.rivals.append(fit)
                        if fit and gains[m] + luck[m] > winning:
                            self.fit, winning = fit, gains[m] + luck[m]
                if self.fit is not before:
                    done[order[turn + 1 :] if greedy else slice(block + 1, None)] = False
                    self._tests = None
                    break
            waiting &= ~done
            if not greedy:
                self._count(node, before, done[: len(moves.partners)], gains[counted])

    def _is_the_targets(self, node: int, block: int) -> bool:
        return 0 in self._layout.moments.variables[[node, self._moves[node].partners[block]]]

    def _count(self, node: int, fit: Fit, done: Flags, gains: Floats) -> None:
        moves, layout, pairs, free = self._moves[node], self._layout, len(done), fit.free
        places, block = moves.switches[moves.blocks[:pairs, :3], 0], moves.block[: len(gains)]
        now = (free[moves.chosen[places]] & (places >= 0)) @ [INTO, OUT_OF, SHARED] | moves.fixed
        cases = 8 * block + (now[block] ^ moves.bits[: len(gains)] & 7)
        found = np.bincount(cases, np.exp(gains.clip(-100, 100)), 8 * pairs).reshape(pairs, 8) * 1.0
        found[np.arange(pairs), now] += 1
        loaded = free[layout.arrows[layout.nodes :]] & layout.has_factors
        if loaded[:, node].any():
            mates = np.isin(moves.partners, loaded[loaded[:, node]].nonzero()[1])
            found[mates, SHARED:7] += found[mates, :3]
            found[mates, :3] = 0
        self.tally[node, moves.partners] += found * (done / found.sum(axis=1))[:, None]

    def _rated(self, moves: Moves, places: Ints) -> Floats:
        if self._tests is None:
            last, factor = self._last
            self._tests = tabulate(self.fit, moves.chosen, self._system, factor, last is self.fit)
            self._last = self.fit, self._tests.factor
        return rate(places, self.fit, self._tests, self._system)

    def _moved(self, places: Ints, needed: float, like: Fit | None = None) -> Fit | None:
        assert self._tests
        like = like or self.fit
        free, chosen = like.free.copy(), self._tests.chosen
        free[chosen[places[places >= 0]]] ^= True
        fit, asked = self._fits.get(key := free.tobytes(), (None, np.inf))
        if fit is None and needed < asked - 1:
            fit, size = like.copy(), np.count_nonzero(free)
            take(places, like, self._tests, fit)
            factor = np.empty((size, size))
            fit = fit if refit(fit, like, needed, self._system, factor) else None
            self._fits[key], self._last = (fit, needed), (fit, factor)
        return fit

    def _try(self, start: Fit, system: System) -> bool:
        needed = self.fit.score - min(self._rng.logistic(), WINDOW)
        fit, self._last = system.fitted(start, self.fit, needed), (None, self._last[1])
        if fit and fit.score > needed:
            if system is not self._system:
                self._fits.clear()
            self.fit, self._system = fit, system
        return fit is self.fit
