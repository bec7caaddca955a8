"""Made-up batches of independent readings, with whatever drift and effects a test wants."""

import io

import numpy as np
import pandas as pd

import csilcsl_core as cl


def as_files(frames, conditions=None):
    """One condition for each frame. `conditions` says what each forced."""
    files = [io.BytesIO(frame.to_csv(index=False).encode()) for frame in frames]
    for number, file in enumerate(files):
        file.name = f"day{number}.csv"
    return cl.read_data(files, conditions=conditions)


def batches(seed, conditions, variables, rows, drift=0.0, reading=lambda x: x, shifts=0.0):
    """One observed batch, then one that forces each of v0, v1, … with nothing downstream."""
    rng = np.random.default_rng(seed)
    means = rng.normal(0, drift, (conditions, variables)) + shifts
    values = np.repeat(means, rows, axis=0) + rng.normal(size=(conditions * rows, variables))
    frame = pd.DataFrame(reading(values), columns=[f"v{i}" for i in range(variables)])
    return cl.Dataset.from_frame(
        frame.assign(do=np.repeat(["", *frame.columns[: conditions - 1]], rows)), "do"
    )
