"""The limits on a sandbox as a whole, which the kernel gives an ordinary user no way to set."""

import math
import os
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path

import trio

from arena.runtime.sandbox.bubblewrap import MARK, MEGABYTE, NICENESS, WRITABLE, Sandbox
from arena.runtime.sandbox.installed import reachable

_LOOK_SECONDS = 0.1, 0.3
"""At random, so that a bot cannot rest whenever it is looked at."""
_BUSY_THREADS = 2
_WEIGHT_PER_NICENESS = 1.25
_NICEST = 19


class Excess(Enum):
    """What a sandbox is killed for. The words are formatted with the sandbox."""

    MEMORY = "using more than {0.memory_mb} MB of memory"
    FILES = "making too many files"


async def pause() -> None:
    await trio.sleep(random.uniform(*_LOOK_SECONDS))


def enforce(sandbox: Sandbox, pid: int) -> Excess | None:
    """Hold the sandbox that `pid` leads to its share of the CPU. Returns what to kill it for, if anything."""
    threads = list(_threads(pid))
    _share_cpu(threads)
    if _memory(threads) > sandbox.memory_mb * MEGABYTE:
        return Excess.MEMORY
    if (root := root_of(pid)) and any(_is_littered(root / folder.lstrip("/")) for folder in WRITABLE):
        return Excess.FILES
    return None


def root_of(pid: int) -> Path | None:
    """The sandbox's own `/` as we can reach it, or None if it is not set up yet."""
    roots = (thread / "root" for thread in _threads(pid))
    return next((root for root in roots if reachable(root / MARK.lstrip("/"))), None)


def _threads(pid: int) -> Iterator[Path]:
    """Of a process and its descendants, in /proc. In a sandbox, no orphan leaves that tree."""
    pending = [pid]
    while pending:
        with suppress(OSError):  # It ended while we looked.
            for thread in Path(f"/proc/{pending.pop()}/task").iterdir():
                pending += map(int, _read(thread / "children").split())
                yield thread


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _memory(threads: list[Path]) -> int:
    """In bytes, with shared mappings."""
    held: dict[Path, int] = {}
    for thread in threads:
        if not held.get(thread.parent):  # A process's first thread may have ended before the others.
            sizes = re.findall(rb"\n(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", _read(thread / "status"))
            held[thread.parent] = sum(map(int, sizes)) * 1024
    return sum(held.values())


def _share_cpu(threads: list[Path]) -> None:
    """Lower the threads' priority until the busy ones together weigh about as much as `_BUSY_THREADS`.

    Nothing in the sandbox may raise it again. It costs a bot nothing while there are idle cores.
    """
    busy = sum(_read(thread / "stat").rpartition(b") ")[2].startswith(b"R") for thread in threads)
    if sys.platform == "linux" and busy > _BUSY_THREADS:
        steps = math.ceil(math.log(busy / _BUSY_THREADS, _WEIGHT_PER_NICENESS))
        niceness = min(os.nice(0) + NICENESS + steps, _NICEST)
        for number in (int(thread.name) for thread in threads):
            with suppress(OSError):
                if os.getpriority(os.PRIO_PROCESS, number) < niceness:
                    os.setpriority(os.PRIO_PROCESS, number, niceness)


def _is_littered(folder: Path) -> bool:
    """Whether it has more files than could each hold a byte. Empty ones take memory too."""
    if sys.platform == "linux":
        with suppress(OSError):
            disk = os.statvfs(folder)
            return not disk.f_flag & os.ST_RDONLY and disk.f_files - disk.f_ffree > disk.f_blocks
    return False
