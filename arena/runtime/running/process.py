"""A running bot: its pipes, the tail of its stderr, and how it ended."""

import os
import re
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress

import trio

from arena.core.protocol.addresses import LOOPBACK
from arena.core.protocol.names import SEED_VARIABLE
from arena.errors import ArenaError
from arena.runtime.programs.program import Program
from arena.runtime.running import groups
from arena.runtime.running.cores import our_cores
from arena.runtime.running.outcome import Exit
from arena.runtime.sandbox import watchdog
from arena.runtime.sandbox.system_calls import filter_descriptor
from arena.text import printable, printable_lines

TAIL_BYTES = 16_384
_LAST_WORDS_SECONDS = 0.2
_OUT_OF_MEMORY = re.compile(
    rb"(?m)^[\w.]*MemoryError\b|JavaScript heap out of memory|^RangeError: Array buffer allocation failed"
    rb"|OutOfMemoryError: Java heap space|^fatal error: .*out of memory|what\(\): +std::bad_alloc"
    rb"|^memory allocation of \d+ bytes failed"
)
"""The last words of Python, Node, Java, Go, C++ and Rust when they are refused memory."""

OnStderr = Callable[[bytes], float | None]
"""It may return the seconds to wait before reading on, which slows a flood."""


class Running:
    """What `start` yields. `status` and `stderr` can still be read afterwards."""

    def __init__(self, program: Program, leader: groups.Leader) -> None:
        assert leader.stdin is not None
        assert leader.stdout is not None
        self.program = program
        self.pid = leader.pid
        self.stream: trio.abc.HalfCloseableStream = trio.StapledStream(leader.stdin, leader.stdout)
        """Joined to the bot's stdin and stdout. A TCP-only bot's stdout goes to `stderr`."""
        self.fds: tuple[int, int] | None = None
        """The non-blocking descriptors that `stream` reads and writes, on POSIX. The stream owns them."""
        if sys.platform != "win32" and not program.tcp_only:
            assert isinstance(leader.stdin, trio.lowlevel.FdStream)
            assert isinstance(leader.stdout, trio.lowlevel.FdStream)
            self.fds = leader.stdout.fileno(), leader.stdin.fileno()
        self.cut_off = False
        """It did not exit when its input ended, and had to be killed."""
        self.is_timed = False
        """A `TurnTimer` has taken over the calls of `enforce_limits`."""
        self._leader = leader
        self._tail = b""
        self._drained = trio.Event()
        self._excess: watchdog.Excess | None = None

    @property
    def returncode(self) -> int | None:
        return self._leader.returncode

    @property
    def exit(self) -> Exit:
        sandbox, excess = self.program.sandbox, self._excess
        if sandbox and self.returncode and not excess and _OUT_OF_MEMORY.search(self._tail):
            excess = watchdog.Excess.MEMORY
        return Exit(self.returncode, sandbox, excess)

    @property
    def status(self) -> str:
        return str(self.exit)

    @property
    def stderr(self) -> str:
        """The last of what it wrote there, safe to show on a terminal."""
        return printable_lines(self._tail.decode(errors="replace"))

    async def wait(self) -> str:
        """Wait for the bot to exit, and for its last words. Returns `status`."""
        await self._leader.wait()
        with trio.move_on_after(_LAST_WORDS_SECONDS):  # A child of its own may hold the pipe open.
            await self._drained.wait()
        return self.status

    def kill_for(self, excess: watchdog.Excess) -> None:
        self._excess = excess
        groups.kill(self._leader)

    async def _drain(self, pipe: trio.abc.ReceiveStream, listener: OnStderr | None) -> None:
        with suppress(trio.ClosedResourceError, trio.BrokenResourceError):
            async for data in pipe:
                self._tail = (self._tail + data)[-TAIL_BYTES:]
                if listener and (pause := listener(bytes(data))):
                    await trio.sleep(pause)
        self._drained.set()

    def enforce_limits(self) -> bool:
        """Kill it if it is beyond a limit of its sandbox, and return whether it has been killed for one."""
        sandbox = self.program.sandbox
        if sandbox and self.returncode is None and (excess := watchdog.enforce(sandbox, self.pid)):
            self.kill_for(excess)
        return self._excess is not None

    async def _watch(self) -> None:
        while self.returncode is None and not self.is_timed:
            self.enforce_limits()
            await trio.sleep(watchdog.pause_s())


@asynccontextmanager
async def start(
    program: Program,
    *,
    port: int | None = None,
    building: bool = False,
    on_stderr: OnStderr | None = None,
) -> AsyncIterator[Running]:
    """Run a program. However the block is left, the program and its children are ended.

    `port` is for a TCP-only bot. With `building`, stdout is captured along with stderr, and
    a sandboxed program gets a folder to write in. `on_stderr` sees all that is captured, and must not raise.
    """
    if not program.argv:
        raise ValueError(f"{program.name} must be prepared before it is started")
    if program.tcp_only and port is None and not building:
        raise ArenaError(f"{program.name} speaks only TCP, and there is no port here for it to connect to")

    def fill(word: str) -> str:
        return word.replace("{host}", LOOPBACK).replace("{port}", str(port)) if program.tcp_only else word

    argv = [fill(word) for word in program.argv]
    env = {SEED_VARIABLE: program.seed, "PYTHONHASHSEED": "1"} if program.seed and not building else {}
    env |= {key: fill(value) for key, value in program.env}
    sandbox = program.sandbox
    merge = building or program.tcp_only
    try:
        if sandbox:
            with filter_descriptor() as seccomp:
                argv = sandbox.command(argv, program.folder, env, building=building, seccomp=seccomp)
                leader = await groups.spawn(argv, program.folder, {}, tied=True, merge=merge, keep=[seccomp])
        else:
            leader = await groups.spawn(argv, program.folder, _inherited() | env, tied=False, merge=merge)
    except OSError as error:
        raise ArenaError(f"cannot start {program.name}: {printable(str(error))}") from None

    running = Running(program, leader)
    captured = leader.stderr or leader.stdout
    assert captured is not None
    # These end with the process. A nursery would cancel them before that, when a bot may still be writing,
    # and would wrap the caller's exceptions in a group.
    trio.lowlevel.spawn_system_task(running._drain, captured, on_stderr)
    if sandbox:
        trio.lowlevel.spawn_system_task(running._watch)
    try:
        with our_cores().giving_way(leader.pid) if building else nullcontext():
            yield running
    finally:
        with trio.CancelScope(shield=True):
            try:
                running.cut_off = not await groups.end(leader)
                await running.wait()
            finally:
                await running.stream.aclose()
                await captured.aclose()


def _inherited() -> dict[str, str]:
    """Our environment without our secrets. PYTHONUNBUFFERED would hide a missing flush from its author."""
    return {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("ARENA_") and key != "PYTHONUNBUFFERED"
    }
