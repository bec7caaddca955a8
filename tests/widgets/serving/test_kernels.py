import asyncio
import threading
from unittest.mock import Mock

from csilcsl_widgets.serving.forking import WarmProcess
from csilcsl_widgets.serving.kernels import Kernels, ThisPython


def test_a_page_given_up_as_it_connects_leaves_no_thread_to_fail(tmp_path, monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", lambda failure: failures.append(failure.exc_value))

    async def connect_and_give_up():
        kernels = Kernels(
            kernel_spec_manager=ThisPython(), connection_dir=str(tmp_path), warm=Mock(WarmProcess)
        )
        kernel, _, _ = kernels.pre_start_kernel(None, {})
        kernel.write_connection_file()
        client = kernel.client()
        before = set(threading.enumerate())
        client.start_channels()
        started = set(threading.enumerate()) - before
        assert client.shell_channel.is_alive()
        client.stop_channels()
        assert not client.channels_running
        return started

    started = asyncio.run(connect_and_give_up())
    assert (failures, started) == ([], set())
