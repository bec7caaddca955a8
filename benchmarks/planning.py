"""Plans beside simpler ways to spend the same money, and forecasts beside what then happens.

    python benchmarks/planning.py [--only PART...] [--seeds N] [--first-seed N] [--targets N]
                                  [--light-tunnel FOLDER] [--keep FOLDER]

Each study starts from 1,000 observed rows, which its arms share. It prints the tables of
docs/planning.md. With --keep, finished runs are stored and not repeated.
"""

import argparse
import io
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.planning.choice import Chooser
from csilcsl_core.planning.plan import candidates
from csilcsl_core.planning.thresholds import PROBABLE, SURE
from csilcsl_core.study.learner import evidence_again

DISCRETE, CONTINUOUS = ("alarm", "insurance", "hailfinder", "win95pts"), ("ecoli70", "magic-niab")
ROWS, ROUND, BUDGET, PRICES = 200, 4, 12, (1, 2, 3, 5)
PLAN, BEST, IN_TURN = "the plan", "the four best, together", "one at a time"
DRAWN, BOUGHT_DOWN = "random, from the local set", "down the ranking by score over cost"
UNLIMITED = "all that touch the local set, at any price"
SENSORS = ("angle_1", "ir_1", "current", "vis_3")  # one of each kind in the light tunnel
Row = dict[str, object]


class Advice:
    """Information gain, but only when it is asked for: most rounds here are only graded."""

    wanted = True

    def __call__(self, evidence: cl.Evidence) -> object:
        return cl.STRATEGIES["information_gain"].function(evidence) if self.wanted else {}


def targets_of(network: cl.Network, seed: int, count: int) -> list[str]:
    return np.random.default_rng(seed).permutation(network.variables)[:count].tolist()


def chosen(study: cl.Study, budget: float) -> list[cl.Experiment]:
    """The experiments of `study.plan(budget)`, without the time that its forecast takes."""
    evidence = evidence_again(study.data, study.rounds[-1], study.settings)
    offered = candidates(evidence)
    return [offered[pick.number] for pick in Chooser(evidence, offered).best(budget)]


def error_after(study: cl.Study, experiments: Sequence[cl.Experiment]) -> float:
    """The target error after these, run side by side. The study is left as it was."""
    if not experiments:
        return study.rounds[-1].target_error
    error = study.step(sorted(experiments, key=repr)).target_error
    study.undo()
    return error


def one_round(name: str, seed: int, count: int) -> list[Row]:
    """Four experiments with no menu."""
    network, rng, rows = cl.load_network(name), np.random.default_rng(seed), []
    for target in targets_of(network, seed, count):
        advice = Advice()
        study = cl.Study(network, target, cl.Settings(strategy=advice, seed=seed))
        advice.wanted = False
        best = [*study.recommend().scores][:ROUND]
        drawn = rng.choice(study.rounds[0].posterior.nodes, ROUND, replace=False).tolist()
        arms = {PLAN: chosen(study, ROUND)} | {
            arm: [cl.Experiment(v, v, ROWS) for v in names]
            for arm, names in ((BEST, best), (DRAWN, drawn))
        }
        errors = {arm: error_after(study, experiments) for arm, experiments in arms.items()}
        for number in range(ROUND):
            advice.wanted = number < ROUND - 1
            errors[IN_TURN] = study.step().target_error
        rows.append({"network": name, "seed": seed, **errors})
    return rows


def shelf(network: cl.Network, seed: int, both_ways: bool = False) -> list[cl.Experiment]:
    """A one-way treatment for each variable, and half as many with two targets, at mixed prices.

    With `both_ways`, each variable also has a treatment that forces it to its other end.
    """
    rng, names = np.random.default_rng([seed, 1]), network.variables
    states = network.sample(ROWS).states
    groups = [[v] for v in names] + [rng.choice(names, 2, replace=False) for _ in names[::2]]
    offers = [
        ({str(v): states[v][rng.choice([0, -1])] for v in group}, rng.choice(PRICES))
        for group in groups
    ]
    if both_ways:
        for do, _ in offers[: len(names)]:
            other_end = {v: states[v][-1 if do[v] == states[v][0] else 0] for v in do}
            offers.append((other_end, rng.choice(PRICES)))
    return [
        cl.Experiment(f"treatment {number}", do, ROWS, int(price))
        for number, (do, price) in enumerate(offers, 1)
    ]


def bought(wishes: Sequence[cl.Experiment]) -> Iterator[cl.Experiment]:
    """Each of these in turn, if the money still reaches."""
    left = BUDGET
    for each in wishes:
        if each.cost <= left:
            left -= each.cost
            yield each


