"""What `hidden_causes=True` gains where common causes are hidden, and costs where none is.

    python benchmarks/hidden.py [--only PART...] [--seeds 1 2] [--fci PYTHON] [--keep FOLDER]

In each network up to four non-adjacent variables with two to four children are hidden, and their
children are the targets. A study has 1,000 observed rows, then 6 rounds of 200. FCI gets 2,200
observed rows; --fci names a Python that has causal-learn (see peers/install.sh).
It prints the tables of docs/hidden-causes.md.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.networks import confounded_pairs
from csilcsl_core.networks.generated import random_network

ROUNDS, ROWS, MOST_HIDDEN, SURE = 6, 2200, 4, 0.9
PARTS = {
    "discrete": ("alarm", "child", "insurance", "hailfinder", "win95pts", "random"),
    "continuous": ("ecoli70", "magic-niab", "magic-irri"),
}
OFF, ON, FCI = "hidden causes off", "hidden causes on", "FCI"
WHOLE_OFF, WHOLE_ON = "nothing hidden, off", "nothing hidden, on"


def with_hidden(name: str, seed: int) -> tuple[cl.Network, cl.Network, list[str]]:
    """The whole network, the same with common causes hidden, and their children."""
    whole = random_network(30, seed=seed) if name == "random" else cl.load_network(name)
    graph, hidden = whole.graph.to_undirected(), []
    for variable in np.random.default_rng(seed).permutation(whole.variables).tolist():
        apart = not any(graph.has_edge(variable, other) for other in hidden)
        if apart and 2 <= whole.graph.out_degree(variable) <= 4 and len(hidden) < MOST_HIDDEN:
            hidden.append(variable)
    targets = {child for variable in hidden for child in whole.graph.successors(variable)}
    return whole, whole.hide(hidden), sorted(targets)


def by_fci(network: cl.Network, seed: int, python: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Arrows and ↔, with a circle read as even odds between an arrowhead and a tail."""
    data, names = network.sample(ROWS, seed=seed), list(network.variables)
    rows = data.values(range(len(names))) if network.continuous else data.codes
    test = "fisherz" if network.continuous else "gsq"
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "rows.npy"), Path(folder, "marks.npy")
        np.save(files[0], rows.T)
        script = Path(__file__).parent / "peers" / "fci_jobs.py"
        subprocess.run([python, script, files[0], test, files[1]], check=True, capture_output=True)
        marks = np.load(files[1])
    head, tail = (np.select([marks == mark, marks == 2], [1, 0.5]) for mark in (1, -1))
    edges, shared = tail * head.T, head * head.T
    total = np.maximum(edges + edges.T + shared, 1e-9)  # two tails would need selection bias
    return pd.DataFrame(edges / total, names, names), pd.DataFrame(shared / total, names, names)


def run(arm: str, name: str, seed: int, fci: str | None = None) -> pd.DataFrame:
    """One row for each target and other variable."""
    whole, network, targets = with_hidden(name, seed)
    network = whole if arm in (WHOLE_OFF, WHOLE_ON) else network
    settings = cl.Settings(
        hidden_causes=arm in (ON, WHOLE_ON), stop_entropy=None, max_rounds=ROUNDS, seed=seed
    )
    truth, pairs, rows = network.visible_graph, confounded_pairs(network.graph), []
    found = by_fci(network, seed, fci) if fci else None
    for target in targets:
        if found is None:
            posterior = cl.Study(network, target, settings).run().posterior
        edges, shared = found or (posterior.edges, posterior.confounded)
        for other in (name for name in network.variables if name != target):
            known = other in edges.index
            rows.append(
                {
                    "arm": arm,
                    "study": (name, seed, target),
                    "other": other,
                    "out": edges.loc[target, other] if known else 0.0,
                    "into": edges.loc[other, target] if known else 0.0,
                    "shared": shared.loc[target, other] if known else 0.0,
                    "is_out": truth.has_edge(target, other),
                    "is_into": truth.has_edge(other, target),
                    "is_shared": frozenset((target, other)) in pairs,
                }
            )
    return pd.DataFrame(rows)


def summary(pairs: pd.DataFrame) -> dict[str, str]:
    out, into, linked = pairs.out, pairs.into, pairs.is_out | pairs.is_into
    errors = np.select([pairs.is_out, pairs.is_into], [1 - out, 1 - into], out + into)
    sure = (out > SURE) | (into > SURE)
    right = (out > SURE) & pairs.is_out | (into > SURE) & pairs.is_into
    only_shared, named = pairs.is_shared & ~linked, pairs.shared > 0.5
    drawn = np.maximum(out, into) > 0.5
    return {
        "target error": f"{errors.sum() / pairs.study.nunique():.2f}",
        "sure and wrong": f"{1 - right.sum() / max(sure.sum(), 1):.1%} of {sure.sum()}",
        "true edges sure": f"{right.sum() / linked.sum():.0%}",
        "confounded pairs drawn as arrows": f"{(drawn & only_shared).sum()} of {only_shared.sum()}",
        "named as confounded": f"{(named & pairs.is_shared).sum()} of {pairs.is_shared.sum()}",
        "wrongly so named": f"{(named & ~pairs.is_shared).sum()} of {named.sum()}",
    }


def table(results: pd.DataFrame) -> str:
    rows = {arm: summary(own) for arm, own in results.groupby("arm", sort=False)}
    heads = ["", *next(iter(rows.values()))]
    lines = [heads, ["---"] * len(heads), *([arm, *row.values()] for arm, row in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])  # tuned on 1000 and up
    parser.add_argument("--fci", metavar="PYTHON")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    kept = joblib.delayed(joblib.Memory(options.keep, verbose=0).cache(run))
    arms = [OFF, ON, *[FCI] * bool(options.fci), WHOLE_OFF, WHOLE_ON]
    for part in options.only:
        runs = (
            kept(arm, name, seed, options.fci if arm == FCI else None)
            for arm in arms
            for name in PARTS[part]
            for seed in options.seeds
        )
        results = pd.concat(joblib.Parallel(options.jobs)(runs), ignore_index=True)
        print(f"\n## {part}\n\n{table(results)}", flush=True)


if __name__ == "__main__":
    main()
