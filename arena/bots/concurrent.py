"""Answers the turns of several tables at once, for a strategy that spends its time waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from typing import Any

import trio

from arena.bots.client.address import Address
from arena.bots.client.blocking import read_stdin, take_stdout
from arena.bots.client.remote import Remote
from arena.bots.client.session import Heard, Signup
from arena.bots.player import AsyncStrategy, Listener, Strategy, hear, is_async, require_move
from arena.bots.turn import Turn
from arena.core.protocol.messages import Fault, Greeting, Message, match_ended
from arena.core.protocol.moves import reply_line
from arena.errors import first_error
from arena.text import warn

_Think = Callable[[Turn], Awaitable[object]]


def play_concurrently(
    strategy: Strategy | AsyncStrategy, on_line: Listener | None, address: Address | None, signup: Signup
) -> None:
    """An `async` strategy runs under asyncio, and any other in threads. No address means pipes."""
    remote = Remote(address or _Pipes(), signup)
    try:
        if is_async(strategy):
            asyncio.run(_host_trio(_Tables(remote, partial(_in_task, strategy), on_line).play))
        else:
            trio.run(_Tables(remote, partial(_in_thread, strategy), on_line).play)
        return
    except BaseExceptionGroup as group:
        error = first_error(group)
    raise error  # Out here, its traceback is the bot's own, with no group around it.


class _Tables:
    _nursery: trio.Nursery

    def __init__(self, remote: Remote, think: _Think, on_line: Listener | None) -> None:
        self._remote = remote
        self._think = think
        self._on_line = on_line
        self._open: dict[str, trio.CancelScope] = {}
        """By match, the thinking about its latest turn."""

    async def play(self) -> None:
        async with trio.open_nursery() as self._nursery:
            await self._remote.run(self._hear)
            self._nursery.cancel_scope.cancel()

    async def _hear(self, heard: Heard) -> None:
        for text, message in heard:
            self._follow(message)
            if turn := hear(self._remote.session, self._on_line, text, message):
                self._give_up(turn.match)
                self._open[turn.match] = scope = trio.CancelScope()
                self._nursery.start_soon(self._answer, turn, scope)

    def _follow(self, message: Message | None) -> None:
        """Stop thinking about turns that can no longer be answered."""
        match message:
            case Fault(match, seat, "timeout") if seat == self._remote.session.matches[match].seat:
                warn(f"no move in time in match {match}, which loses the round")
                self._give_up(match)
            case Greeting():  # After a break, the turns that are still open are asked again.
                for match in [*self._open]:
                    self._give_up(match)
            case _ if over := match_ended(message):
                self._give_up(over)

    def _give_up(self, match: str) -> None:
        if scope := self._open.pop(match, None):
            scope.cancel()

    async def _answer(self, turn: Turn, scope: trio.CancelScope) -> None:
        with scope:
            await trio.lowlevel.checkpoint_if_cancelled()
            move = await self._think(turn)
        if not scope.cancel_called:  # The write is outside the scope, so that no line is cut short.
            await self._remote.send(reply_line(require_move(move), turn.id))


async def _in_thread(strategy: Callable[[Turn], object], turn: Turn) -> object:
    # The tables limit the threads. One that was given up on must not keep a new turn waiting.
    limiter = trio.CapacityLimiter(inf)
    return await trio.to_thread.run_sync(strategy, turn, abandon_on_cancel=True, limiter=limiter)


async def _in_task(strategy: AsyncStrategy, turn: Turn) -> object:
    task, done = asyncio.ensure_future(strategy(turn)), trio.Event()
    task.add_done_callback(lambda _: done.set())
    try:
        await done.wait()
    finally:
        task.cancel()
    return task.result()


async def _host_trio(main: Callable[[], Awaitable[None]]) -> None:
    """Run Trio on asyncio's own thread, so that a strategy and its listener share state with no lock."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[Any] = loop.create_future()
    scope = trio.CancelScope()

    async def guest() -> None:
        with scope:
            await main()

    trio.lowlevel.start_guest_run(
        guest,
        run_sync_soon_threadsafe=loop.call_soon_threadsafe,
        done_callback=done.set_result,
        host_uses_signal_set_wakeup_fd=True,
    )
    try:
        await asyncio.shield(done)
    except asyncio.CancelledError:  # Ctrl-C, or `sys.exit` in the strategy.
        scope.cancel()
        await done
        raise
    done.result().unwrap()


class _Pipes(trio.abc.Stream):
    """Stdin and stdout. A thread reads, because stdin may be a file, a terminal or a Windows pipe."""

    def __init__(self) -> None:
        self._write = take_stdout()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await trio.to_thread.run_sync(read_stdin, abandon_on_cancel=True)

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        self._write(bytes(data))

    async def wait_send_all_might_not_block(self) -> None:
        pass

    async def aclose(self) -> None:
        pass