def with_a_menu(name: str, seed: int, count: int, both_ways: bool = False) -> list[Row]:
    network, rng, rows = cl.load_network(name), np.random.default_rng(seed), []
    menu = shelf(network, seed, both_ways)
    for target in targets_of(network, seed, count):
        advice = Advice()
        # The ranking of a study with no menu, which knows neither levels nor pairs.
        plain = cl.Study(network, target, cl.Settings(strategy=advice, seed=seed))
        advice.wanted = False
        scores, local = plain.recommend().scores, set(plain.rounds[0].posterior.nodes)
        ranked = sorted(menu, key=lambda e: -sum(scores.get(v, 0) for v in e.do) / e.cost)
        touching = [each for each in menu if local & each.do.keys()]
        evidence = evidence_again(
            plain.data, plain.rounds[0], plain.settings.replace(experiments=menu)
        )
        arms = {
            PLAN: [menu[pick.number] for pick in Chooser(evidence, menu).best(BUDGET)],
            BOUGHT_DOWN: [*bought(ranked)],
            DRAWN: [*bought([touching[k] for k in rng.permutation(len(touching))])],
            UNLIMITED: touching,
        }
        errors = {arm: error_after(plain, experiments) for arm, experiments in arms.items()}
        rows.append({"network": name, "seed": seed, **errors})
    return rows


def with_a_full_menu(name: str, seed: int, count: int) -> list[Row]:
    return with_a_menu(name, seed, count, both_ways=True)


def is_settled(record: cl.Round, name: str) -> bool:
    edges, target = record.posterior.edges, record.posterior.nodes[0]
    if name not in edges:
        return True
    cause, effect = edges.loc[name, target], edges.loc[target, name]
    return max(cause, effect, 1 - cause - effect) > SURE


