"""Curves and products: what straight lines leave out.

They are fitted along an acyclic graph and taken out of the rows, so that two effects of one curve
are not linked by it. The system is then fitted to what is left, in which no shape can favour a
direction: a straight line with heavy tails looks curved when it is read backwards. Only a relation
that is more curve than line counts as evidence in itself, and then for a link of any kind.
"""

from graphlib import TopologicalSorter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from . import priors
from .batches import Batches, Flags, Floats, Ints
from .columns import Columns

Shape = tuple[int, ...]
"""One term for its curve, or two for their product."""

_FEWEST_ROWS, _ALL_PRODUCTS, _PARTNERS, _MOST_TRIED = 40, 12, 4, 60


class Links(NamedTuple):
    found: list[tuple[Shape, int]]  # each with the node that it acts on
    links: Floats  # [term, node]: nats for some link between the two
    arrows: Floats  # [term, node]: nats for an arrow, from the rows that force the term


class Shapes:
    """Chosen on the sample `rows` of the columns, of which a share `worth` are independent.

    `uncut` is for each term the chance that forcing it left its causes acting.
    """

    def __init__(
        self, columns: Columns, batches: Batches, rows: Ints, worth: float, uncut: Floats
    ) -> None:
        self._uncut = uncut
        self._columns, self._batches, self._rows, self._worth = columns, batches, rows, worth
        self._x = batches.centred(columns.terms[:, rows]) * columns.calm[rows]
        self._forced = batches.spread(batches.forced)[columns.variable]
        self._free = ~self._forced & ~columns.gaps[:, rows] & columns.calm[rows]
        self._varies, self._terms = abs(self._x).sum(axis=1) > 0, dict[Shape, Floats]()
        self._enough = (len(rows) - len(batches.sizes)) * worth > _FEWEST_ROWS
        self._enough &= not columns.knockouts  # Counting noise would pass for curves.
        self.links = Links([], *np.zeros((2, len(self._x), columns.nodes)))
        # A shape of settings has a known direction and no outliers, so a few rows can show it.
        self._first = 0 if self._enough and len(rows) > 5 * len(self._x) else columns.nodes
        if self._varies[self._first :].any() and len(rows) > 2 * len(self._x):
            self._find_links()

    def straightened(self, graph: Flags) -> Floats:
        """The terms with a straight line in place of each shape along `graph`: [term, node]."""
        columns, bent = self._columns, np.zeros_like(self._columns.terms)
        terms, batches = columns.terms, columns.batches
        causes = {v: (own & self._varies).nonzero()[0].tolist() for v, own in enumerate(graph.T)}
        for node in (
            TopologicalSorter(causes).static_order() if self._enough or self.links.found else ()
        ):
            if node >= columns.nodes:
                continue
            own, free = causes[node], self._free[node]
            shapes = [*combinations(own, 1), *combinations(own[:_ALL_PRODUCTS], 2)]
            shapes = shapes if self._enough else []
            shapes += [shape for shape, child in self.links.found if child == node]
            chosen = self._chosen(node, own, shapes)
            if not (chosen or bent[own].any()):
                continue
            curves, sampled = [], [self._x[own]]
            for shape in chosen:
                line = _slopes(self._sampled(shape)[:, free], self._x[[*shape]][:, free])
                curves.append(self._of(shape, slice(None)) - line @ terms[[*shape]])
                sampled.append(self._sampled(shape) - line @ self._x[[*shape]])
            slopes = _slopes(self._x[node, free], np.vstack(sampled)[:, free])
            bend = slopes @ np.vstack([bent[own], *curves])
            pull = slopes[: len(own)] @ (terms - bent)[own] + bend
            # A forced node bends only where it still follows its causes.
            within, x = batches.centred(pull), batches.centred(terms[node])
            follows = batches.sums(within * (x - within / 2)) > 0
            forced = batches.forced[columns.variable[node]]
            bent[node] = batches.centred(bend) * batches.spread(follows | ~forced)
            # A mean may lie where no curve was seen. A curve may bend its shift, but not make one.
            means = batches.means(np.array([bend, pull - bend, terms[node]]))
            foreseen, line, shift = means - means[:, [columns.reference]]
            shown = np.median([0 * line, foreseen, shift - line], axis=0)
            bent[node] += batches.spread(shown.clip(-abs(line), abs(line)) * ~forced)
            bent[node] *= ~columns.gaps[node]
        return terms - bent

    def curves(self) -> tuple[Floats, Ints, float]:
        """Sums of products of the terms and then their shapes, each one's mask of variables, and
        the rows' worth. They are of the rows that force nothing, if those are enough.
        """
        if self._columns.knockouts:
            return np.zeros((0, 0)), np.zeros(0, np.int64), 0.0
        singles = [*combinations(range(len(self._x)), 1)]
        shapes = [*singles, *combinations(np.flatnonzero(self._varies)[:_ALL_PRODUCTS].tolist(), 2)]
        parts, bits = [*self._x[:, None], *map(self._sampled, shapes)], 1 << self._columns.variable
        masks = [np.bitwise_or.reduce(bits[[*shape]]) for shape in singles + shapes]
        # In fewer rows, splines would chase outliers.
        calm, least = ~self._forced.any(axis=0), max(_FEWEST_ROWS, 3 * self._columns.nodes)
        terms = np.vstack(parts)[:, calm if calm.sum() > 4 * least else ...]
        worth = self._worth * terms.shape[1]
        return terms @ terms.T, np.repeat(masks, [*map(len, parts)]), worth * (worth > least)

    def _chosen(self, node: int, causes: list[int], shapes: list[Shape]) -> list[Shape]:
        """By forward selection."""
        rows, chosen = self._free[node], list[Shape]()
        x, y = self._x[causes][:, rows], self._x[node, rows]
        # A loop or a hidden cause tilts the line where a cause was left alone, which is no curve.
        x = np.vstack([x, x * self._forced[causes][:, rows]])
        offered = {shape: self._sampled(shape)[:, rows] for shape in shapes}
        while offered := {
            shape: own for shape, own in offered.items() if len(own) and shape not in chosen
        }:
            given = np.vstack([x, *(self._sampled(shape)[:, rows] for shape in chosen)])
            left = _without(np.vstack([y, *offered.values()]), given)
            counts = np.array([*map(len, offered.values())])
            gains = []
            for terms in np.split(left[1:] * left[0], counts.cumsum()[:-1]):
                # White's (1980) variance, so that uneven noise and single rows make no shape.
                gains.append(_slopes(np.ones(len(y)), terms) @ terms.sum(axis=1))
            gains = np.array(gains) * self._worth / 2 - self._price(counts, len(shapes))
            if gains.max() <= 0:
                break
            chosen.append([*offered][gains.argmax()])
        return chosen

    def _find_links(self) -> None:
        x, nodes, found = self._x, self._columns.nodes, self.links
        varying = np.flatnonzero(self._varies)
        precision = np.linalg.inv(x[varying] @ x[varying].T + np.eye(len(varying)))
        partial = abs(precision) / np.sqrt(np.diag(precision)) * (1 - np.eye(len(varying)))
        partners = np.sort(varying[np.argsort(-partial)[:, :_PARTNERS]])
        groups = [varying[:_ALL_PRODUCTS], *partners]
        pairs = {pair for group in groups for pair in combinations(group.tolist(), 2)}
        shapes = [
            s for s in [*combinations(varying.tolist(), 1), *sorted(pairs)] if len(self._sampled(s))
        ]
        shapes = [shape for shape in shapes if min(shape) >= self._first]
        if not shapes or not nodes:
            return
        # A rough look first, at each shape's best term, by itself.
        counts = np.array([len(self._sampled(shape)) for shape in shapes])
        ends = np.array([(shape[0], shape[-1]) for shape in shapes])
        unit = (x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)
        terms = np.vstack([*map(self._sampled, shapes)], dtype=np.float32)
        for own in unit[ends.repeat(counts, axis=0).T]:
            terms -= (terms * own).sum(axis=1, keepdims=True) * own
        shares = (terms @ unit[:nodes].T) ** 2 / ((terms**2).sum(axis=1, keepdims=True) + 1e-9)
        shares = np.maximum.reduceat(shares, counts.cumsum() - counts)
        shares -= ((unit @ unit[:nodes].T) ** 2)[ends].max(axis=1)
        gains = shares * x.shape[1] * self._worth / 2 - self._price(counts, shares.size)[:, None]
        echoes = list[Shape]()
        for place in np.argsort(-gains, axis=None)[: min((gains > 0).sum(), _MOST_TRIED)].tolist():
            shape, node = shapes[place // nodes], place % nodes
            members = {*shape, node}
            # The curves of what the node is closest to may explain it as well.
            given = [*echoes, *combinations(partners[varying == node].ravel().tolist(), 1)]
            given = [each for each in given if each != shape and node not in each]
            if any({*s, child} == members for s, child in found.found):
                continue
            if self._nats(shape, node, given, self._free[node], shares.size):
                found.found.append((shape, node))
                echoes += combinations(sorted(members), len(shape))
                for source in shape:
                    # The same shape of the variable that is most like it may do as well.
                    likeness = abs(unit @ unit[source]) * ~np.isin(range(len(x)), [*members])
                    rival = tuple(sorted({*shape, int(likeness.argmax())} - {source}))
                    known, free = [*given, *[rival] * int(likeness.any())], self._free[node]
                    nats = self._nats(shape, node, known, free, shares.size)
                    # So may the same three with the third as their effect, without this link.
                    for third in (members - {source, node}) & {*range(nodes)}:
                        pair = min(source, node), max(source, node)
                        turned = self._nats(pair, third, [], self._free[third], shares.size)
                        nats = min(nats, max(nats - turned, 0) + float(self._price(1, len(x) // 3)))
                    found.links[source, node] += nats
                    # Where forcing was soft, the shape may still be the other way round.
                    nats = self._nats(shape, node, known, self._forced[source] & free, 1)
                    soft = self._uncut[source]
                    found.arrows[source, node] -= np.log(soft + (1 - soft) * np.exp(-nats))

    def _nats(self, shape: Shape, node: int, given: list[Shape], rows: Flags, tried: int) -> float:
        """By how much the shape explains the node better than straight lines do, and directly."""
        if rows.sum() < _FEWEST_ROWS * (min(shape) < self._columns.nodes) + len(self._x) + 2:
            return 0.0
        x, terms = self._x[:, rows], self._sampled(shape)[:, rows]
        y, known = x[node], [self._sampled(each)[:, rows] for each in given]
        line = 1 - (_without(y, x[[*shape]]) ** 2).sum() / (y @ y + 1e-9)
        shares = []
        for others in x[[*shape]], np.vstack([np.delete(x, node, axis=0), *known]):
            left = _without(np.vstack([y, terms]), others)
            scores = left[1:] * left[0]
            robust = _slopes(np.ones(len(y)), scores) @ scores.sum(axis=1) / len(y)
            plain = _slopes(left[0], left[1:]) @ scores.sum(axis=1) / (left[0] @ left[0] + 1e-9)
            shares.append(min(plain, 3 * robust))
        share = min(shares[0] * (1 - line) - line, shares[1] - priors.MISFIT_SHARE * shares[0])
        return max(float(len(y) * self._worth * share / 2 - self._price(len(terms), tried)), 0.0)

    def _price(self, terms: Ints | int, tried: int) -> Floats:
        return terms * np.log1p(len(self._rows) * priors.EFFECT**2) / 2 + np.log(tried)

    def _sampled(self, shape: Shape) -> Floats:
        if shape not in self._terms:
            self._terms[shape] = self._batches.centred(self._of(shape, self._rows))
            self._terms[shape] *= self._columns.calm[self._rows]
        return self._terms[shape]

    def _of(self, shape: Shape, rows: Ints | slice) -> Floats:
        terms = self._columns.terms
        if len(shape) == 1:
            return self._columns.bends(shape[0], rows)
        return (terms[shape[0], rows] * terms[shape[1], rows])[None]


def _slopes(y: Floats, x: Floats) -> Floats:
    """Least squares, along the last axis."""
    squares = x @ x.T
    squares.flat[:: len(x) + 1] += 1e-8 * np.diag(squares) + 1e-9
    return np.linalg.solve(squares, x @ y.T).T


def _without(y: Floats, x: Floats) -> Floats:
    return y - _slopes(y, x) @ x
