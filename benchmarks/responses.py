"""Holds `responses` against noise, drift and two data sets with a known graph.

Run it from the checkout: python benchmarks/responses.py [FIRST_SEED]
The light tunnel and DREAM4 are read from ../shared/data, and skipped if they are not there.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import csilcsl_core as cl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from findings import measured
from findings.batches import batches

CELLS = 2000
DESIGNS = {  # conditions, variables, rows in each
    "2 conditions of 200 rows": (2, 10, 200),
    "7 conditions of 200 rows": (7, 20, 200),
    "12 conditions of 3 rows": (12, 20, 3),
    "40 conditions of 1 row": (40, 40, 1),
}
READINGS = {
    "normal": lambda x: x,
    "skewed": np.exp,
    "labels": lambda x: np.array(["a", "b", "c"])[np.digitize(x, [-0.5, 1])],
}


def calibration(first_seed: int) -> None:
    print("Nothing moves. Share of p below 0.05 and 0.001, and of tables with any q below 0.05")
    for design, (conditions, variables, rows) in DESIGNS.items():
        seeds = range(first_seed, first_seed + max(CELLS // (conditions * variables), 10))
        for name, reading in READINGS.items():
            line = f"  {design:26}{name:8}"
            for drift in 0, 0.25, 1:
                tables = [
                    cl.responses(batches(seed, conditions, variables, rows, drift, reading))
                    for seed in seeds
                ]
                p = pd.concat(tables).query("forced != ''").p_value
                alarms = np.mean([(table.q_value < 0.05).any() for table in tables])
                line += f"| drift {drift}: {(p < 0.05).mean():.3f} {(p < 0.001).mean():.4f} "
                line += f"{alarms:.2f} "
            print(line, flush=True)


def average_precision(scores: pd.Series, true: set[tuple[str, str]]) -> float:
    hits = np.array([pair in true for pair in scores.sort_values(ascending=False).index])
    return float((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / len(true))


def at_other_variables(table: pd.DataFrame) -> pd.DataFrame:
    return table.query("forced != '' and forced != variable").set_index(["forced", "variable"])


def on_dream4() -> None:
    for number in 1, 2, 3:
        frame, true = measured.knockouts(number), measured.dream4_edges(number)
        values = frame[frame.do != ""].set_index("do")
        others = np.array([values.drop(gene) for gene in values.index])
        z = ((values - others.mean(axis=1)) / others.std(axis=1, ddof=1)).abs().stack()
        peer = average_precision(z[[cause != effect for cause, effect in z.index]], true)
        line = f"DREAM4 {number}: average precision of the z-score {peer:.3f}"
        for name, rows in ("knock-outs alone", frame[frame.do != ""]), ("with controls", frame):
            table = at_other_variables(cl.responses(cl.Dataset.from_frame(rows, "do")))
            ours = average_precision(-table.p_value, true)
            line += f"; {name} {ours:.3f} ({ours / peer:.2f} of it)"
        print(line, flush=True)


def on_the_light_tunnel() -> None:
    data, true = measured.light_tunnel(), measured.light_tunnel_edges()
    start = time.process_time()
    table = cl.responses(data)
    seconds = time.process_time() - start
    ours = set(at_other_variables(table).query("q_value < 0.05").index)

    start, peer = time.process_time(), set()
    values = data.values(range(len(data.variables)))
    parts = [values[:, data.condition_of_row == number] for number in range(len(data.conditions))]
    reference = next(part for part, c in zip(parts, data.conditions, strict=True) if not c.do)
    for part, condition in zip(parts, data.conditions, strict=True):
        p = stats.ttest_ind(part, reference, axis=1, equal_var=False).pvalue * len(table)
        moved = np.array(data.variables)[p < 0.05]
        peer |= {(cause, name) for cause in condition.forced for name in moved if name != cause}
    for name, found, took in ("ours", ours, seconds), ("Welch", peer, time.process_time() - start):
        counts = f"{len(found & true)} right of {len(true)}, {len(found - true)} wrong"
        print(f"Light tunnel, {name}: {counts}, in {took:.2f} s")


if __name__ == "__main__":
    if measured.FOLDER.is_dir():
        on_dream4()
        on_the_light_tunnel()
    calibration(int(sys.argv[1]) if sys.argv[1:] else 0)
