"""The time of a round, as a ratio to that of another checkout in the same run.

    python benchmarks/rounds.py FOLDER

Both have hidden causes on, run in turns, and force the same variables.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import duration, print_table, timed

import csilcsl_core as cl

TARGETS, ROUNDS, TURNS = 6, 4, 2
SETTINGS = {"hidden_causes": True}


def a_round(name: str) -> float:
    network, times = cl.load_network(name), []
    for target in np.random.default_rng(0).choice(network.variables, TARGETS + 1, replace=False):
        study = cl.Study(network, str(target), cl.Settings(**SETTINGS))
        forced = [str(target), *network.blanket(str(target)), *network.variables][:ROUNDS]
        times.append([timed(lambda s=study, v=v: s.step(v))[0].wall for v in forced])
    return float(np.mean(times[1:]))  # The first loads the kernels.


def wide(conditions: int, rows: int = 21_000, columns: int = 200) -> float:
    """A third of the rows are observed. Each other condition knocks down one column, or two."""
    rng, values = np.random.default_rng(0), np.zeros((rows, columns))
    forced = [{k % columns, (k + k // columns) % columns} for k in range(conditions)]
    of_row = np.where(np.arange(rows) % 3, rng.integers(conditions, size=rows), -1)
    for v in range(columns):
        causes = rng.choice(v, min(v, rng.poisson(1.3)), replace=False) if v else []
        value = values[:, causes] @ rng.uniform(0.3, 0.7, len(causes)) + rng.normal(size=rows)
        hit = np.isin(of_row, [k for k, own in enumerate(forced) if v in own])
        values[:, v] = np.where(hit, rng.normal(-2, 1, rows), value)
    texts = np.array([*(";".join(f"x{v}" for v in own) for own in forced), ""])
    data = cl.Dataset.from_frame(
        pd.DataFrame(values).add_prefix("x").assign(do=texts[of_row]), "do"
    )
    return timed(lambda: cl.Study(data, "x20"))[0].wall


def in_checkout(folder: str | Path, name: str) -> float:
    command = [sys.executable, __file__, "--round", name]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(folder)}))


def main(other: str) -> None:
    def ratio(name: str) -> list[str]:
        folders = Path(__file__).parents[1], other
        ours, theirs = np.min([[in_checkout(f, name) for f in folders] for _ in range(TURNS)], 0)
        return [name, duration(ours), duration(theirs), f"{ours / theirs:.2f}"]

    print_table(["a round on", "ours", "theirs", "ratio"], map(ratio, ("ecoli70", "alarm")))
    wide(2, 300, 30)
    rows = ([count, duration(wide(count))] for count in (70, 700))
    print_table(["conditions, of 21,000 rows by 200 columns", "first round"], rows)


if __name__ == "__main__":
    print(a_round(sys.argv[2])) if sys.argv[1] == "--round" else main(sys.argv[1])
