"""The one way to start a child that is a part of the arena, and to be one.

A child is a module that ends with `answer_parent(...)` under `if __name__ == "__main__"`. Its stdin and
stdout carry a channel, and it shares its parent's stderr. It leads a group of its own, and ends when its
input does, so it has time to end its bots even if its parent is killed outright.
"""

import gc
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

import trio

from arena.errors import ArenaError
from arena.runtime.channel import Channel, Handlers, open_channel
from arena.runtime.running import groups
from arena.runtime.running.cores import our_cores
from arena.runtime.supervising import on_stop_signal
from arena.runtime.tasks import race

_BEGINS = b"\0arena\0"
"""What a child prints before this, as a `sitecustomize` may, is not meant for its parent."""


@asynccontextmanager
async def start_child(
    module: ModuleType, handlers: Handlers | None = None, *, keep: Sequence[int] = (), exit_s: float = 0
) -> AsyncIterator[tuple[Channel, trio.Process]]:
    """Run a child for the length of the block. Raises ArenaError if the system cannot start one.

    It inherits the descriptors in `keep`. Once its input has ended, it has `exit_s` before it is made to go.
    """
    options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": keep}
    try:
        command = [sys.executable, "-P", "-m", module.__name__]
        process = await trio.lowlevel.open_process(command, **options, **groups.OWN_GROUP)
    except OSError as error:
        raise ArenaError(f"cannot start a process: {error.strerror}") from None
    assert process.stdio is not None
    try:
        with our_cores().giving_way(process.pid):
            async with open_channel(_ChildPipes(process.stdio), handlers) as channel:
                yield channel, process
    finally:
        with trio.CancelScope(shield=True):
            await process.stdio.aclose()
            with trio.move_on_after(exit_s):
                await process.wait()
            await groups.end(process)


def answer_parent(handlers_for: Callable[[Channel], Handlers]) -> NoReturn:
    """Be a child. When the parent goes, or a signal says to stop, the handlers are cancelled."""

    async def run() -> None:
        channel = Channel(_ParentPipes())
        with trio.CancelScope() as scope:
            await race(
                lambda: channel.run(handlers_for(channel)), lambda: on_stop_signal(lambda _: scope.cancel())
            )

    gc.set_threshold(20_000)  # As the command does.
    trio.run(run)
    os._exit(0)  # A thread may still be waiting, or be in the midst of work that nobody now wants.


class _ChildPipes:
    """The parent's end, without what the child printed as it started."""

    def __init__(self, pipes: trio.abc.Stream) -> None:
        self.send_all = pipes.send_all
        self._pipes = pipes
        self._printed = b""

    async def receive_some(self, max_bytes: int) -> bytes | bytearray:
        while not self._printed.endswith(_BEGINS) and (byte := await self._pipes.receive_some(1)):
            self._printed += byte
        return await self._pipes.receive_some(max_bytes)


class _ParentPipes:
    """The child's end. It waits in threads of its own, as Windows cannot poll these pipes.

    It takes them away from stdin and stdout, so that whatever is printed goes to stderr, and because on
    Windows the import of numpy inspects stdin, and hangs while a thread is reading that.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._unsent = _BEGINS
        self._wait = partial(trio.to_thread.run_sync, abandon_on_cancel=True, limiter=trio.CapacityLimiter(2))

    async def receive_some(self, max_bytes: int) -> bytes:
        data: bytes = await self._wait(partial(os.read, self._input, max_bytes))
        return data

    async def send_all(self, data: bytes) -> None:
        rest, self._unsent = memoryview(self._unsent + data), b""
        try:
            while rest:
                rest = rest[await self._wait(partial(os.write, self._output, rest)) :]
        except OSError as error:
            raise trio.BrokenResourceError from error
