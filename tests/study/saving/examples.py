"""The studies whose files, kept beside this one, every later version must open.

To write the files of the present format version: python tests/study/saving/examples.py
Once a version is released, its files never change. knowledge-1 and files-1 hold the rest of
version 1: hidden variables, prior knowledge, and tables read from files.
`measured` and `planned` made the files of the versions before 3.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import csilcsl_core as cl
from csilcsl_core.study.saving.migrations import VERSION

FOLDER = Path(__file__).parent


def simulated():
    study = cl.Study(cl.load_network("asia"), "either")
    study.step()
    study.step()
    return study


def batch(seed, do="", mood=("calm", "Calm", "tense")):
    rng = np.random.default_rng(seed)
    dose = rng.normal(10, 2, 90).round(2)
    return pd.DataFrame(
        {
            "id": range(90),
            "mg": dose,
            "pulse": (dose * 5 + rng.normal(0, 3, 90)).round(1),
            "mood": rng.choice([*mood, "NA"], 90),
            "do": do,
        }
    )


def measured(settings=None):
    data = cl.Dataset.from_frame(batch(0), "do", rename={"mg": "dose"}, observed="control")
    settings = settings or cl.Settings(forbidden="pulse -> mood", costs={"dose": 2})
    study = cl.Study(data, "pulse", settings)
    study.add(cl.Dataset.from_frame(batch(1, "mg", ("calm", "glad")), "do"))
    study.add(cl.Dataset.from_frame(batch(2, "mg=high"), "do"))
    return study


def planned():
    """What version 2 added: a continuous network, a faulty laboratory, hidden causes, a menu."""
    network = cl.Network.from_edges("dose -> a -> b -> c; a <- h -> c", continuous=True)
    menu = [
        cl.Experiment("drug", do={"a": "low"}, rows=40, cost=5),
        cl.Experiment("sweep", do={"b": None}),
    ]
    options = {"randomised": "dose", "hide": "h", "faults": "drift", "experiments": menu}
    study = cl.Study(
        network, "b", cl.Settings(observed_rows=100, batch_rows=30, hidden_causes=True, **options)
    )
    study.step(menu[0])
    return study


def looped():
    """What version 3 added: feedback, in the settings, the network and the posteriors."""
    network = cl.Network.from_edges("a -> b -> c -> b", continuous=True)
    study = cl.Study(network, "b", cl.Settings(observed_rows=100, batch_rows=50))
    study.step("b")
    study.step("c")
    return study


if __name__ == "__main__":
    for make in (simulated, looped):
        make().save(FOLDER / f"{make.__name__}-{VERSION}.csilcsl")
