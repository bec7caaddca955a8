"""The default method on real values: simulated laboratories, and data with a known graph.

    python benchmarks/real_values.py [--only PART...] [--keep FOLDER] [--peers PYTHON] [--plot FILE]

It prints the tables of docs/real-values.md. The parts on real data read ../shared/data. `--peers`
names a Python that has the packages gies and causaldag, as benchmarks/peers/install.sh makes one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from calibration import plot_calibration
from scipy import stats
from timing import duration, print_table, timed

import csilcsl_core as cl
from csilcsl_core.networks.faults import FAULTS, with_faults
from csilcsl_core.networks.generated import random_linear_network

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from findings import measured, sachs

SEED, TARGETS, ROUNDS, SURE = 2, 12, 6, 0.9  # a seed that played no part in choosing the defaults
TUNED_ON, OTHERS = ("ecoli70", "magic-niab"), ("magic-irri", "arth150")
LABORATORIES = {"clean": (), **{fault: (fault,) for fault in FAULTS}, "all four": FAULTS}
RANDOM = {"small random": 16}  # variables
Edges = set[tuple[str, str]]
Stated = dict[tuple[str, str], float]


def network_of(name: str, seed: int) -> cl.Network:
    return (
        random_linear_network(RANDOM[name], seed=seed) if name in RANDOM else cl.load_network(name)
    )


def linked_targets(true: Edges, seed: int, count: int = TARGETS) -> list[str]:
    linked = sorted({name for edge in true for name in edge})
    return np.random.default_rng(seed).choice(linked, count, replace=False).tolist()


def at_target(
    stated: Stated, true: Edges, target: str, mutual: Stated | None = None
) -> pd.DataFrame:
    """A row for each directed pair at the target that is true or has any probability."""
    pairs = sorted(edge for edge in {*stated, *true} if target in edge and edge[0] != edge[1])
    return pd.DataFrame(
        [
            (target, stated.get(e, 0.0), e in true, e[::-1] in true, (mutual or {}).get(e, 0.0))
            for e in pairs
        ],
        index=[" → ".join(pair) for pair in pairs],
        columns=["target", "stated", "true", "reversed", "mutual"],
    ).astype({"stated": float, "true": bool, "reversed": bool})


def graded(study: cl.Study, true: Edges) -> pd.DataFrame:
    posterior = study.rounds[-1].posterior
    return at_target(
        posterior.edges.stack().to_dict(), true, study.target, posterior.feedback.stack().to_dict()
    )


def error(pairs: pd.DataFrame) -> pd.Series:
    costs = np.select([pairs.true, pairs.reversed], [1 - pairs.stated, pairs.mutual], pairs.stated)
    return pairs.assign(cost=costs).groupby("target").cost.sum()


def summary(pairs: pd.DataFrame) -> str:
    errors, sure = error(pairs), pairs[pairs.stated > SURE]
    return f"{errors.mean():.2f} ± {errors.sem():.2f}, {(~sure.true).sum()} of {len(sure)}"


def counts(pairs: pd.DataFrame, ends: int = 1) -> list[str]:
    """Right above 0.5 and 0.9, then wrong above each."""
    kinds = [(own, p) for own in (pairs.true, ~pairs.true) for p in (0.5, SURE)]
    return [f"{(own & (pairs.stated > p)).sum() / ends:g}" for own, p in kinds]


def simulated(name: str, laboratory: str, seed: int) -> pd.DataFrame:
    network = network_of(name, seed)
    true, found = set(network.graph.edges), []
    for number, target in enumerate(linked_targets(true, seed)):
        # Each study has rows and a laboratory of its own.
        options = {"faults": LABORATORIES[laboratory], "seed": seed * TARGETS + number}
        study = cl.Study(network, target, cl.Settings(**options))
        for _ in range(ROUNDS):
            study.step()
        found.append(graded(study, true).assign(target=f"{name} {target}"))
    return pd.concat(found)


def of_data(
    data: cl.Dataset, true: Edges, targets: Iterable[str], **options: object
) -> pd.DataFrame:
    settings = cl.Settings(strategy="passive", **options)  # no advice is needed
    return pd.concat(graded(cl.Study(data, target, settings), true) for target in targets)


def of_graph(stated: Stated, true: Edges, targets: Iterable[str]) -> pd.DataFrame:
    return pd.concat(at_target(stated, true, target) for target in targets)


def t_tests(data: cl.Dataset) -> Stated:
    """Welch's test of each condition against the observed rows, with Bonferroni's correction."""
    values = data.values(range(len(data.variables)))
    rows = [values[:, data.condition_of_row == c] for c in range(len(data.conditions))]
    usual = np.hstack([own for own, c in zip(rows, data.conditions, strict=True) if not c.do])
    varies = [len(np.unique(column)) > 12 for column in usual]
    level = 0.05 / (len(rows) - 1) / len(values)
    return {
        (condition.forced[0], name): 1.0
        for own, condition in zip(rows, data.conditions, strict=True)
        for name, a, b, tested in zip(data.variables, own, usual, varies, strict=True)
        if condition.do and tested and stats.ttest_ind(a, b, equal_var=False).pvalue < level
    }


def by_peer(python: str, method: str, data: cl.Dataset) -> tuple[Stated, float]:
    """The peer's edges, of which an undirected one counts half each way, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        forced = [[*map(data.index, each.forced)] for each in data.conditions]
        values = data.values(range(len(data.variables))).T
        np.savez(f"{folder}/rows.npz", values=values, condition=data.condition_of_row)
        job = Path(__file__).parent / "peers" / "interventional_jobs.py"
        answer = json.loads(
            subprocess.check_output([python, job, method, folder, json.dumps(forced)])
        )
    edges = {(data.variables[a], data.variables[b]) for a, b in answer["edges"]}
    return {edge: 0.5 if edge[::-1] in edges else 1.0 for edge in edges}, answer["seconds"]


