"""The process that warms up once, and then forks a Jupyter kernel for each visitor.

A forked kernel starts with everything imported and compiled, and shares that memory with the others
until it writes to it. This process never sees a visitor's data, so a kernel inherits none.

It talks to `forking.WarmProcess` in lines:

    writes   compiling      if it has to
    writes   ready          unless it cannot fork, in which case it ends
    reads    a kernel's arguments, as JSON
    writes   that kernel's process id, or "refused", and reads again
"""

import gc
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn, TextIO

import numpy as np

import csilcsl_core as cl

from . import warm_up

# What every Jupyter kernel imports as it starts.
_KERNEL_MODULES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "IPython.extensions.storemagic",
)


def main(lifeline: int | None) -> None:
    """`lifeline` is a pipe that closes when the server ends. Without one, nothing is forked."""
    # The replies get a descriptor of their own, so that no stray print is taken for one.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    logging.getLogger("csilcsl").setLevel(logging.ERROR)

    helpers: list[subprocess.Popen[bytes]] = []

    def tell(task: str, fraction: float | None) -> None:
        if task.startswith("Compiling"):
            print("compiling", file=replies)
            if not helpers and (os.cpu_count() or 1) > 1:
                helpers.append(_compile_for_real_values())

    try:
        with cl.on_progress(tell):
            warm_up.use_the_library()
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()
    if lifeline is not None:
        _prepare_to_fork()
        print("ready", file=replies)
        _fork_on_request(replies, lifeline)


def _compile_for_real_values() -> subprocess.Popen[bytes]:
    """On another core. Their turn comes last here, and by then they are in the cache."""
    script = f"from {warm_up.__name__} import use_real_values; use_real_values()"
    quiet = subprocess.DEVNULL
    return subprocess.Popen([sys.executable, "-P", "-c", script], stdin=quiet, stderr=quiet)


def _prepare_to_fork() -> None:
    for name in _KERNEL_MODULES:
        with suppress(ImportError):
            import_module(name)
    warm_up.use_the_dashboard()
    import ipywidgets

    ipywidgets.Widget.close_all()  # Or each page would be sent them.
    logging.getLogger("csilcsl").setLevel(logging.NOTSET)
    gc.collect()
    gc.freeze()  # The collector writes to each object it visits, which would copy every page.


def _fork_on_request(replies: TextIO, lifeline: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # An ended kernel then leaves no zombie.
    for request in sys.stdin:
        try:
            process_id = os.fork()
        except OSError:  # Out of memory or processes, for now.
            print("refused", file=replies)
            continue
        if not process_id:
            replies.close()
            _become_a_kernel(json.loads(request), lifeline)
        print(process_id, file=replies)


def _become_a_kernel(arguments: list[str], lifeline: int) -> NoReturn:
    try:
        os.setsid()  # A group of its own, so that a race's workers end with it.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())  # Others' requests come here.
        threading.Thread(target=_end_with_the_server, args=[lifeline], daemon=True).start()
        np.random.seed()  # Python reseeds its own generator after a fork, and NumPy does not.

        import ipywidgets
        from ipykernel.kernelapp import IPKernelApp

        app = IPKernelApp.instance()
        app.initialize(arguments)
        ipywidgets.register_comm_target()  # It does so on import only if a kernel is running.
        app.start()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    os._exit(0)


def _end_with_the_server(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
