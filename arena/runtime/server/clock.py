"""The time that bots are charged by, and the kernel's word on when their replies arrived."""

import socket
import struct
import sys
import time
from contextlib import suppress

import trio

TICK_S = 0.01
_LONGEST_TICK_S = 0.02
_PAUSE_S = 5.0
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")


class ServerClock:
    """Real time, less any pause of several seconds.

    No client can stall the server for that long. The whole machine may have been paused, and then neither
    a bot on it nor the kernel's timestamps had a chance.
    """

    def __init__(self) -> None:
        self._real = trio.lowlevel.current_clock().current_time
        self._origin = self._seen = self._ticked = self._real()
        self.stalled_s = 0.0
        """How late the ticks have been, in all."""

    def now(self) -> float:
        real = self._real()
        if real - self._seen > _PAUSE_S:
            self._origin += real - self._seen
        self._seen = real
        return real - self._origin

    def tick(self) -> float:
        now = self.now()
        self.stalled_s += max(self._seen - self._ticked - _LONGEST_TICK_S, 0)
        self._ticked = self._seen
        return now


def ask_for_timestamps(connection: socket.socket) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            connection.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)


def read_with_age(connection: socket.socket, size: int) -> tuple[bytes, float | None]:
    """Some bytes, and how many seconds ago the last of them arrived, if the kernel says. Raises OSError."""
    if sys.platform == "linux":
        data, notes, _, _ = connection.recvmsg(size, 64)
        if not notes:
            return data, None
        seconds, nanoseconds = _TIMESPEC.unpack(notes[0][2])
        return data, time.time() - seconds - nanoseconds / 1e9
    return connection.recv(size), None
