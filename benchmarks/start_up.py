"""The first start, from an empty cache, and a later one. Each runs a step of four studies.

python benchmarks/start_up.py [--cpu]
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest import mock

from timing import duration, megabytes, peak_bytes, print_table, threads, timed


def start(clock: str) -> list[object]:
    importing, cl = timed(lambda: import_module("csilcsl_core"))
    tasks: list[str] = []

    def first_rounds(settings: object, network: str = "alarm", target: str = "VENTLUNG") -> None:
        with cl.on_progress(lambda task, _: tasks.append(task)):
            cl.Study(cl.load_network(network), target, settings).step()

    every = cl.Settings.paper(), cl.Settings(), cl.Settings.paper(prior="uniform")
    spent = [importing, *(timed(lambda s=s: first_rounds(s))[0] for s in every)]
    spent.append(timed(lambda: first_rounds(cl.Settings(), "ecoli70", "lacY"))[0])
    seconds = [getattr(part, clock) for part in spent]
    compiled = sum(task.startswith("Compiling") for task in tasks)
    return [*map(duration, [*seconds, sum(seconds)]), compiled, megabytes(peak_bytes())]


def started(clock: str) -> list[object]:
    # Not multiprocessing, whose children inherit the flag that forbids writing bytecode.
    script = f"import json, start_up; print(json.dumps(start_up.start({clock!r})))"
    command = [sys.executable, "-c", script]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))


def main(clock: str) -> None:
    header = ["start", "import", "paper's study", "then the default", "then the uniform prior"]
    header += ["then real values", "in all", "kernels compiled", "peak of the process"]
    with (
        tempfile.TemporaryDirectory() as empty,
        # Python's own bytecode starts empty too, and is kept, whatever the environment says.
        mock.patch.dict(
            os.environ, NUMBA_CACHE_DIR=empty, PYTHONPYCACHEPREFIX=empty, PYTHONDONTWRITEBYTECODE=""
        ),
        threads(1),
    ):
        print_table(header, ([name, *started(clock)] for name in ("first", "later")))


if __name__ == "__main__":
    main("cpu" if "--cpu" in sys.argv else "wall")
