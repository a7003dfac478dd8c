"""Running a few things side by side."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import trio

from arena.errors import ArenaError, first_error

_T = TypeVar("_T")


class Changes:
    """Tells the parts of a program that have asked, at once and in order, that something has changed."""

    def __init__(self) -> None:
        self._followers: list[Callable[[], None]] = []

    def follow(self, follower: Callable[[], None]) -> None:
        self._followers.append(follower)

    def announce(self) -> None:
        for follower in self._followers:
            follower()


async def race(*jobs: Callable[[], Awaitable[object]]) -> None:
    """Run the jobs until one ends."""

    async def run(job: Callable[[], Awaitable[object]]) -> None:
        await job()
        nursery.cancel_scope.cancel()

    with bare_errors():
        async with trio.open_nursery() as nursery:
            for job in jobs:
                nursery.start_soon(run, job)


async def share_out(at_once: int, job: Callable[[_T], Awaitable[object]], items: Iterable[_T]) -> None:
    """Run the job for each item, which is taken only when its turn comes."""
    left = iter(items)

    async def work() -> None:
        for item in left:
            await job(item)

    with bare_errors():
        async with trio.open_nursery() as nursery:
            for _ in range(at_once):
                nursery.start_soon(work)


@contextmanager
def bare_errors() -> Iterator[None]:
    """Around a nursery: an error for the user, or Ctrl-C, comes out bare and not in a group."""
    try:
        yield
    except BaseExceptionGroup as group:
        if not group.split((ArenaError, KeyboardInterrupt, OSError))[1]:
            raise first_error(group) from None
        raise
