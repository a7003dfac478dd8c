"""A relay between a browser and a site, which a test can cut."""

import socket
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit


class Cable:
    def __init__(self, site):
        self.site = site
        """Where it leads; None while it is cut."""
        self.silent = False
        """Whether it loses all that is sent, and yet stays connected."""
        self._ends = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.site = None
        while self._ends:
            _end(self._ends.pop())

    def close(self):
        _end(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self._ends.append(near)
                Thread(target=self._connect, args=[near], daemon=True).start()

    def _connect(self, near):
        with suppress(OSError):
            if site := self.site:
                self._ends.append(far := socket.create_connection(("127.0.0.1", urlsplit(site).port)))
                Thread(target=self._copy, args=[near, far], daemon=True).start()
                self._copy(far, near)
        _end(near)

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.silent:
                    target.sendall(data)
        _end(target)


def _end(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
