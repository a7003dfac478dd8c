"""One task that waits for input on every descriptor, where the system has epoll."""

import select
import sys
from collections.abc import Callable
from typing import Generic, TypeVar

import trio

_T = TypeVar("_T")

_LINGER_S = 0.001
"""How long to wait for more outside Trio, whose own waiting costs more than a move does."""
_LONG_BATCH_S = 0.0002
"""After reads that took this long, more has often come, and its answers can share the same writes."""
_TURN_S = 0.005
"""How long to go on before other tasks get a turn, however much input there is."""


class Poller(Generic[_T]):
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._owners: dict[int, _T] = {}
        if sys.platform == "linux":
            self._epoll = select.epoll()
        self.looked = now()
        """Whatever is unread arrived after this."""

    def add(self, fd: int, owner: _T) -> bool:
        """False if the caller must wait on it by other means."""
        if sys.platform == "linux":
            self._epoll.register(fd, select.EPOLLIN)
            self._owners[fd] = owner
        return fd in self._owners

    def remove(self, fd: int) -> None:
        if self._owners.pop(fd, None) and sys.platform == "linux":
            self._epoll.unregister(fd)

    def look(self, now: float) -> None:
        """Keep `looked` fresh while no input comes."""
        if sys.platform == "linux" and not self._epoll.poll(0, 1):
            self.looked = now

    async def run(self, read: Callable[[_T], float], send: Callable[[float], float]) -> None:
        """Call `read` with the owner of each descriptor that has input, and after a batch of those, `send`
        with the time at which it began. Both return the time.
        """
        if sys.platform == "linux":
            poll, owners = self._epoll.poll, self._owners
            while True:
                await trio.lowlevel.wait_readable(self._epoll.fileno())
                began = now = self._now()
                pause, wait = now + _TURN_S, _LINGER_S
                while (events := poll(wait, len(owners) + 1)) or not wait:
                    looked = now
                    for fd, _ in events:
                        if (owner := owners.get(fd)) and read(owner) > pause:
                            send(began)
                            await trio.lowlevel.checkpoint()
                            began = self._now()
                            pause = began + _TURN_S
                    self.looked = looked
                    if events and (now := self._now()) - began > _LONG_BATCH_S:
                        wait = 0
                    else:
                        began = now = send(began)
                        wait = _LINGER_S