def same_rows(name: str, laboratory: str, method: str, python: str) -> tuple[pd.DataFrame, float]:
    """Six of the twelve targets are forced, once each."""
    network, rng = network_of(name, SEED), np.random.default_rng(SEED)
    true, bench = set(network.graph.edges), with_faults(network, LABORATORIES[laboratory], SEED)
    targets, data = linked_targets(true, SEED), bench.sample(1000, None, rng)
    for forced in targets[:ROUNDS]:
        data = data.join(bench.sample(200, {forced: None}, rng))
    if method == "ours":
        time, pairs = timed(lambda: of_data(data, true, targets))
        seconds = time.cpu / len(targets)
    elif method == "t-tests":
        time, stated = timed(lambda: t_tests(data))
        pairs, seconds = of_graph(stated, true, targets), time.cpu
    else:
        stated, seconds = by_peer(python, method, data)
        pairs = of_graph(stated, true, targets)
    return pairs.assign(target=name + pairs.target), seconds


def tunnel(target: str) -> pd.DataFrame:
    data, true = _once(measured.light_tunnel), set(map(tuple, measured.light_tunnel_edges()))
    return of_data(data, true, [target])


_read: dict[Callable[[], cl.Dataset], cl.Dataset] = {}


def _once(read: Callable[[], cl.Dataset]) -> cl.Dataset:
    return _read[read] if read in _read else _read.setdefault(read, read())


def knockouts(number: int) -> Iterator[list[str]]:
    frame, true = measured.knockouts(number), set(map(tuple, measured.dream4_edges(number)))
    targets, values = linked_targets(true, SEED), frame[frame.do != ""].set_index("do")
    others = np.array([values.drop(gene) for gene in values.index])
    z = ((values - others.mean(axis=1)) / others.std(axis=1, ddof=1)).abs().stack()
    ours = of_data(cl.Dataset.from_frame(frame, "do"), true, targets)
    yield [f"network {number}, ours", *counts(ours)]
    right, _, wrong, _ = counts(of_graph(dict.fromkeys(z.index[z > 3.5], 1.0), true, targets))
    yield [f"network {number}, z-score above 3.5", right, "", wrong, ""]


