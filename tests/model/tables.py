"""Small tables of real values with a known graph."""

import numpy as np
import pandas as pd

import csilcsl_core as cl

ASSAY = {("dose", "growth"), ("temp", "growth"), ("growth", "first"), ("growth", "second")}


def assay(rows, seed=0, grow=np.add, mark=lambda x: x, noise=0.5, draw=None):
    rng = np.random.default_rng(seed)
    dose, temp, other, *errors = (draw or np.random.Generator.standard_normal)(rng, (6, rows))
    growth = grow(dose, temp) + noise * errors[0]
    first, second = (mark(growth) + noise * error for error in errors[1:])
    return pd.DataFrame(
        {"growth": growth, "dose": dose, "temp": temp, "first": first, "second": second}
    ).assign(other=other)


def dataset(frame):
    return cl.Dataset.from_frame(frame, "do" if "do" in frame else None)


def learned(frame, target=None, **settings):
    data = dataset(frame)
    settings = cl.Settings(strategy="passive", **settings)
    return cl.Study(data, target or data.variables[0], settings).rounds[0]


def acyclic(frame):
    """Learned with hidden causes and feedback ruled out, so that colliders settle directions."""
    return learned(frame, hidden_causes=False, feedback=False)


def above(record, probability):
    edges = record.posterior.edges.stack()
    return set(edges.index[edges > probability])


def links(edges):
    return set(map(frozenset, edges))


def linked(record, probability=0.5):
    posterior = record.posterior
    either = (posterior.edges + posterior.edges.T + posterior.confounded).stack()
    return links(either.index[either > probability])
