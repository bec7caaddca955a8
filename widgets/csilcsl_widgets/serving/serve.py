"""Serves the dashboard with Voilà, to one user or to a class."""

import asyncio
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from csilcsl_widgets.model.caps import needs, written
from csilcsl_widgets.model.lessons.checks import checked_text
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
    code: str | bool | None = None,
    lessons: str | Path | None = None,
    on_ready: Callable[[dict[str, Any]], object] = lambda facts: None,
) -> None:
    """Serve the dashboard until interrupted. The options are the flags of `csilcsl app`.

    Without a `port` it takes the first free one from 8866. Once it answers, `on_ready` gets what
    `--json` prints. `code=False` is `--no-code`.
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
            code=code,
        )
        if lessons is not None:
            # Kernels read a copy, so that an edit during the class cannot reach them unchecked.
            text = checked_text(Path(lessons), policy.caps)
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="csilcsl-")), "lessons.toml")
            copy.write_text(text, encoding="utf-8")
            policy = replace(policy, own_lessons=copy)
        warm = WarmProcess(policy)
        stack.callback(warm.stop)
        # jsonschema does without this, which takes a second to build parsers that nobody calls.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        from .server import Server  # Slow, so it runs beside the warm-up.

        bound = sockets[0].getsockname()[:2]
        homes = addresses.urls(host, bound, policy.base_url)
        urls = [f"{home}?code={policy.code}" if policy.code else home for home in homes]
        private = policy.lecturer_key and f"{homes[0]}class?key={policy.lecturer_key}"

        def ready() -> None:
            print(*_greeting(urls, private, policy), sep="\n", file=sys.stderr)
            on_ready(
                {
                    "url": urls[0],
                    "urls": urls,
                    "code": policy.code,
                    "lecturer_url": private,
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


def _greeting(urls: list[str], private: str | None, policy: Policy) -> list[str]:
    lines = [f"The dashboard is at {urls[0]} (Ctrl+C stops it)."]
    if urls[1:]:
        lines.append(f"On this computer's other networks it is at {' and '.join(urls[1:])}")
    if policy.shared:
        lines += [
            f"The class code is {policy.code}. Anyone who has it can come in. Nothing is encrypted."
            if policy.code
            else "Warning: it has no login and no encryption. Anyone who can reach it can use it.",
            f"Your private view of the class is at {private} (do not project this line).",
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
