"""A real `arena web` process, and a visitor who speaks plain HTTP."""

import json
import socket
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

from tests.support.serving import PATIENCE_S
from tests.support.tools import ARENA


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


@contextmanager
def _response(site, path, method="GET", headers=None, body=None):
    with closing(HTTPConnection(urlsplit(site).netloc, timeout=PATIENCE_S)) as connection:
        connection.request(method, path, body, headers=headers or {})
        with connection.getresponse() as response:
            yield response


def get(site, path, **options):
    """The path goes as it is, with no tidying of `..`."""
    with _response(site, path, **options) as response:
        return Answer(response.status, response.headers, response.read())


@contextmanager
def events(site, path):
    """The name and the data of each server-sent event."""

    def read():
        for line in response:
            if line.startswith(b"event: "):
                yield line[7:].decode().strip(), json.loads(next(response).removeprefix(b"data: "))

    with _response(site, path) as response:
        assert response.status == 200
        yield read()


def deaf_visitor(site, path):
    """A socket that asks, and never reads."""
    address = urlsplit(site)
    visitor = socket.socket()
    visitor.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    visitor.connect((address.hostname, address.port))
    visitor.sendall(f"GET {path} HTTP/1.1\r\nHost: arena\r\n\r\n".encode())
    return visitor


def metric(site, name):
    lines = get(site, "/metrics").text.splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))


@contextmanager
def browsing(*logs, **options):
    """The address of `arena web`, and its process."""
    argv = [*ARENA, "web", *map(str, logs), "--port", "0"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("web on ")
            yield line.removeprefix("web on ").strip(), process
        finally:
            process.terminate()
