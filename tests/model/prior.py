"""Simulation-based calibration (Talts and others 2018), on systems drawn from the model's prior."""

import networkx as nx
import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.model import priors
from csilcsl_core.model.draws import Equations
from csilcsl_core.model.parameters import Rules


def drawn_system(n, rng):
    arrow, apart = Rules(None, None, True, True, n).arrow, ~np.eye(n, dtype=bool)

    def some(odds, size):
        return rng.random(size) < odds / (1 + odds)

    while True:
        slopes = some(arrow, (n, n)) * apart * rng.normal(0, 2 * priors.EFFECT, (n, n))
        shared = np.triu(some(arrow * priors.HIDDEN_CAUSE, (n, n)), 1)
        shared = shared * rng.normal(0, priors.EFFECT, (n, n))
        disturbances = np.eye(n) + shared + shared.T
        tangles = sum(
            len(part) > 1 for part in nx.strongly_connected_components(nx.DiGraph(slopes))
        )
        stable = abs(np.linalg.eigvals(slopes)).max() < 1
        if (
            stable
            and np.linalg.eigvalsh(disturbances)[0] > 0
            and rng.random() < priors.FEEDBACK**tangles
        ):
            break
    noisy = rng.random(n) < rng.beta(*priors.HABIT * np.array([s := priors.NOISY_READING, 1 - s]))
    mirrors = noisy & (rng.random(n) < rng.beta(priors.MIRROR, 1 - priors.MIRROR))
    return Equations(slopes, np.zeros((0, n)), disturbances, noisy * rng.uniform(size=n), mirrors)


def true_edges(system):
    edges = system.slopes != 0
    for node in np.flatnonzero(system.mirrors):
        edges |= np.outer(edges[:, node], edges[node])
        edges[node] = False
    return edges


def stated_and_true(seed, n=8, experiments=3):
    """A row for each directed pair of one system: 500 observed rows, and 200 for each forcing."""
    rng = np.random.default_rng(seed)
    system, names = drawn_system(n, rng), [f"v{k}" for k in range(n)]
    spreads = np.sqrt(np.diag(system.law(np.zeros(0, int), np.zeros(0), np.zeros(0))[1]))
    drift = (rng.random() > priors.NO_DRIFT) * priors.DRIFT * rng.lognormal(0, priors.DRIFT_RANGE)
    parts = [pd.DataFrame(system.draw(500, rng), columns=names).assign(do="")]
    for node in rng.choice(n, experiments, replace=False).tolist():
        forced = {node: (priors.SHIFT * spreads[node], spreads[node])}
        rows = system.draw(200, rng, forced, soft=rng.random() < priors.SOFT_FORCING)
        rows += rng.normal(0, drift, n) * spreads
        parts.append(pd.DataFrame(rows, columns=names).assign(do=names[node]))
    data = cl.Dataset.from_frame(pd.concat(parts), "do")
    edges = cl.Study(data, "v0", cl.Settings(strategy="passive")).rounds[0].posterior.edges
    apart = ~np.eye(n, dtype=bool)
    stated = edges.loc[names, names].to_numpy()
    return pd.DataFrame({"stated": stated[apart], "true": true_edges(system)[apart]})
