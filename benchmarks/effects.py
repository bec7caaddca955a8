"""Holds effect sizes, curves and trust against the bundled networks and against measured data.

Run it from the checkout: python benchmarks/effects.py [labels] [curves] [sachs] [tunnel]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import csilcsl_core as cl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from findings import measured, sachs
from findings.truth import true_effect

NETWORKS = ("asia", "sachs", "child", "insurance", "alarm", "hepar2")
TARGETS, REAL_TARGETS = 2, 10
TUNNEL_TARGETS = ("ir_1", "vis_3", "red", "angle_1", "current")
DESIGNS = {
    "default": cl.Settings(),
    "observed only": cl.Settings(max_rounds=0),
    "paper": cl.Settings.paper(),
}


def studies(settings: cl.Settings, targets: int):
    for name in NETWORKS:
        network = cl.load_network(name)
        for seed, target in enumerate(np.random.default_rng(0).permutation(network.variables)):
            if seed < targets:
                study = cl.Study(network, str(target), settings.replace(seed=seed))
                study.run()
                yield study


def graded_effects(study: cl.Study):
    """One record for each edge. Naive conditioning is P(effect | cause) in all rows."""
    frame, states = study.data.to_frame(), study.data.states
    for (cause, effect), table in cl.effects(study).groupby(["cause", "effect"]):
        truth = true_effect(study.network, cause, effect).ravel()
        counts = pd.crosstab(frame[cause], frame[effect], dropna=False) + 1 / len(states[effect])
        naive = counts.div(counts.sum(axis=1), axis=0).to_numpy().ravel()
        truth_as_shown = truth.round(4)
        yield {
            "error": np.abs(table.estimate - truth).mean(),
            "naive error": np.abs(naive - truth).mean(),
            "coverage": ((table.low <= truth_as_shown) & (truth_as_shown <= table.high)).mean(),
            "width": (table.high - table.low).mean(),
        }


def graded_trust(study: cl.Study, reference=None) -> pd.DataFrame:
    grades = cl.grade_edges(study, reference or study.network)[["cause", "effect", "grade"]]
    return cl.trust(study).merge(grades)


def on_sachs() -> None:
    for read in sachs.discrete, sachs.raw:
        verdicts = graded_trust(cl.Study(read(), "Erk"), sachs.ACCEPTED)
        print(f"\nSachs, {read.__name__}")
        print(pd.crosstab(verdicts.grade, verdicts.verdict).to_string(), flush=True)


def on_the_light_tunnel() -> None:
    data, edges, parts = measured.light_tunnel(), measured.light_tunnel_edges(), []
    cl.trust(cl.Study(data.take(slice(0, None, 100)), "ir_1"))  # Loads the kernels.
    for target in TUNNEL_TARGETS:
        start = time.process_time()
        study = cl.Study(data, target)
        learned = time.process_time()
        parts.append(graded_trust(study, list(edges)))
        checking = time.process_time() - learned
        print(f"Light tunnel, {target}: study {learned - start:.1f} s, trust {checking:.1f} s")
    verdicts = pd.concat(parts, ignore_index=True)
    print(pd.crosstab(verdicts.grade, verdicts.verdict).to_string(), flush=True)


def graded_curves(study: cl.Study, network: cl.Network):
    """The true curve is a line through 0, whose slope sums the products along all paths."""
    weights = pd.DataFrame({name: network.weights(name) for name in network.variables})
    weights = weights.reindex(index=network.variables).fillna(0)
    total = pd.DataFrame(np.linalg.inv(np.eye(len(weights)) - weights), *weights.axes)
    for (cause, effect), curve in cl.effect_curves(study).groupby(["cause", "effect"]):
        truth = total.loc[cause, effect] * curve.cause_value
        x, y = study.data.values([*map(study.data.index, (cause, effect))])
        naive = np.polyval(np.polyfit(x, y, 1), curve.cause_value)
        yield {
            "error": np.abs(curve.estimate - truth).mean(),
            "naive error": np.abs(naive - truth).mean(),
            "coverage": ((curve.low <= truth) & (truth <= curve.high)).mean(),
            "width": (curve.high - curve.low).mean(),
        }


def on_real_values() -> None:
    network = cl.load_network("ecoli70")
    targets = np.random.default_rng(0).permutation(network.variables)[:REAL_TARGETS].tolist()
    for faults in (), ("drift",):
        done = [
            cl.Study(network, target, cl.Settings(seed=seed, faults=faults, max_rounds=3))
            for seed, target in enumerate(targets)
        ]
        for study in done:
            study.run()
        edges = pd.DataFrame(record for study in done for record in graded_curves(study, network))
        print(f"\nECOLI70 with faults {faults}: means over {len(edges)} curves")
        print(edges.mean().round(3).to_string(), flush=True)


def on_labels() -> None:
    for design, settings in DESIGNS.items():
        done = list(studies(settings, TARGETS))
        edges = pd.DataFrame(record for study in done for record in graded_effects(study))
        print(f"\n{design}: {len(done)} studies, means over {len(edges)} edges at the target")
        print(edges.mean().round(3).to_string())
        verdicts = pd.concat(map(graded_trust, done), ignore_index=True)
        print(pd.crosstab(verdicts.grade, verdicts.verdict).to_string(), flush=True)


if __name__ == "__main__":
    parts = {"labels": on_labels, "curves": on_real_values}
    if measured.FOLDER.is_dir():
        parts |= {"sachs": on_sachs, "tunnel": on_the_light_tunnel}
    for name in sys.argv[1:] or parts:
        parts[name]()
