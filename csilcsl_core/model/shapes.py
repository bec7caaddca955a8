"""Curves and products: what straight lines leave out.

They are chosen by forward selection, and regressed out of every variable before the system is
fitted. So two effects of one curve are not linked by it. A shape is taken out both ways round, and
cannot give a direction: a straight line with heavy tails looks curved when it is read backwards.
A relation that is more curve than line is evidence of a link in its own right.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from . import priors
from .batches import Batches, Floats, Ints
from .columns import Columns

Shape = tuple[int, ...]
"""One term for its curve, or two for their product."""

_MOST_ROUNDS, _ALL_PRODUCTS, _PARTNERS = 6, 12, 4
_ROWS_FOR_A_TERM = 10


class Shapes(NamedTuple):
    chosen: list[Shape]
    links: Floats  # [term, node]: nats for some link between the two
    arrows: Floats  # [term, node]: nats for an arrow, from the rows that force the term


def terms_of(columns: Columns, shape: Shape, rows: Ints | slice) -> Floats:
    if len(shape) == 1:
        return columns.bends(shape[0], rows)
    return (columns.terms[shape[0], rows] * columns.terms[shape[1], rows])[None]


def without_sources(terms: Floats, sources: Floats) -> Floats:
    """What is left of a shape's terms beside straight lines, in orthonormal rows. Both centred."""
    squares = sources @ sources.T + 1e-9 * np.eye(len(sources))
    left = terms - terms @ sources.T @ np.linalg.solve(squares, sources)
    sizes, directions = np.linalg.eigh(left @ left.T)
    real = sizes > 1e-9 * (terms**2).sum() + 1e-18
    return (directions[:, real] / np.sqrt(sizes[real])).T @ left


def find_shapes(columns: Columns, worth: float) -> Shapes:
    """`worth` is the share of the rows that count as independent."""
    batches, rows = columns.sample()
    x, nodes = batches.centred(columns.terms[:, rows]), columns.nodes
    found = Shapes([], np.zeros((len(x), nodes)), np.zeros((len(x), nodes)))
    freedom = (len(rows) - len(batches.sizes)) * worth
    if freedom < _ROWS_FOR_A_TERM * 5 + 2 * len(x) or not nodes:
        return found
    # Within a batch that forces a variable to another range, its slopes are others too.
    raw, free = x.copy(), ~columns.gaps[:nodes, rows]

    def basis(shape: Shape) -> Floats:
        return without_sources(batches.centred(terms_of(columns, shape, rows)), raw[[*shape]])

    offered = {shape: own for shape in _candidates(columns, x) if len(own := basis(shape))}
    if not offered:
        return found
    shapes, counts = [*offered], np.array([*map(len, offered.values())])
    starts, terms = counts.cumsum() - counts, np.vstack([*offered.values()]).astype(np.float32)
    sources = np.zeros((len(shapes), len(x)), np.bool_)
    for row, shape in zip(sources, shapes, strict=True):
        row[[*shape]] = True
    price = counts[:, None] * np.log1p(freedom * priors.EFFECT**2) / 2 + np.log(sources.size)
    used = np.zeros((0, len(rows)))
    for _ in range(_MOST_ROUNDS):
        given_all, alone = (np.add.reduceat(z, starts) for z in _squared_scores(terms, x, free))
        gains = np.minimum(given_all, 3 * alone) * worth / 2 - price
        gains[sources[:, :nodes]] = -np.inf
        taken, new = set[int](), list[Shape]()
        for s in np.argsort(-gains.max(axis=1))[: (gains.max(axis=1) > 0).sum()].tolist():
            members = {*shapes[s], int(gains[s].argmax())}
            if not members & taken and shapes[s] not in found.chosen:
                children = np.flatnonzero(gains[s] > 0)
                _credit(found, shapes[s], children, offered[shapes[s]], x, columns, batches, worth)
                new += combinations(sorted(members), len(shapes[s]))
                taken |= members | {*children.tolist()}
        if not (new := [shape for shape in new if shape not in found.chosen]):
            break
        found.chosen.extend(new)
        used = without_sources(np.vstack([*map(basis, new)]), used)
        x, terms = x - x @ used.T @ used, terms - (terms @ used.T @ used).astype(np.float32)
        if 3 * len(found.chosen) * _ROWS_FOR_A_TERM > freedom:
            break
    return found


def _candidates(columns: Columns, x: Floats) -> list[Shape]:
    """Every curve, and the products among the first variables, or among one's best predictors."""
    varying = np.flatnonzero(x.any(axis=1))
    precision = np.linalg.inv(x[varying] @ x[varying].T + np.eye(len(varying)))
    partial = abs(precision) / np.sqrt(np.diag(precision)) * (1 - np.eye(len(varying)))
    groups = [varying[:_ALL_PRODUCTS], *np.sort(varying[np.argsort(-partial)[:, :_PARTNERS]])]
    pairs = {pair for group in groups for pair in combinations(group.tolist(), 2)}
    return [*((v,) for v in varying.tolist()), *sorted(pairs)]


def _squared_scores(terms: Floats, x: Floats, free: np.ndarray) -> tuple[Floats, Floats]:
    """Each term's squared score test on each node: given all other variables, and by itself.

    Their variances are White's (1980), so uneven noise and single rows make no shape.
    """
    precision, nodes = np.linalg.inv(x @ x.T + 1e-3 * np.eye(len(x))), len(free)
    single, left = x.astype(np.float32), (precision @ x)[:nodes].astype(np.float32)
    slopes = terms @ single.T @ precision.astype(np.float32)
    rest, own = terms - slopes @ single, single[:nodes]
    unique = 1 / np.diag(precision)[:nodes]
    # `rest` lacks a term's part in the node's own residual, which bounds the test where it is large.
    spread = rest**2 @ (left**2).T + (slopes[:, :nodes] * unique) ** 2 * (left**4).sum(axis=1)
    there = free.mean(axis=1)
    given_all = slopes[:, :nodes] ** 2 / (spread + 1e-30)
    return given_all * there, (terms @ own.T) ** 2 / (terms**2 @ (own**2).T + 1e-30) * there


def _credit(
    found: Shapes,
    shape: Shape,
    children: Ints,
    terms: Floats,
    x: Floats,
    columns: Columns,
    batches: Batches,
    worth: float,
) -> None:
    """The nats by which the shape explains each of `children` better than straight lines do."""

    def nats(rows: np.ndarray, child: int) -> float:
        sources, y = x[[*shape]][:, rows], x[child, rows]
        others = np.delete(x, child, axis=0)[:, rows]
        unexplained = without_sources(y[None], others)
        line = 1 - (without_sources(y[None], sources) @ y).sum() ** 2 / (y @ y + 1e-9)
        curve = ((without_sources(terms[:, rows], sources) @ y) ** 2).sum() / (y @ y + 1e-9)
        direct = ((without_sources(terms[:, rows], others) @ unexplained.T) ** 2).sum()
        share = min(curve - line, direct - priors.MISFIT_SHARE * curve)
        count = rows.sum() * worth
        return max(count * share / 2 - len(terms) * np.log1p(count) - len(others) / 2, 0.0)

    forced = batches.spread(batches.forced)[columns.variable]
    for child in children.tolist():
        if gain := nats(~forced[child], child):
            for source in shape:
                found.links[source, child] += gain
                if (tested := forced[source] & ~forced[child]).any():
                    found.arrows[source, child] += nats(tested, child)
