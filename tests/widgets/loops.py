"""Studies whose beliefs are written by hand, so that what is shown of a loop needs no learner."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

import csilcsl_core as cl

ARROWS = "a -> x -> y -> x; x -> b -> c -> x"
NODES = ("x", "y", "a", "b", "c")
TRUE = {"ax": 0.99, "xy": 0.98, "yx": 0.95, "xb": 0.97, "bc": 0.96, "cx": 0.94}


def believing(edges):
    """Each edge, named by its two letters, has its probability whatever the others do."""
    matrix = np.array([[edges.get(cause + effect, 0.0) for effect in NODES] for cause in NODES])
    places, parents, probabilities = range(len(NODES)), [], []
    for column in matrix.T:
        for chosen in (each for size in places for each in combinations(places, size)):
            parents.append([*chosen, *[-1] * (len(NODES) - len(chosen))])
            probabilities.append(np.where(np.isin(places, chosen), column, 1 - column).prod())
    offsets = np.linspace(0, len(parents), len(NODES) + 1).astype(int)
    sharing = np.zeros((2, len(NODES), len(NODES)))
    return cl.Posterior.from_families(
        NODES, offsets, parents, probabilities, 600, sharing=sharing, mutual=matrix * matrix.T
    )


@cache
def network():
    return cl.Network.from_edges(ARROWS, continuous=True)


def study_believing(edges=TRUE):
    """A study of data, with each end of the loop forced."""
    world = network()
    data = world.sample(200).join(world.sample(200, do="x", seed=1))
    study = cl.Study(data.join(world.sample(200, do="y", seed=2)), "x")
    record, *rest = study._history[-1]
    study._history[-1] = (replace(record, posterior=believing(edges)), *rest)
    return study
