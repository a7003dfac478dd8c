"""What a sandboxed build writes. It works in a folder of fixed size in memory, then copied to disk."""

import math
import os
import shutil
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from msgspec.structs import replace

from arena.errors import ArenaError
from arena.runtime.running.process import Running
from arena.runtime.sandbox.bubblewrap import BOT, MEGABYTE, Sandbox, hand_over
from arena.runtime.sandbox.watchdog import root_of

_BLOCK = 4096
_DEEPEST = 100


def with_room_for(sources: Path, sandbox: Sandbox) -> Sandbox:
    """The sandbox for a build, whose sources do not count against it."""
    size = sum(_on_disk(path.lstat().st_size) for path in sources.rglob("*"))
    return replace(sandbox.for_building(), build_mb=sandbox.build_mb + math.ceil(size / MEGABYTE))


@asynccontextmanager
async def kept(build: Running) -> AsyncIterator[None]:
    """Enter before closing the build's stdin, which it waits for. On success its folder replaces ours."""
    sandbox, root = build.program.sandbox, None
    while sandbox and build.returncode is None and not (root := root_of(build.pid)):  # noqa: ASYNC110
        await trio.sleep(0.01)
    if sys.platform != "linux" or not sandbox or not root:
        yield
        return
    folder = os.open(root / BOT.lstrip("/"), os.O_RDONLY)  # This keeps it in being once the sandbox has gone.
    try:
        yield
        if not os.fstatvfs(folder).f_bavail:
            raise _TooMuch(f"filled the {sandbox.build_mb} MB that its folder may hold")
        if build.returncode == 0:
            await trio.to_thread.run_sync(_replace, build.program.folder, folder, sandbox.build_mb)
    except _TooMuch as cause:
        raise ArenaError(f"the build of {build.program.name} {cause}", build.stderr) from None
    finally:
        os.close(folder)


class _TooMuch(Exception):
    """Its text follows `the build of NAME`."""


def _replace(target: Path, folder: int, megabytes: int) -> None:
    """No link is followed, even one that a dying process puts in a file's place as we copy."""
    if sys.platform != "linux":
        return
    room = megabytes * MEGABYTE

    def charge(size: int) -> None:
        nonlocal room
        room -= _on_disk(size)
        if room < 0:  # Sparse files and hard links take more on disk than they did in memory.
            raise _TooMuch(f"left more than the {megabytes} MB that its folder may hold")

    def copy_folder(source: int, place: Path) -> None:
        if len(place.parts) > len(target.parts) + _DEEPEST:
            raise _TooMuch(f"nested folders more than {_DEEPEST} deep")
        place.mkdir()
        for entry in list(os.scandir(source)):
            if entry.is_symlink():
                charge(0)
                (place / entry.name).symlink_to(os.readlink(entry.name, dir_fd=source))
            elif entry.is_dir() or entry.is_file():
                opened = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=source)
                try:
                    copy(opened, place / entry.name)
                finally:
                    os.close(opened)

    def copy(source: int, place: Path) -> None:
        facts = os.fstat(source)
        charge(facts.st_size)
        if stat.S_ISDIR(facts.st_mode):
            copy_folder(source, place)
            return
        with place.open("xb") as file:
            left = facts.st_size
            while left and (data := os.read(source, min(left, MEGABYTE))):
                left -= file.write(data)
        place.chmod(0o755 if facts.st_mode & 0o100 else 0o644)
        os.utime(place, ns=(facts.st_atime_ns, facts.st_mtime_ns))  # Python's compiled files go by this.

    shutil.rmtree(target)
    try:
        copy_folder(folder, target)
    except (_TooMuch, OSError):
        shutil.rmtree(target, ignore_errors=True)
        raise
    hand_over(target)


def _on_disk(size: int) -> int:
    return max(math.ceil(size / _BLOCK), 1) * _BLOCK
