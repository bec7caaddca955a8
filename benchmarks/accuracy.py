"""Target error of the default method beside the paper's, with every variable as the target.

    python benchmarks/accuracy.py [--only PART...] [--seeds 1 2] [--keep FOLDER] [--plot FILE.html]

Each study has 1,000 observed rows (unless its part says otherwise), then 6 rounds of 200. It
prints the tables of docs/accuracy.md. With --keep, finished runs are stored and not repeated.
"""

import argparse
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
import pandas as pd
from calibration import plot_calibration
from whole_graph import tabu_search

import csilcsl_core as cl
from csilcsl_core.networks.generated import random_network

SEEDS = (4,)  # the defaults were chosen on seeds from 1000 up
ROUNDS, MOST_TARGETS, SURE, LEAST_BASELINE = 6, 80, 0.9, 0.01
SIX = ("alarm", "child", "insurance", "hailfinder", "hepar2", "win95pts")
OTHERS = ("asia", "survey", "sachs", "andes", "pigs")
RANDOM = {
    "30 variables, strong": {"variables": 30, "concentration": 0.3},
    "30 variables, weak": {"variables": 30, "concentration": 3},
    "25 variables, dense": {"variables": 25, "arcs_per_variable": 2, "max_parents": 4},
    "70 binary variables": {"variables": 70, "states": (2, 2), "concentration": 1},
}
OURS = cl.Settings(stop_entropy=None, max_rounds=ROUNDS)
PLAIN = OURS.replace(hidden_causes=False, feedback=False)
PAPER, DEFAULT = "the paper's method", "the default"
WHOLE, AT_RANDOM = "whole graph by tabu search, random experiments", "random experiments"
STEPS = {
    "adaptive set, BDeu, nonsymmetric": PLAIN.replace(score="bdeu", strategy="nonsymmetric"),
    "default score, nonsymmetric": PLAIN.replace(strategy="nonsymmetric"),
    "information gain": PLAIN,
    AT_RANDOM: PLAIN.replace(strategy="passive"),
}
ARMS = {
    PAPER: cl.Settings.paper(observed_rows=1000, blanket_rows=None),
    DEFAULT: OURS,
    WHOLE: OURS,
    **STEPS,
}


def network_of(name: str, seed: int) -> cl.Network:
    return random_network(seed=seed, **RANDOM[name]) if name in RANDOM else cl.load_network(name)


