"""The joint model on systems and tables with a known truth, for docs/real-values.md.

    python benchmarks/joint_model.py [--only PART...] [--seed N] [--plot FILE.html]

It reads ../shared/trials and ../shared/data. `--plot` takes the calibration on the model's prior.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from calibration import plot_calibration
from real_values import SURE, Edges, counts, error, linked_targets, of_data
from timing import print_table

import csilcsl_core as cl
from csilcsl_core.networks.faults import FAULTS, with_faults

sys.path.insert(0, str(Path(__file__).parents[2] / "shared"))
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from trials import real, tables, worlds

from findings import measured
from model.prior import stated_and_true

SEED = 5000  # It played no part in choosing the defaults.
TRAITS = {"none": (), **{t: (t,) for t in ("blur", "hidden", "loops")}, "all four": worlds.TRAITS}
LIVER = "AKT", "erk12", "Ikb", "STAT3", "HSP27", "cJUN"
TEN = "red", "green", "blue", "pol_1", "diode_ir_1", "t_ir_1", "osr_c", "v_c"
TEN_FILES = "reference", *(f"{name}_strong" for name in TEN), "l_11_mid"
NEVER = 1e-300
# What takes each part out of the model: settings, or names in csilcsl_core.model.
WITHOUT: dict[str, dict[str, object]] = {
    "nothing": {},
    "feedback": {"feedback": False},
    "hidden causes": {"hidden_causes": False},
    "noisy readings": {"priors.NOISY_READING": NEVER},
    "mirrors": {"priors.MIRROR": NEVER},
    "scales": {"priors.OTHER_SCALE": 1e9},
    "curves and products": {"shapes._FEWEST_ROWS": 1e9},
    "soft forcing": {"priors.SOFT_FORCING": NEVER},
    "side effects": {"priors.SIDE_EFFECTS": NEVER, "priors.FAR": 1e76},
    "far forcing": {"priors.FAR": 1e9},
    "drift": {"forcing.drift_sizes": lambda means, _: np.zeros(means.value.shape[1])},
    "slow trends": {"autocorrelation.MANY_ROWS": 1e9},
    "misfit": {"priors.MISFIT_ROWS": 1e12, "priors.MISFIT_SHARE": 1e-4},
}


def dataset(*frames: pd.DataFrame) -> cl.Dataset:
    return cl.Dataset.from_frame(pd.concat(frames), "do")


def edges_of(frame: pd.DataFrame, target: str, **options: object) -> pd.DataFrame:
    settings = cl.Settings(strategy="passive", **options)
    return cl.Study(dataset(frame), target, settings).rounds[0].posterior.edges


def in_worlds(
    traits: tuple[str, ...], seeds: Iterable[int], advised: bool = True, **options: object
) -> worlds.EdgeTally:
    """Two targets in each. If not `advised`, the target and its nearest are forced at once."""
    tally = worlds.EdgeTally()
    for seed in seeds:
        world, rng = worlds.World(seed, traits), np.random.default_rng(seed)
        rows_of, names = world.laboratory(rng), world.names
        for target in world.targets(2, rng):
            if advised:
                study = cl.Study(dataset(rows_of(1000, None)), names[target])
                for _ in range(6):
                    study.add(dataset(rows_of(200, study.recommend().do)))
                edges = study.rounds[-1].posterior.edges
            else:
                near = 2 * world.A[:, target] + world.A[target] + 3 * (np.arange(world.n) == target)
                forced = (rows_of(200, names[v]) for v in np.argsort(-near, kind="stable")[:6])
                edges = edges_of(
                    pd.concat([rows_of(1000, None), *forced]), names[target], **options
                )
            tally.add(
                edges.reindex(index=names, columns=names).fillna(0).to_numpy(), world.A, target
            )
    return tally


def tables_right(seeds: Iterable[int], **options: object) -> dict[str, int]:
    def is_right(case: tables.Case) -> bool:
        return not tables.faults(case, edges_of(case.frame, case.target, **options))

    return {
        make.__name__: sum(is_right(make(np.random.default_rng(seed))) for seed in seeds)
        for make in tables.MODEL
    }


def moved_by_shuffling(seed: int) -> Iterator[list[str]]:
    rng = np.random.default_rng(seed)
    for name, target in ("ecoli70", "lacY"), ("magic-niab", "YLD"):
        data = cl.load_network(name).sample(400, seed=seed)
        frame = pd.DataFrame(data.values(range(len(data.variables))).T, columns=data.variables)
        frame = frame.mask(rng.random(frame.shape) < 0.15).assign(do="")
        first, *others = (edges_of(frame.sample(frac=1, random_state=k), target) for k in range(4))
        moved = max(first.sub(each, fill_value=0).abs().max(axis=None) for each in others)
        yield [name, f"{moved:.2f}"]


def on_rig(stated: bool, targets: Iterable[str], **options: object) -> pd.DataFrame:
    """Any edge from a setting to a sensor counts as right here."""
    frame, dials = real.hydraulic_rig(), real.RIG_SETTINGS
    true = {(dial, sensor) for dial in dials for sensor in frame if sensor not in dials}
    return of_data(dataset(frame if stated else frame.assign(do="")), true, targets, **options)


def on_liver(**options: object) -> pd.DataFrame:
    frame, _, paths = real.liver_cells()
    return of_data(dataset(frame), paths, LIVER, **options)


def on_tunnel(files: Iterable[str], target: str, **options: object) -> pd.DataFrame:
    true: Edges = set(map(tuple, measured.light_tunnel_edges()))
    return of_data(measured.light_tunnel(files), true, [target], **options)


def real_data(seed: int) -> Iterator[list[str]]:
    yield ["Ten files of the tunnel, ir_1", *counts(on_tunnel(TEN_FILES, "ir_1"))]
    rng, others = np.random.default_rng(seed), sorted({*measured.tunnel_files()} - {"reference"})
    sets = (["reference", *rng.choice(others, 9, replace=False)] for _ in range(20))
    yield ["20 random sets of ten, ir_1", *counts(pd.concat(on_tunnel(s, "ir_1") for s in sets))]
    yield ["Liver cells", *counts(on_liver())]
    for stated in False, True:
        pairs = on_rig(stated, real.RIG_SETTINGS)
        yield [f"Hydraulic rig, levels stated: {stated}", *counts(pairs)]
    for edge in "cooler → CE", "leak → FS1", "valve → PS2":
        yield [f"its edge {edge}", f"{pairs.stated[edge]:.2f}", "", "", ""]


def without_each_part(seed: int) -> Iterator[list[str]]:
    network, rng = cl.load_network("ecoli70"), np.random.default_rng(seed)
    true, bench = set(network.graph.edges), with_faults(network, FAULTS, seed)
    targets, faulty = linked_targets(true, seed, 8), bench.sample(1000, None, rng)
    for name in targets:
        faulty = faulty.join(bench.sample(200, {name: None}, rng))
    genes = set(map(tuple, measured.dream4_edges(3)))
    for part, changes in WITHOUT.items():
        options = {name: value for name, value in changes.items() if "." not in name}
        with ExitStack() as patches:
            for name in changes.keys() - options.keys():
                patches.enter_context(mock.patch(f"csilcsl_core.model.{name}", changes[name]))
            tally = in_worlds(worlds.TRAITS, range(seed, seed + 5), False, **options)
            right = sum(tables_right([seed, seed + 1], **options).values())
            pairs = [on_tunnel(TEN_FILES, "ir_1", **options), on_liver(**options)]
            screen = dataset(measured.knockouts(3))
            pairs.append(of_data(screen, genes, linked_targets(genes, seed, 8), **options))
            found, _, wrong, sure = counts(pd.concat(pairs))
            ecoli = error(of_data(faulty, true, targets, **options)).mean()
        yield [part, f"{tally.error:.2f}", f"{ecoli:.2f}", str(right), found, wrong, sure]


def main() -> None:
    parts = "worlds", "tables", "gaps", "real", "parts"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts, metavar="PART")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--plot", type=Path, metavar="FILE.html")
    options = parser.parse_args()
    seed, seeds = options.seed, range(options.seed, options.seed + 10)
    head = "", "right above 0.5", "right and sure", "wrong above 0.5", "wrong and sure"
    earned = "without", "worlds", "ECOLI70", "tables right", "right", "wrong", "wrong and sure"
    jobs: dict[str, Callable[[], None]] = {
        "worlds": lambda: print_table(
            ["traits", ""], ([name, in_worlds(own, seeds)] for name, own in TRAITS.items())
        ),
        "tables": lambda: print_table(["table", "right of 10"], tables_right(seeds).items()),
        "gaps": lambda: print_table(["network", "largest move"], moved_by_shuffling(seed)),
        "real": lambda: print_table(head, real_data(seed)),
        "parts": lambda: print_table(earned, without_each_part(seed)),
    }
    for part in options.only:
        print(f"\n## {part}")
        jobs[part]()
    if options.plot:
        series = {
            name: pd.concat(stated_and_true(seed + k, experiments=count) for k in range(150))
            for name, count in (("observed rows only", 0), ("with three experiments", 3))
        }
        plot_calibration(series, [0.05, 0.2, 0.4, 0.6, 0.8, SURE, 0.99], options.plot)


if __name__ == "__main__":
    main()
