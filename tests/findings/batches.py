"""Made-up batches of independent readings, with whatever drift and effects a test wants."""

import io

import numpy as np
import pandas as pd

import csilcsl_core as cl

NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "rare ones": lambda rng, size: (rng.random(size) < 0.03) * 1,
    "heavy tails": lambda rng, size: rng.standard_t(2, size),
    "skewed": lambda rng, size: rng.lognormal(0, 1.5, size),
    "many zeros": lambda rng, size: (rng.random(size) < 0.3) * rng.lognormal(0, 1, size),
    "sparse counts": lambda rng, size: rng.negative_binomial(0.5, 0.4, size),
}


def as_files(frames, conditions=None):
    """One condition for each frame. `conditions` says what each forced."""
    files = [io.BytesIO(frame.to_csv(index=False).encode()) for frame in frames]
    for number, file in enumerate(files):
        file.name = f"day{number}.csv"
    return cl.read_data(files, conditions=conditions, same_units=True)


def batches(
    seed, conditions, variables, rows, drift=0.0, reading=lambda x: x, shifts=0.0, files=False
):
    """One observed batch, then one that forces each of v0, v1, … with nothing downstream."""
    rng = np.random.default_rng(seed)
    means = rng.normal(0, drift, (conditions, variables)) + shifts
    values = np.repeat(means, rows, axis=0) + rng.normal(size=(conditions * rows, variables))
    frame = pd.DataFrame(reading(values), columns=[f"v{i}" for i in range(variables)])
    forced = ["", *frame.columns[: conditions - 1]]
    if files:
        return as_files([part for _, part in frame.groupby(frame.index // rows)], forced)
    return cl.Dataset.from_frame(frame.assign(do=np.repeat(forced, rows)), "do")


def noise_table(seed, kind, rows, conditions=12, variables=20):
    """One file in which nothing moves."""
    values = NOISES[kind](np.random.default_rng(seed), (conditions * rows, variables))
    frame = pd.DataFrame(values).add_prefix("v")
    frame["do"] = np.repeat(["", *frame.columns[: conditions - 1]], rows)
    return cl.Dataset.from_frame(frame, "do")
