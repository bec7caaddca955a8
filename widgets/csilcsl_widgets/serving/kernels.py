"""How a visitor's kernel is started."""

import os
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Instance, default

from . import lean
from .forking import WarmProcess
from .policy import Policy

# Widgets need no more. Above all, a page cannot ask its kernel to execute or inspect code.
WIDGET_MESSAGES = [
    "comm_open",
    "comm_close",
    "comm_msg",
    "comm_info_request",
    "kernel_info_request",
]

_FRESH_KERNEL = lean.command("ipykernel_launcher")


class ThisPython(KernelSpecManager):
    """Ignores installed kernels: a user's own "python3" may be one that lacks this package."""

    @default("kernel_dirs")
    def _no_kernel_dirs(self) -> list[str]:
        return []


class ForkingProvisioner(LocalProvisioner):
    """Forks the kernel from the warm process or, failing that, starts a new Python as usual."""

    warm = Instance(WarmProcess)

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        forked: Any = await self.warm.fork(cmd[len(_FRESH_KERNEL) :])
        if forked is None:
            return await super().launch_kernel(cmd, **options)
        self.process, self.pid, self.pgid = forked, forked.pid, forked.pid
        return self.connection_info


class ClientWithoutHeartbeat(AsyncKernelClient):
    """Whether a kernel lives is asked of its manager, so the heartbeat's thread is not needed.

    It does harm, too: stopped just as it starts, when a visitor leaves early, it misses the stop
    and opens sockets until none are left, while the whole server waits for it.
    """

    def start_channels(
        self,
        shell: bool = True,
        iopub: bool = True,
        stdin: bool = True,
        hb: bool = False,
        control: bool = True,
    ) -> None:
        super().start_channels(shell, iopub, stdin, hb, control)


class Kernels(AsyncMappingKernelManager):
    warm = Instance(WarmProcess, help="The server sets it before the first launch.")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"allowed_message_types": WIDGET_MESSAGES})
        self.context.set(zmq.MAX_SOCKETS, 10_000)  # The default runs out near 100 visitors.

    async def launch(self, kernel_id: str, policy: Policy) -> Any:
        await self.start_kernel(
            kernel_id=kernel_id,
            env=policy.kernel_environment(),
            # The history is one database, which kernels that start together fight over.
            extra_arguments=["--HistoryManager.enabled=False"],
        )
        kernel: Any = self.get_kernel(kernel_id)
        policy.lower_priority(kernel.provisioner.pid)
        return kernel

    async def is_running(self, kernel_id: str) -> bool:
        kernel: Any = self.get_kernel(kernel_id)
        return await kernel.is_alive()

    def pre_start_kernel(self, kernel_name: str | None, kwargs: Any) -> Any:
        kernel: Any
        kernel, name, kernel_id = super().pre_start_kernel(kernel_name, kwargs)
        kernel.kernel_spec.argv = [*_FRESH_KERNEL, "-f", "{connection_file}"]
        kernel.provisioner = ForkingProvisioner(
            kernel_id=kernel_id, kernel_spec=kernel.kernel_spec, parent=kernel, warm=self.warm
        )
        kernel.client_factory = ClientWithoutHeartbeat
        kernel.autorestart = False  # A new kernel would have none of the page's widgets.
        # Sockets in a private folder: any user of the computer can listen to a kernel's TCP port.
        stem = Path(self.connection_dir, kernel_id[:13])
        if os.name == "posix" and len(bytes(stem)) + len("-99") < zmq.IPC_PATH_MAX_LEN:
            kernel.transport, kernel.ip, kernel.cache_ports = "ipc", str(stem), False
        return kernel, name, kernel_id
