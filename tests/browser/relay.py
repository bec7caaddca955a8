"""A network between the browser and the served app, which a test can cut."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from browser.served import HOST


class Relay:
    """Passes bytes on. `cut` closes every connection, and `freeze` holds their bytes back."""

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server((HOST, 0))
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}/"
        self._sockets, self._refusing, self._flowing = [], False, threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._refusing = True
        while self._sockets:
            _hang_up(self._sockets.pop())

    def freeze(self):
        self._flowing.clear()

    def mend(self):
        self._refusing = False
        self._flowing.set()

    def close(self):
        self.mend()
        self.cut()
        _hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._refusing:
                    _hang_up(near)
                    continue
                far = socket.create_connection((HOST, self._port))
                self._sockets += near, far
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            while chunk := source.recv(2**16):
                self._flowing.wait()
                sink.sendall(chunk)
        _hang_up(sink)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
