"""A made-up assay, to try the tab with.

A ligand and stress raise a kinase, which raises a marker. There is a trap: the dye depends only on
the day's staining, which was weak on the day without ligand.
"""

import numpy as np
import pandas as pd

from csilcsl_widgets.model.uploads import Upload

VARIABLES = ("ligand", "stress", "kinase", "marker", "dye")
TARGET = "kinase"
ROWS = 400

_LEVELS = {"low": -1.5, "high": 1.5}


def first_files() -> tuple[list[Upload], list[str]]:
    """Three days' files, and what each forced."""
    files = [
        _assay("monday.csv", seed=1, staining=0.0),
        _assay("tuesday.csv", seed=2, staining=0.2),
        _assay("starved.csv", seed=3, staining=-1.2, ligand=_LEVELS["low"]),
    ]
    return files, ["", "", "ligand=low"]


def next_files(do: str | None, number: int) -> tuple[list[Upload], list[str]]:
    """The experiment of round `number`: `do` forced low and forced high, or more observed rows."""
    if do is None:
        return [_assay(f"week{number}.csv", seed=10 * number, staining=0.0)], ["observed"]
    files = [
        _assay(f"week{number}_{name}.csv", seed=10 * number + i, staining=0.0, **{do: level})
        for i, (name, level) in enumerate(_LEVELS.items())
    ]
    return files, [f"{do}={name}" for name in _LEVELS]


def _assay(name: str, seed: int, staining: float, **forced: float) -> Upload:
    rng = np.random.default_rng(seed)

    def reading(variable: str, causes: float | np.ndarray) -> np.ndarray:
        return forced.get(variable, causes) + rng.normal(0, 0.6, ROWS)

    ligand, stress = reading("ligand", 0), reading("stress", 0)
    kinase = reading("kinase", ligand + stress)
    logs = [ligand, stress, kinase, reading("marker", 0.7 * kinase), reading("dye", staining)]
    frame = pd.DataFrame(100 * np.exp(logs).T, columns=list(VARIABLES))
    return Upload(name, frame.round(1).to_csv(index=False).encode())
