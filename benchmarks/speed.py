"""Prints the tables of docs/speed.md: five jobs beside their peers, then scale and start-up.

    benchmarks/peers/install.sh FOLDER
    python benchmarks/speed.py FOLDER

It stops with an error if an answer disagrees with the peer's.
"""

import argparse
import gzip
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from timing import Time, best, duration, print_table, threads, timed

import csilcsl_core as cl
from csilcsl_core.scores import BDeu
from csilcsl_core.support.kernels import thread_count

ROWS, SAMPLED_ROWS, MAX_PARENTS = 5_000, 100_000, 4
REPEATS = 7
# The prior, the variables, the aim, and how often the peer is run.
POSTERIORS = (
    ("order", 12, 20, 3),
    ("order", 16, 20, 2),
    ("order", 20, 5, 1),
    ("uniform", 16, 50, 1),
)
SCRIPTS = Path(__file__).parent / "peers"


class Race(NamedTuple):
    job: str
    aim: int
    peer: str
    theirs: Time
    ours: Time
    ours_on_all_cores: Time
    check: str


class Bench:
    """Alarm and its rows, for us and, as files in `folder`, for the peers."""

    def __init__(self, peers: Path, folder: Path) -> None:
        self.peers, self.folder = peers, folder
        self.network = cl.load_network("alarm")
        self.data = self.network.sample(ROWS)
        np.save(folder / "rows.npy", self.data.codes.T)
        self.data.to_frame().to_csv(folder / "rows.csv", index=False)
        packed = files("csilcsl_core.catalogue").joinpath("networks/alarm.bif.gz").read_bytes()
        (folder / "alarm.bif").write_bytes(gzip.decompress(packed))

    def races(self) -> Iterator[Race]:
        for setting in POSTERIORS:
            yield self.posterior(*setting)
        yield self.blankets()
        yield self.sampling()

    def posterior(self, prior: str, n: int, aim: int, repeats: int) -> Race:
        nodes = self.data.variables[:n]
        theirs = self._peer("sumu/bin/python", "sumu_jobs.py", prior, n, MAX_PARENTS, repeats)
        *ours, edges = self._ours(
            lambda data: (
                cl.edge_posterior(data, nodes, prior, max_parents=MAX_PARENTS, score="bdeu").edges
            )
        )
        answer = np.load(self.folder / "answer.npy").ravel()
        families = BDeu().families(self.data, range(n), MAX_PARENTS)
        if prior == "order":
            peer, check = "sumu, scores only", agree("scores", families.log_weights, answer, 1e-8)
        else:
            holds = families.masks >> np.arange(n)[:, None] & 1
            their_edges = (holds * np.exp(answer)).reshape(n, n, -1).sum(axis=2)
            peer, check = "sumu, scores and `aps`", agree("edges", edges, their_edges, 1e-8)
        return Race(f"{prior} prior, {n} variables", aim, peer, theirs, *ours, check)

    def blankets(self) -> Race:
        names = self.data.variables
        theirs = self._peer("bnlearn/bin/Rscript", "bnlearn_jobs.R", "blankets", ROWS, 3)
        *ours, found = self._ours(lambda data: [cl.markov_blanket(data, v).members for v in names])
        statistics = [
            cl.g2_test(self.data, *three).statistic
            for three in zip(names, names[1:], names[2:], strict=False)
        ]
        lines = (self.folder / "answer.txt").read_text().splitlines()
        check = (
            f"F1 {self._f1(found):.3f}, the peer's {self._f1(map(str.split, lines)):.3f}; "
            + agree("G²", statistics, np.loadtxt(self.folder / "g2.txt"), 1e-8)
        )
        return Race(f"all {len(names)} blankets", 3, "bnlearn `learn.mb`", theirs, *ours, check)

    def sampling(self) -> Race:
        theirs = self._peer("bnlearn/bin/Rscript", "bnlearn_jobs.R", "sample", SAMPLED_ROWS, 5)
        *ours, data = self._ours(lambda _: self.network.sample(SAMPLED_ROWS))
        shares = [
            [(frame[v] == state).mean() for v, states in data.states.items() for state in states]
            for frame in (data.to_frame(), pd.read_csv(self.folder / "answer.csv", dtype=str))
        ]
        # Over four standard errors of the difference, even for a share of one half.
        check = agree("shares of states", *shares, 3 / SAMPLED_ROWS**0.5)
        return Race(f"sampling {SAMPLED_ROWS:,} rows", 1, "bnlearn `rbn`", theirs, *ours, check)

    def _peer(self, program: str, script: str, *arguments: object) -> Time:
        command = [self.peers / program, SCRIPTS / script, self.folder, *map(str, arguments)]
        with threads(1):
            lines = subprocess.check_output(command, text=True).splitlines()
        return best(Time(*map(float, line.split())) for line in lines)

    def _ours(self, job: Callable[[cl.Dataset], Any]) -> tuple[Time, Time, Any]:
        """The time on one thread, the time on all, and the answer."""

        def afresh() -> tuple[Time, Any]:
            # What markov_blanket keeps belongs to one Dataset, so a copy starts with nothing.
            data = self.data.take(slice(None))
            return timed(lambda: job(data))

        _, answer = afresh()  # loads the kernels
        with threads(1):
            alone = best(afresh()[0] for _ in range(REPEATS))
        return alone, best(afresh()[0] for _ in range(REPEATS)), answer

    def _f1(self, blankets: Iterable[Iterable[str]]) -> float:
        truths = [set(self.network.blanket(v)) for v in self.data.variables]
        pairs = zip(map(set, blankets), truths, strict=True)
        return float(np.mean([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs]))


def agree(what: str, ours: Any, theirs: Any, tolerance: float) -> str:
    gap = np.abs(np.asarray(ours) - np.asarray(theirs)).max()
    if not gap <= tolerance:
        raise SystemExit(f"Our {what} and the peer's differ by {gap:.2g}.")
    return f"{what} within {gap:.1g}"


def row(race: Race, clock: str) -> list[str]:
    theirs, ours = getattr(race.theirs, clock), getattr(race.ours, clock)
    return [
        race.job,
        race.peer,
        duration(theirs),
        duration(ours),
        f"**{theirs / ours:.{theirs < 10 * ours:d}f}×**",
        f"{race.aim}×" + " (missed)" * (theirs < race.aim * ours),
        duration(race.ours_on_all_cores.wall),
        race.check,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="the folder given to peers/install.sh")
    parser.add_argument("--cpu", action="store_true", help="compare CPU times, on a busy machine")
    parser.add_argument("--peers-only", action="store_true", help="leave out scale and start-up")
    options = parser.parse_args()
    if not (options.peers / "sumu").is_dir():
        parser.error(f"no peers there: run benchmarks/peers/install.sh {options.peers}")
    clock = "cpu" if options.cpu else "wall"
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load "
        f"{os.getloadavg()[0]:.1f}, Python {platform.python_version()}, {clock} time."
    )
    header = ["job", "peer", "peer, 1 thread", "ours, 1 thread", "faster", "aim"]
    header += [f"ours, {thread_count()} threads, wall", "answers"]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.peers, Path(folder))
        print_table(header, (row(race, clock) for race in bench.races()))
    if not options.peers_only:
        for script in "scale.py", "start_up.py":
            command = [sys.executable, Path(__file__).with_name(script)]
            subprocess.run(command + ["--cpu"] * options.cpu, check=True)


if __name__ == "__main__":
    main()