def times() -> Iterator[list[str]]:
    def wide(columns: int, rows: int, conditions: int) -> Callable[[], object]:
        values = np.random.default_rng(SEED).normal(size=(rows, columns))
        values[:, 1::2] += values[:, ::2]
        values[:, 2::4] += values[:, 1::4]
        frame = pd.DataFrame(values).add_prefix("x")
        forced = np.append("", frame.columns)[np.arange(rows) * conditions // rows]
        data = cl.Dataset.from_frame(frame.assign(do=forced), "do")
        return lambda: cl.Study(data, "x1")

    def of_tunnel() -> Callable[[], object]:
        data = _once(measured.light_tunnel)
        return lambda: cl.Study(data, "ir_3")

    jobs = {
        "the light tunnel, ir_3": of_tunnel,
        "2,000 columns, 10,000 rows": lambda: wide(2000, 10_000, 2),
        "40 columns, 100,000 rows": lambda: wide(40, 100_000, 5),
        "40 columns, 1,000,000 rows": lambda: wide(40, 1_000_000, 5),
        "400 columns, 40 conditions of 25 rows": lambda: wide(400, 1000, 40),
        "400 columns, 400 conditions of 25 rows": lambda: wide(400, 10_000, 400),
    }
    for name, job in jobs.items():
        work = job()
        middle = sorted(timed(work)[0] for _ in range(3))[1]
        yield [name, duration(middle.wall), duration(middle.cpu)]


def main() -> None:
    parts = "bar", "faults", "others", "peers", "tunnel", "dream4", "sachs", "times"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Store runs, and reuse them.")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--plot", type=Path, metavar="FILE.html")
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    kept = joblib.Memory(options.keep, verbose=0).cache
    head = "", "right above 0.5", "right and sure", "wrong above 0.5", "wrong and sure"

    def studies(names: Iterable[str], laboratory: str) -> pd.DataFrame:
        return pd.concat(kept(simulated)(name, laboratory, options.seed) for name in names)

    def laboratories(names: tuple[str, ...], chosen: Iterable[str]) -> None:
        rows = ([each, summary(studies(names, each))] for each in chosen)
        print_table([", ".join(names), "target error, sure and wrong"], rows)

    def peers(laboratory: str) -> Iterator[list[str]]:
        # GIES, in Python, takes many minutes on the larger networks.
        for names, others in (TUNED_ON, ["ut-igsp"]), (["small random"], ["ut-igsp", "gies"]):
            for method in "ours", "t-tests", *(others if options.peers else ()):
                runs = [kept(same_rows)(name, laboratory, method, options.peers) for name in names]
                pairs, seconds = zip(*runs, strict=True)
                title = f"{', '.join(names)}, {laboratory}"
                yield [title, method, summary(pd.concat(pairs)), duration(np.mean(seconds))]

    def on_tunnel() -> Iterator[list[str]]:
        data, true = _once(measured.light_tunnel), set(map(tuple, measured.light_tunnel_edges()))
        yield ["t-tests", *counts(of_graph(t_tests(data), true, data.variables), ends=2)]
        yield ["ours", *counts(pd.concat(map(kept(tunnel), data.variables)), ends=2)]

    def on_sachs() -> Iterator[list[str]]:
        true = set(map(tuple, pd.read_csv(sachs.ACCEPTED).to_numpy()))
        for name, seed in ("as measured", None), ("shuffled within files", SEED):
            data = sachs.raw(seed)
            yield [name, *counts(of_data(data, true, data.variables), ends=2)]

    ends = "clean", "all four"
    jobs: dict[str, Callable[[], object]] = {
        "bar": lambda: laboratories(TUNED_ON, ends),
        "faults": lambda: laboratories(TUNED_ON, FAULTS),
        "others": lambda: laboratories(OTHERS, ends),
        "peers": lambda: print_table(
            ["", "", "target error, sure and wrong", "time"], (r for e in ends for r in peers(e))
        ),
        "tunnel": lambda: print_table(head, on_tunnel()),
        "dream4": lambda: print_table(head, (row for k in (2, 3) for row in knockouts(k))),
        "sachs": lambda: print_table(head, on_sachs()),
        "times": lambda: print_table(["", "wall", "processor"], times()),
    }
    for part in options.only:
        print(f"\n## {part}")
        jobs[part]()
    if options.plot:
        series = {each: studies(TUNED_ON, each) for each in ends}
        plot_calibration(series, [0.05, 0.3, 0.7, SURE], options.plot)


if __name__ == "__main__":
    main()
