"""The server's side of `warm_process`: it starts that process, and asks it for kernels."""

import asyncio
import json
import logging
import os
import subprocess
import threading
from contextlib import suppress
from typing import Any

import psutil

from . import lean
from .policy import CAN_FORK, Policy

_log = logging.getLogger("csilcsl")


class WarmProcess:
    """`compiling` is whether it had to compile. Once it is `done`, kernels may be started."""

    def __init__(self, policy: Policy) -> None:
        self.compiling = False
        self.done = False
        self._forks = False
        self._one_request = asyncio.Lock()
        # Kernels watch one end. The other closes however the server ends, even if it is killed.
        watched, self._lifeline = os.pipe()
        inherited = [watched] if CAN_FORK else []
        self._process: Any = subprocess.Popen(
            [*lean.command(f"{__package__}.warm_process"), *map(str, inherited)],
            # To ipykernel, 1 is a parent that it need not watch. Kernels outlive this process.
            env=policy.kernel_environment() | {"JPY_PARENT_PID": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            pass_fds=inherited,
            start_new_session=True,  # Ctrl+C is for the server, which then ends the rest in order.
        )
        os.close(watched)
        policy.lower_priority(self._process.pid)
        threading.Thread(target=self._follow, daemon=True).start()

    async def fork(self, arguments: list[str]) -> "ForkedProcess | None":
        """A kernel run with these arguments. None if the system cannot fork, or this has ended."""
        async with self._one_request:
            if self._forks:
                try:
                    return ForkedProcess(await asyncio.to_thread(self._request, arguments))
                except (OSError, ValueError, psutil.Error):
                    self._forks = self._process.poll() is None
                    _log.warning("A kernel could not be forked, so it starts the slow way.")
        return None

    def stop(self) -> None:
        with self._process:
            self._process.kill()
        os.close(self._lifeline)

    def _request(self, arguments: list[str]) -> int:
        self._process.stdin.write(f"{json.dumps(arguments)}\n".encode())
        return int(self._process.stdout.readline())

    def _follow(self) -> None:
        with suppress(OSError, ValueError):  # It was stopped meanwhile.
            while (news := self._process.stdout.readline().strip()) == b"compiling":
                self.compiling = True
            self._forks = news == b"ready"
        self.done = True


class ForkedProcess:
    """What a provisioner uses of `subprocess.Popen`, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._process = psutil.Process(pid)  # It notices if the number goes to another process.

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    wait = poll  # A provisioner waits only once `poll` says that it has ended.

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)
