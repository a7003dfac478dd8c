"""Drives a session with blocking calls, over a connection or on stdin and stdout."""

import os
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING

from arena.bots.client.address import Address, set_socket_options
from arena.bots.client.session import SIGN_IN_TIMEOUT, Heard, Session
from arena.text import warn

if TYPE_CHECKING:
    from arena.bots.client.websocket import BlockingLines

Answer = Callable[[Heard], Iterable[str]]
"""From the lines of one read to what is written back."""

_READ_SIZE = 1 << 16


def play_over_tcp(session: Session, address: Address, answer: Answer) -> None:
    """Returns when there is no more to play. Raises ArenaError if that cannot come."""
    while True:
        with ExitStack() as stack:
            try:
                sock = stack.enter_context(_open(address))
            except OSError as error:
                session.lose(address.explain(error))
            else:
                _converse(session, sock, answer)
        if (retry := session.retry_after(monotonic())) is None:
            return
        delay, warning = retry
        if warning:
            warn(warning)
        sleep(delay)


def play_on_pipes(session: Session, answer: Answer) -> None:
    write = take_stdout()
    session.connect()
    write(session.output().encode())
    while session.listening:
        for text in answer(session.follow(session.split(read_stdin()))):
            write(text.encode())
    session.retry_after(monotonic())  # Raises if it was sent away.


def read_stdin() -> bytes:
    return os.read(0, _READ_SIZE)


def take_stdout() -> Callable[[bytes], None]:
    """The only way left to write to stdout. Whatever else the process prints goes to stderr."""
    # The descriptor is moved before any flush, so that text printed earlier goes to stderr too.
    out = os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr

    def write(data: bytes) -> None:
        with suppress(BrokenPipeError):  # The arena has gone, and the end of input follows.
            while data:
                data = data[os.write(out, data) :]

    if os.isatty(0):
        warn("speaking the protocol on stdin and stdout; to play on a server, give its HOST and PORT")
    return write


def _open(address: Address) -> AbstractContextManager["socket.socket | BlockingLines"]:
    if address.site:
        from arena.bots.client.websocket import open_blocking  # Other bots start sooner without it.

        return open_blocking(address)
    sock = socket.create_connection((address.host, address.port), SIGN_IN_TIMEOUT)
    set_socket_options(sock.setsockopt)
    return address.tls.wrap_socket(sock, server_hostname=address.host) if address.tls else sock


def _converse(session: Session, sock: "socket.socket | BlockingLines", answer: Answer) -> None:
    def write(text: str) -> None:
        with suppress(OSError):  # The next read finds that the connection is lost.
            sock.sendall(text.encode())

    session.connect()
    while session.listening:
        if text := session.output():
            write(text)
            sock.settimeout(None if session.signed_in else SIGN_IN_TIMEOUT)
        try:
            data = sock.recv(_READ_SIZE)
        except OSError as error:
            session.lose(error.strerror or str(error))
            return
        for text in answer(session.follow(session.split(data))):
            write(text)
