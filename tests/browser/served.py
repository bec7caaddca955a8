"""Starts the app and finds Chromium, for the browser tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

HOST = "127.0.0.1"


def find_chromium():
    # The shell draws pages alike, and builds no window around each one.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CSILCSL_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def running(arguments, port, **options):
    """Run Python with `arguments`, and give its address once it listens on `port`."""
    server = subprocess.Popen([sys.executable, *arguments], **options)
    try:
        deadline = time.monotonic() + 120
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start: {arguments}")
            time.sleep(0.1)
        yield f"http://{HOST}:{port}/"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()


def served_app():
    port = free_port()
    code = f"from csilcsl_widgets.serving.serve import serve; serve({port}, open_browser=False)"
    return running(["-c", code], port)


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
