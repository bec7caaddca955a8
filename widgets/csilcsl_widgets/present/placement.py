"""Where nodes go: seats on a ring for the local graph, and coordinates for the map."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import networkx as nx
import numpy as np

import csilcsl_core as cl
from csilcsl_core.findings import Pair


def ring_seats(
    posterior: cl.Posterior, taken: Mapping[str, float], outside: Sequence[Pair] = ()
) -> dict[str, float]:
    """A seat round the target for each other node and each cause `outside`, in turns from the top.

    Nodes in `taken` stay put. Only what was learned is read, so no seat gives the truth away.
    """
    _, *names = nodes = [*dict.fromkeys([*posterior.nodes, *(pair.cause for pair in outside)])]
    seats = {name: taken[name] for name in names if name in taken}
    if not seats:
        links = posterior.matrix + posterior.confounded_matrix / 2
        links = np.pad(links, (0, len(nodes) - len(links)))
        for pair in outside:
            links[nodes.index(pair.cause), nodes.index(pair.effect)] = pair.forward
        return dict(zip(names, _first_seats(links), strict=True))
    # The seats of those who left go first, so that the ring stays even.
    vacated = [seat for name, seat in taken.items() if name not in seats]
    newcomers = [name for name in names if name not in seats]
    return seat_newcomers(seats | dict(zip(newcomers, vacated, strict=False)), names)


def seat_newcomers(taken: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    """`taken`, and for each name that it lacks the middle of the widest gap."""
    seats = dict(taken)
    for name in names:
        if name not in seats:
            turns = np.sort(list(seats.values()) or [0.5])
            gaps = np.diff(turns, append=turns[0] + 1)
            seats[name] = float(turns[gaps.argmax()] + gaps.max() / 2) % 1
    return seats


def _first_seats(matrix: np.ndarray) -> list[float]:
    """Even seats, swapped until linked nodes sit close and causes sit above their effects."""
    count = len(matrix) - 1
    turns = (np.arange(count) + (0.5 if count > 2 else 0)) / max(count, 1)
    weights = matrix**2

    def cost() -> float:
        points = np.append(0, np.exp(2j * np.pi * turns))  # The real part is height.
        spans = points[:, None] - points[None, :]
        return float((weights * (np.abs(spans) ** 2 - 0.6 * spans.real)).sum())

    best, improved = cost(), True
    while improved:
        improved = False
        for i, j in combinations(range(count), 2):
            turns[[i, j]] = turns[[j, i]]
            if (swapped := cost()) < best - 1e-9:
                best, improved = swapped, True
            else:
                turns[[i, j]] = turns[[j, i]]
    return turns.tolist()


MOST_LAID_OUT = 1_000


def map_points(names: Sequence[str], arcs: Sequence[tuple[str, str]]) -> np.ndarray:
    """A point in the unit square for each name: by the arcs if there are any, else in a grid."""
    count = len(names)
    if not arcs or count > MOST_LAID_OUT:
        columns = int(np.ceil(np.sqrt(count / 2)))
        rows, places = np.divmod(np.arange(count), columns)
        return np.column_stack([(places + 0.5) / columns, (rows + 0.5) / (rows[-1] + 1)])
    graph = nx.Graph(arcs)
    graph.add_nodes_from(names)
    hops = nx.floyd_warshall_numpy(graph, nodelist=names)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() / 2 + 1
    points = _least_stress(hops)
    # Blending with ranks opens up crowded parts, and fills the frame.
    ranks = points.argsort(axis=0).argsort(axis=0) / (count - 1)
    spread = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return (spread + ranks) / 2


def _least_stress(distances: np.ndarray, sweeps: int = 60) -> np.ndarray:
    """Points whose distances match the given ones: classical scaling, then stress majorisation.

    networkx's Kamada–Kawai layout has the same aim, but takes seconds on hundreds of nodes.
    """
    squares = distances**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)  # Parts twins.
    weights = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
    for _ in range(sweeps):
        x, y = points.T
        apart = np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2) + 1e-9
        push = weights * distances / apart
        moved = (weights - push) @ points + push.sum(axis=1)[:, None] * points
        points = moved / weights.sum(axis=1)[:, None]
    return points
