"""Getting a program ready to start: copied, built and checked, in the sandbox if there is one."""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock
import trio

from arena.errors import ArenaError, UsageError
from arena.processes import commands, files
from arena.processes.build_output import kept, with_room_for
from arena.processes.installed import installed
from arena.processes.program import PYTHON, Program, Recipe
from arena.processes.running import start
from arena.processes.sandbox import Sandbox, hand_over, unavailable
from arena.records.disk import write_whole
from arena.text import printable

BUILD_SECONDS = 120.0
_NOT_FOUND = 42
_LOOK_FOR = f'test -x "$0" || command -v "$0" || exit {_NOT_FOUND}'


async def prepare(program: Program, builds: Path, *, seconds: float = BUILD_SECONDS) -> Program:
    """The program, ready for `start`.

    What has to be built or sandboxed runs from a copy under `builds`, made once for each version of its
    files. The user's own files are never changed.
    """
    if program.sandbox and program.tcp_only:
        raise UsageError(
            f"{program.name} speaks only TCP, so it cannot run in the sandbox, which has no network"
        )
    if program.argv and not program.sandbox:
        return program
    try:
        return await _prepare_copy(program, Path(await trio.Path(builds).absolute()), seconds)
    except OSError as error:
        raise ArenaError(f"cannot build {program.name}: {printable(str(error))}") from None


@asynccontextmanager
async def prepared(program: Program) -> AsyncIterator[Program]:
    """`prepare`, for a command that keeps no builds."""
    with TemporaryDirectory(prefix="arena-") as builds:
        yield await prepare(program, Path(builds))


async def check_sandbox(sandbox: Sandbox) -> None:
    """Raise ArenaError unless a bot can run in it, with the software that is installed by now."""
    installed.cache_clear()
    await trio.to_thread.run_sync(installed, sandbox.python)
    async with prepared(Program("python", (), Path(), (), Recipe((PYTHON,)), sandbox=sandbox)):
        pass


async def _prepare_copy(program: Program, builds: Path, seconds: float) -> Program:
    sandbox = program.sandbox
    hide = (builds, *(sandbox.hide if sandbox else ()))
    version = await trio.to_thread.run_sync(files.fingerprint, program, hide)
    # The private parent keeps the host's other users away from whatever a build leaves.
    home = builds / f"{version[:16]}{'-sandboxed' if sandbox else ''}"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    copy = replace(program, folder=home / "bot", sandbox=sandbox and replace(sandbox, hide=hide))
    async with _locked(home / "lock"):
        if not (home / "built").exists():
            await trio.to_thread.run_sync(_fresh_copy, copy, hide)
            output = await _build(copy, seconds) if program.recipe.build else ""
            write_whole(home / "built", output.encode())
        output = (home / "built").read_bytes().decode()
    return replace(copy, argv=await _checked(copy, program.recipe.run), build_output=output)


def _fresh_copy(copy: Program, hide: Sequence[Path]) -> None:
    if copy.folder.exists():
        shutil.rmtree(copy.folder)
    files.copy(copy, copy.folder, hide)
    if copy.sandbox:
        hand_over(copy.folder)


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """Take turns with other tasks and processes that want the same build."""
    lock = filelock.FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            await trio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()


async def _build(copy: Program, seconds: float) -> str:
    argv = await _checked(copy, copy.recipe.build)
    sandbox = copy.sandbox and await trio.to_thread.run_sync(with_room_for, copy.folder, copy.sandbox)
    async with start(replace(copy, argv=argv, sandbox=sandbox), building=True) as build, kept(build):
        await build.stream.send_eof()
        with trio.move_on_after(seconds) as limit:
            await build.wait()
    if limit.cancelled_caught:
        raise ArenaError(f"the build of {copy.name} took more than {seconds:g} s", build.stderr)
    if build.returncode:
        raise ArenaError(f"the build of {copy.name} failed ({build.status})", build.stderr)
    return build.stderr


async def _checked(copy: Program, words: Sequence[str]) -> tuple[str, ...]:
    """The command to start, once its program is known to exist where it will run."""
    if not copy.sandbox:
        try:
            return commands.launchable(words, copy.folder)
        except UsageError as error:
            raise UsageError(f"{copy.name}: {error}") from None
    # Ask from the inside: that proves that the sandbox works, and reads nothing that a build has left.
    argv = tuple(copy.sandbox.interpreter if word == PYTHON else word for word in words)
    async with start(replace(copy, argv=("/bin/sh", "-c", _LOOK_FOR, argv[0]))) as probe:
        await probe.wait()
    if probe.returncode == _NOT_FOUND:
        raise UsageError(f"{copy.name}: cannot run {printable(argv[0])}: the sandbox has no such program")
    if probe.returncode:
        raise unavailable(probe.stderr or f"bubblewrap {probe.status}")
    return argv
