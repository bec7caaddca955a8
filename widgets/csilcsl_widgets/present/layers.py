"""Places for a graph in rows, each cause above its effects, except where a loop leads back up."""

from collections.abc import Mapping

import networkx as nx
import numpy as np

ROW_HEIGHT, GAP, SWEEPS = 74, 26, 12


def layered_places(graph: nx.DiGraph, widths: Mapping[str, float]) -> dict[str, complex]:
    """x + iy for each node, with y downwards. Each node is drawn towards its neighbours."""
    graph = _without_loops(graph)
    depth = {name: i for i, row in enumerate(nx.topological_generations(graph)) for name in row}
    for name in reversed(list(depth)):
        # As low as its effects allow, or all roots would crowd the first row with long arcs.
        if graph.out_degree(name) >= max(graph.in_degree(name), 1):
            depth[name] = min(depth[child] for child in graph[name]) - 1
    rows = [[name for name in graph if depth[name] == i] for i in range(max(depth.values()) + 1)]
    xs: dict[str, float] = {}
    for sweep in range(SWEEPS):
        for row in rows[:: -1 if sweep % 2 else 1]:
            wanted = {}
            for name in row:
                placed = [xs[other] for other in nx.all_neighbors(graph, name) if other in xs]
                wanted[name] = float(np.mean(placed or [0.0]))
            xs |= _side_by_side(wanted, widths)
    return {name: complex(xs[name], ROW_HEIGHT * depth[name]) for name in graph}


def _without_loops(graph: nx.DiGraph) -> nx.DiGraph:
    """Less the arcs that close a loop, on a walk from the variables with the fewest causes."""
    walked = nx.DiGraph()
    walked.add_nodes_from(sorted(graph, key=graph.in_degree))
    walked.add_edges_from(graph.edges)
    # A depth-first walk finishes an effect before its cause, unless the arc leads back.
    finished = {name: i for i, name in enumerate(nx.dfs_postorder_nodes(walked))}
    return nx.subgraph_view(graph, filter_edge=lambda a, b: finished[a] > finished[b])


def _side_by_side(wanted: Mapping[str, float], widths: Mapping[str, float]) -> dict[str, float]:
    """Near the wanted places with no overlap: the mean of pushing right and pushing left."""
    names = sorted(wanted, key=wanted.__getitem__)
    room = np.array([widths[name] + GAP for name in names])
    packed = room.cumsum() - room / 2
    slack = np.array([wanted[name] for name in names]) - packed
    shifts = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return dict(zip(names, (packed + shifts).tolist(), strict=True))
