"""Runs `csilcsl app` as a lecturer does, and looks at its kernels from outside."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from browser.served import HOST, free_port

# The server counts time in sweeps. It makes as many at once as the test writes into a file.
HURRIED = """
import pathlib, csilcsl_widgets.serving.visits as visits
clock, sweep = pathlib.Path({!r}), visits.Visits.sweep
async def hurried(self):
    seconds = clock.exists() and clock.read_text()
    for _ in range(int(seconds or 1)):
        await sweep(self)
    if seconds:
        clock.unlink()
visits.Visits.sweep = hurried
"""


@dataclass
class App:
    """`facts` is what --json printed. `url` is on loopback, whatever the host."""

    process: subprocess.Popen
    facts: dict
    url: str

    def kernels(self):
        """The running kernels, by their ids. A forked one is known only by its sockets."""
        found = {}
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if file := connection_file(child):
                    found[file.stem.removeprefix("kernel-")] = child
        return found

    def warm_process(self):
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if "warm_process" in " ".join(child.cmdline()))


def connection_file(kernel):
    if "ipykernel_launcher" in (words := kernel.cmdline()):
        return Path(words[words.index("-f") + 1])
    for socket in (Path(each.laddr) for each in kernel.net_connections("unix") if each.laddr):
        return next(socket.parent.glob(f"kernel-{socket.name.rpartition('-')[0]}*.json"), None)
    return None


@contextmanager
def app(*flags, path="/", prelude="", **options):
    """`prelude` is Python to run in the server first."""
    port = free_port()
    code = f"{prelude}\nfrom csilcsl_widgets.cli import main\nraise SystemExit(main())"
    flags = ["--port", str(port), "--no-browser", "--json", *flags]
    command = [sys.executable, "-c", code, "app", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield App(process, json.loads(process.stdout.readline()), f"http://{HOST}:{port}{path}")
        finally:
            process.terminate()
