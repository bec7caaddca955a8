"""Serves the dashboard with Voilà, to one user or to a class."""

import asyncio
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from csilcsl_widgets.model.caps import needs, written
from csilcsl_widgets.model.presets import METHODS

from . import addresses
from .forking import WarmProcess
from .policy import Policy


def serve(
    port: int | None = None,
    open_browser: bool = True,
    *,
    host: str = "127.0.0.1",
    base_url: str | None = None,
    max_visitors: int | None = None,
    idle_minutes: float | None = None,
    caps: str | None = None,
    on_ready: Callable[[dict[str, Any]], object] = lambda facts: None,
) -> None:
    """Serve the dashboard until interrupted. The options are the flags of `csilcsl app`.

    Without a `port` it takes the first free one from 8866. Once it answers, `on_ready` gets what
    `--json` prints.
    """
    sockets = addresses.listen(host, port)
    with ExitStack() as stack:
        for each in sockets:
            stack.enter_context(each)
        policy = Policy.of(
            loopback=addresses.is_loopback(sockets),
            base_url=base_url,
            max_visitors=max_visitors,
            idle_minutes=idle_minutes,
            asked_caps=caps,
        )
        warm = WarmProcess(policy)
        stack.callback(warm.stop)
        from .server import Server  # Slow, so it runs beside the warm-up.

        bound = sockets[0].getsockname()[:2]
        urls = addresses.urls(host, bound, policy.base_url)

        def ready() -> None:
            print(*_greeting(urls, policy), sep="\n", file=sys.stderr)
            on_ready(
                {
                    "url": urls[0],
                    "urls": urls,
                    "host": host,
                    "port": bound[1],
                    "max_visitors": policy.visitors,
                    "idle_minutes": policy.idle_minutes,
                    "caps": policy.caps,
                }
            )
            if open_browser:  # In a thread, since a terminal's browser returns only when it ends.
                threading.Thread(target=webbrowser.open, args=urls[:1], daemon=True).start()

        server = Server(policy)  # Before the loop, because on Windows it picks the kind of loop.
        asyncio.run(server.run(sockets, host, warm, ready))


def _greeting(urls: list[str], policy: Policy) -> list[str]:
    lines = [f"The dashboard is at {urls[0]} (Ctrl+C stops it)."]
    if urls[1:]:
        lines.append(f"On this computer's other networks it is at {' and '.join(urls[1:])}")
    if policy.shared:
        lines += [
            "Warning: it has no login and no encryption. Anyone who can reach it can use it.",
            f"It takes {policy.visitors} visitors at once, and ends a session that is idle for "
            f"{policy.idle_minutes:g} minutes.",
        ]
    if policy.caps:
        lines.append(f"Caps for each visitor: {written(policy.caps)}")
    for name, settings in METHODS.items():
        wanted = needs(settings()).items()
        short: dict[str, int] = {kind: n for kind, n in wanted if n > policy.caps.get(kind, n)}
        if short:
            lines.append(f"Warning: with its usual settings, method {name} needs {written(short)}.")
    return lines