def run(arm: str, name: str, seed: int, observed: int) -> pd.DataFrame:
    """One row for each directed pair at each target that is true or has any probability."""
    network = network_of(name, seed)
    settings = ARMS[arm].replace(seed=seed, observed_rows=observed)
    rng = np.random.default_rng(seed)
    lots = rng.choice(network.variables, ROUNDS, replace=len(network.variables) < ROUNDS).tolist()
    targets = list(network.variables)
    if len(targets) > MOST_TARGETS:
        targets = rng.choice(targets, MOST_TARGETS // 2, replace=False).tolist()

    def study_of(target: str) -> cl.Study:
        study = cl.Study(network, target, settings)
        for name in lots if arm in (WHOLE, AT_RANDOM) else ():
            study.step(do=name)
        study.run()
        return study

    whole = nx.to_pandas_adjacency(tabu_search(study_of(targets[0]).data)) if arm == WHOLE else None
    truth, rows = network.graph, []
    for target in targets:
        edges = study_of(target).rounds[-1].posterior.edges if whole is None else whole
        others = [name for name in network.variables if name != target]
        edges = edges.reindex(index=network.variables, columns=network.variables, fill_value=0.0)
        out, into = edges.loc[target, others].to_numpy(), edges.loc[others, target].to_numpy()
        is_out = np.array([truth.has_edge(target, other) for other in others])
        is_in = np.array([truth.has_edge(other, target) for other in others])
        error = np.select([is_out, is_in], [1 - out, 1 - into], out + into).sum()
        stated, true = np.append(out, into), np.append(is_out, is_in)
        rows.append((arm, name, seed, error, stated[stated > 0], true[stated > 0]))
    return pd.DataFrame(rows, columns=["arm", "network", "seed", "error", "stated", "true"])


def table(results: pd.DataFrame) -> str:
    errors = results.pivot_table("error", "arm", "network", sort=False)
    ratios = errors / errors.loc[PAPER]
    # A ratio says nothing where the paper's method makes next to no error.
    comparable = errors.loc[PAPER].min() >= LEAST_BASELINE
    lines = [
        ["", *errors, "mean ratio", f"wrong above {SURE}"],
        ["---"] * (len(errors.columns) + 3),
    ]
    for arm in results.arm.unique():
        edges = edges_of(results, arm)
        sure = edges.true[edges.stated > SURE]
        as_ratio = comparable and arm != PAPER
        values = (ratios if as_ratio else errors).loc[arm]
        lines.append(
            [
                f"{arm}, {'ratio' if as_ratio else 'error'}",
                *(f"{value:.2f}" for value in values),
                f"{ratios.loc[arm].mean():.2f}" if comparable else "",
                f"{1 - sure.mean():.1%} of {len(sure):,}",
            ]
        )
    by_seed = results.pivot_table("error", "arm", ["seed", "network"])
    each = (by_seed.loc[DEFAULT] / by_seed.loc[PAPER]).groupby("seed").mean()
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    seeds = f"\n\nThe default's mean ratio by seed: {each.round(2).to_dict()}"
    return text + seeds if comparable else text


def noise_table(seed: int = 1) -> str:
    """How many pairs of independent columns get linked."""
    rng, lines = (
        np.random.default_rng(seed),
        ["| | pairs | above 0.5 | above 0.9 |", "|---" * 4 + "|"],
    )
    tables = []
    for rows, states, columns in itertools.product((150, 600, 2500), (4, 8, 15, 40), (4, 6)):
        real = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("v")
        labels = pd.DataFrame(rng.integers(states, size=(rows, columns))).add_prefix("v")
        tables.append(cl.Dataset.from_frame(real, bins=states))
        tables.append(cl.Dataset.from_frame(labels.astype("category")))
    for score in ("auto", "mixture", "bdeu"):
        links = []
        for data in tables:
            settings = cl.Settings(score=score, strategy="passive")
            edges = cl.Study(data, "v0", settings).rounds[0].posterior.matrix
            links += [*(edges + edges.T)[np.triu_indices(len(edges), 1)]]
        shares = (f"{np.mean(np.array(links) > p):.1%}" for p in (0.5, SURE))
        lines.append(f"| {score} | {len(links)} | {' | '.join(shares)} |")
    return "\n".join(lines)


def gaps_table(seed: int = 1, shares: Sequence[float] = (0, 0.1, 0.3)) -> str:
    """From 3,000 observed rows with cells blanked at random, every variable as the target.

    With hidden causes no edge would be sure from such rows, so they are off.
    """
    lines = ["| | missing | sure and wrong | true edges sure |", "|---" * 4 + "|"]
    for name, share in itertools.product(("child", "insurance"), shares):
        network = cl.load_network(name)
        # Streams of their own: the same numbers would blank cells by their values.
        for_rows, for_gaps = np.random.default_rng(seed).spawn(2)
        whole = network.sample(3000, seed=for_rows)
        codes = np.where(for_gaps.random(whole.codes.shape) < share, -1, whole.codes)
        data, right = cl.Dataset.from_codes(whole.states, codes), []
        for target in network.variables:
            study = cl.Study(data, target, PLAIN.replace(strategy="passive", seed=seed))
            edges = study.rounds[0].posterior.edges.stack()
            right += [network.graph.has_edge(*e) for e in edges[edges > SURE].index if target in e]
        sure = sum(right) / (2 * network.graph.number_of_edges())
        lines.append(
            f"| {name} | {share:.0%} | {1 - np.mean(right):.1%} of {len(right)} | {sure:.0%} |"
        )
    return "\n".join(lines)


def edges_of(results: pd.DataFrame, arm: str) -> pd.DataFrame:
    own = results[results.arm == arm]
    return pd.DataFrame({key: np.concatenate([*own[key]]) for key in ("stated", "true")})


# Each part's arms, networks and observed rows.
PARTS: dict[str, tuple[Sequence[str], Sequence[str], int]] = {
    "six": ((PAPER, DEFAULT, WHOLE), SIX, 1000),
    "random": ((PAPER, DEFAULT, WHOLE), tuple(RANDOM), 1000),
    "others": ((PAPER, DEFAULT), OTHERS, 1000),
    "20-rows": ((PAPER, DEFAULT), SIX, 20),
    "parts": ((PAPER, *STEPS, DEFAULT), SIX, 1000),
}
UNTIDY = {"noise": noise_table, "gaps": gaps_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = [*PARTS, *UNTIDY]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--plot", type=Path, metavar="FILE.html")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    kept: Callable[..., pd.DataFrame] = joblib.Memory(options.keep, verbose=0).cache(run)
    for part in options.only:
        if part in UNTIDY:
            print(f"\n## {part}\n\n{UNTIDY[part](options.seeds[0])}", flush=True)
            continue
        (arms, networks, observed), seeds = PARTS[part], options.seeds
        runs = [(arm, name, seed, observed) for arm in arms for name in networks for seed in seeds]
        results = pd.concat(joblib.Parallel(options.jobs)(joblib.delayed(kept)(*r) for r in runs))
        print(f"\n## {part}\n\n{table(results)}", flush=True)
        if part == "six" and options.plot:
            series = {arm: edges_of(results, arm) for arm in (DEFAULT, PAPER)}
            plot_calibration(series, [0.02, 0.1, 0.3, 0.5, 0.7, SURE, 0.98], options.plot)


if __name__ == "__main__":
    main()
