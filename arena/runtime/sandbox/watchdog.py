"""The limits on a sandbox as a whole, which the kernel gives an ordinary user no way to set."""

import os
import random
import re
import sys
from contextlib import suppress
from enum import Enum
from pathlib import Path

from arena.runtime.meter import read_proc, threads_of
from arena.runtime.sandbox.bubblewrap import MARK, MEGABYTE, WRITABLE, Sandbox
from arena.runtime.sandbox.installed import reachable


class Excess(Enum):
    """What a sandbox is killed for. The words are formatted with the sandbox."""

    MEMORY = "using more than {0.memory_mb} MB of memory"
    FILES = "making too many files"
    OFF_TURN = "running while it was not its turn"


def pause_s() -> float:
    """At random, so that a bot cannot rest whenever it is looked at."""
    return random.uniform(0.1, 0.3)


def enforce(sandbox: Sandbox, pid: int) -> Excess | None:
    """Return what to kill the sandbox that `pid` leads for, if anything."""
    if _memory(pid) > sandbox.memory_mb * MEGABYTE:
        return Excess.MEMORY
    if (root := root_of(pid)) and any(_is_littered(root / folder.lstrip("/")) for folder in WRITABLE):
        return Excess.FILES
    return None


def root_of(pid: int) -> Path | None:
    """The sandbox's own `/` as we can reach it, or None if it is not set up yet."""
    roots = (Path(f"/proc/{process}/task/{thread}/root") for process, thread in threads_of(pid))
    return next((root for root in roots if reachable(root / MARK.lstrip("/"))), None)


def _memory(pid: int) -> int:
    """In bytes, with shared mappings."""
    held: dict[int, int] = {}
    for process, thread in threads_of(pid):
        if not held.get(process):  # A process's first thread may have ended before the others.
            sizes = re.findall(
                rb"\n(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", read_proc(process, thread, "status")
            )
            held[process] = sum(map(int, sizes)) * 1024
    return sum(held.values())


def _is_littered(folder: Path) -> bool:
    """Whether it has more files than could each hold a byte. Empty ones take memory too."""
    if sys.platform == "linux":
        with suppress(OSError):
            disk = os.statvfs(folder)
            return not disk.f_flag & os.ST_RDONLY and disk.f_files - disk.f_ffree > disk.f_blocks
    return False