def forecasts(name: str, seed: int, count: int) -> list[Row]:
    """What a plan from the menu promises, and what running it gives."""
    network, rows = cl.load_network(name), []
    menu = {each.name: each for each in shelf(network, seed)}
    settings = cl.Settings(strategy="passive", experiments=menu.values(), seed=seed)
    for target in targets_of(network, seed, count):
        study = cl.Study(network, target, settings)
        if not (plan := study.plan(BUDGET / 2)):
            continue
        before, after, said = study.rounds[0], study.step(plan), plan.forecast.iloc[len(plan)]
        study.undo()
        doubts = dict(zip(after.posterior.nodes, after.posterior.pair_entropies[0], strict=True))
        rows.append(
            {
                "network": name,
                "before": before.target_entropy,
                "forecast": said.doubt,
                "after": after.target_entropy,
                "after, same pairs": sum(doubts.get(v, 0) for v in before.posterior.nodes),
                "at most high": after.target_entropy <= said.high + 0.01,
            }
        )
        for edge in plan.edges.itertuples():
            row = {"network": name, "chance": edge.chance}
            row["settled"] = is_settled(after, edge.variable)
            if not pd.isna(edge.rows_needed):
                repeats, size = -(-edge.rows_needed // ROWS), min(edge.rows_needed, ROWS)
                enough = cl.Experiment("enough", menu[edge.experiment].do, size)
                row["rows sufficed"] = is_settled(study.step([enough] * repeats), edge.variable)
                study.undo()
            rows.append(row)
    return rows


def markdown(table: pd.DataFrame) -> str:
    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1)]
    lines += [[label, *(f"{x:.3g}" for x in row)] for label, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def ratio(above: pd.Series, below: pd.Series) -> str:
    """A ratio of means over the same studies, with its standard error by the delta method."""
    value = above.mean() / below.mean()
    return f"{value:.2f} ± {(above - value * below).sem() / abs(below.mean()):.2f}"


def errors_table(results: pd.DataFrame) -> str:
    errors = results.drop(columns="seed").groupby("network", sort=False).mean().T
    return markdown(errors.assign(all=errors.mean(axis=1)).round(2))


def report_round(results: pd.DataFrame) -> Iterator[str]:
    yield errors_table(results)
    gain, gap = results[BEST] - results[PLAN], results[BEST] - results[IN_TURN]
    yield f"The four best less the plan: {gain.mean():.3f} ± {gain.sem():.3f}"
    yield f"The gap to one at a time: {gap.mean():.3f} ± {gap.sem():.3f}"
    yield f"The share of it that the plan closes: {ratio(gain, gap)}"


def report_menu(results: pd.DataFrame) -> Iterator[str]:
    yield errors_table(results)
    for arm in PLAN, BOUGHT_DOWN, UNLIMITED:
        yield f"{arm}, over random: {ratio(results[arm], results[DRAWN])}"


def report_forecasts(results: pd.DataFrame) -> Iterator[str]:
    kind = results.network.map(lambda name: "discrete" if name in DISCRETE else "continuous")
    doubts = results[["before", "forecast", "after", "after, same pairs", "at most high"]]
    by_kind = doubts.astype(float).groupby(kind)
    yield markdown(by_kind.mean().assign(plans=by_kind.count().before))
    edges = results.dropna(subset="chance")
    promised = np.where(edges.chance >= PROBABLE, "should settle", "may stay open")
    groups = edges[["chance", "settled"]].astype(float).groupby([kind[edges.index], promised])
    yield markdown(groups.mean().assign(edges=groups.size()))
    sufficed = results["rows sufficed"].dropna().astype(float)
    yield markdown(sufficed.groupby(kind).agg(["mean", "size"]).add_prefix("rows sufficed, "))


def light_tunnel(folder: Path, seed: int, sensors: Sequence[str]) -> Iterator[str]:
    """Edges found at the sensors against files used, from the reference file on."""
    truth = {*pd.read_csv(folder / "edges.csv").itertuples(index=False, name=None)}
    names = sorted({name for edge in truth for name in edge})
    with zipfile.ZipFile(folder / "lt_interventions_standard_v1.zip") as archive:
        frames = {
            Path(member).stem.removeprefix("uniform_"): pd.read_csv(io.BytesIO(content))[names]
            for member in archive.namelist()
            if member.endswith(".csv") and (content := archive.read(member))
        }
    observed = cl.Dataset.from_frame(frames.pop("reference"))
    menu = [cl.Experiment(k, k.rpartition("_")[0], len(frame)) for k, frame in frames.items()]

    def batch(files: Sequence[cl.Experiment]) -> cl.Dataset:
        parts = (cl.Dataset.from_frame(frames[e.name], conditions=[*e.do]) for e in files)
        return reduce(cl.Dataset.join, parts, observed).take(slice(len(observed), None))

    rng, rows, step, last = np.random.default_rng(seed), [], 10, 30
    for target, arm in ((target, arm) for target in sensors for arm in (PLAN, "random order")):
        study = cl.Study(observed, target, cl.Settings(strategy="passive", seed=seed))
        left = [menu[k] for k in rng.permutation(len(menu))]
        for used in range(0, last + 1, step):
            edges = study.rounds[-1].posterior.edges.stack()
            found = {edge for edge in edges.index[edges > 0.5] if target in edge}
            rows.append((arm, used, len(found & truth), len(found - truth)))
            if used == last:
                break
            files = left[:step]
            if arm == PLAN:
                offer = study.settings.replace(experiments=left)
                evidence = evidence_again(study.data, study.rounds[-1], offer)
                # A file can be used once, so a repeat takes the next one in line.
                picked = [left[pick.number] for pick in Chooser(evidence, left).best(step)]
                files = [*dict.fromkeys([*picked, *left])][:step]
            left = [each for each in left if each not in files]
            study.add(batch(files))
    table = pd.DataFrame(rows, columns=["arm", "files", "right", "wrong"])
    yield f"{sum(effect in sensors for _, effect in truth)} true edges at {len(sensors)} sensors"
    yield markdown(table.groupby(["arm", "files"]).sum().unstack().stack(0))


def speed(seed: int) -> Iterator[str]:
    """A whole plan of 8 from a menu of 100, with its forecast, in processor time."""
    for name in DISCRETE[0], CONTINUOUS[0]:  # loads the kernels
        network = cl.load_network(name)
        cl.Study(network, network.variables[0]).plan(1)
    for name in (*DISCRETE, *CONTINUOUS):
        network = cl.load_network(name)
        offers = [each for k in range(3) for each in shelf(network, seed + k)][:100]
        menu = [cl.Experiment(str(k), each.do, ROWS) for k, each in enumerate(offers)]
        hub = max(network.variables, key=network.graph.degree)
        settings, times = cl.Settings(experiments=menu, strategy="passive", seed=seed), []
        for target in hub, *targets_of(network, seed, 1):
            start = time.process_time()
            study = cl.Study(network, target, settings)
            learned = time.process_time()
            study.plan(8)
            times.append((target, time.process_time() - learned, learned - start))
        yield f"{name}: " + ", ".join(f"{t} {a:.1f} s (round 0: {b:.2f} s)" for t, a, b in times)


PARTS: dict[str, tuple[Callable[..., list[Row]], Sequence[str], Callable[..., Iterator[str]]]] = {
    "round": (one_round, DISCRETE, report_round),
    "menu": (with_a_menu, DISCRETE, report_menu),
    "continuous-menu": (with_a_menu, CONTINUOUS, report_menu),
    "full-menu": (with_a_full_menu, DISCRETE, report_menu),
    "continuous-full-menu": (with_a_full_menu, CONTINUOUS, report_menu),
    "forecasts": (forecasts, (*DISCRETE, *CONTINUOUS), report_forecasts),
}


def main() -> None:
    parts = [*PARTS, "light-tunnel", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1, help="tuning used 1000 and up")
    parser.add_argument("--targets", type=int, default=20)
    parser.add_argument("--light-tunnel", type=Path, metavar="FOLDER", help="its zip and edges.csv")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for part in options.only:
        if part in PARTS:
            run, networks, report = PARTS[part]
            kept = joblib.Memory(options.keep, verbose=0).cache(run)
            runs = (kept(name, seed, options.targets) for seed in seeds for name in networks)
            lines = report(pd.DataFrame([row for rows in runs for row in rows]))
        elif part == "speed":
            lines = speed(seeds[0])
        elif options.light_tunnel:
            lines = light_tunnel(options.light_tunnel, seeds[0], SENSORS[: options.targets])
        else:
            continue
        print(f"\n## {part}", *lines, sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
