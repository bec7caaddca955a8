"""Posteriors and studies made by hand, so that a test of what reads them needs no learner."""

from dataclasses import replace
from itertools import permutations

import numpy as np

import csilcsl_core as cl
from csilcsl_core.support import notation


def posterior_over(nodes, graphs):
    """From each graph, as typed arrows that may form loops, to its probability."""
    nodes = list(nodes)
    edges = {text: set(notation.checked("edges", "a graph", text)) for text in graphs}
    parents = [
        [place if (name, child) in edges[text] else -1 for place, name in enumerate(nodes)]
        for child in nodes
        for text in graphs
    ]
    mutual = np.zeros((len(nodes), len(nodes)))
    for (i, a), (j, b) in permutations(enumerate(nodes), 2):
        mutual[i, j] = sum(p for text, p in graphs.items() if {(a, b), (b, a)} <= edges[text])
    offsets = np.arange(len(nodes) + 1) * len(graphs)
    chances = [*graphs.values()] * len(nodes)
    return cl.Posterior.from_families(nodes, offsets, parents, chances, 0, (), None, mutual)


def believing(data, target, graphs, **settings):
    """A study of these rows whose round holds that posterior."""
    study = cl.Study(data, target, cl.Settings.paper(feedback=True, **settings))
    nodes = dict.fromkeys([target, *data.variables])
    record, extent = study._history[-1]
    study._history[-1] = replace(record, posterior=posterior_over(nodes, graphs)), extent
    return study
