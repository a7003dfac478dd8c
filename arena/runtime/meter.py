"""What Linux says of a process and its descendants: their threads, their CPU time, and their waits.

psutil has no waits, and to list a process's children it reads every process on the machine.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import trio

STOLEN_STEP_S = 0.01
"""The unit in which Linux tells of stolen time."""
_MOST_REMEMBERED = 1000
_CORE_AND_STOLEN = re.compile(rb"\ncpu(\d+)(?: \d+){7} (\d+) ")


def threads_of(pid: int) -> Iterator[tuple[int, int]]:
    """Yield each process with each of its threads. In a sandbox, no orphan leaves the tree."""
    pending = [pid]
    while pending:
        process = pending.pop()
        try:
            threads = os.listdir(f"/proc/{process}/task")  # noqa: PTH208 - this runs within turns
        except OSError:
            threads = [str(process)]  # It ended while we looked.
        for thread in map(int, threads):
            pending += map(int, read_proc(process, thread, "children").split())
            yield process, thread


def read_proc(process: int, thread: int, name: str) -> bytes:
    """One of a thread's files. It is empty if the thread has gone, and outside Linux."""
    return _read(f"/proc/{process}/task/{thread}/{name}")


def _read(path: str, most: int = 8192) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, most)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


class Reading(NamedTuple):
    """Seconds in all, so far."""

    cpu: float
    unseen: float
    """Those in which processes may have run and ended between two readings."""
    runnable: dict[int, float]
    """By thread, those in which it ran or waited for a core."""
    idle: float = 0
    """Of all the machine's cores."""
    tasks: int = 0
    """How many of the machine's threads are now running or waiting for a core."""

    def kept_waiting(self, since: "Reading", seconds: float, lost: float = 0) -> float:
        """Return for how long other programs kept these from running, in so many seconds.

        That is the time for which some thread could have run, less the time for which one did, so what is
        left is never less than their CPU time. Threads may have taken turns, or only held each other up. So
        their times add up only as far as the load explains them: while no core was idle, and up to an equal
        share for each task that wanted one. The `lost` seconds look like sleep, but were not their doing.
        """
        cpu = self.cpu - since.cpu
        times = [time - since.runnable.get(key, 0) for key, time in self.runnable.items()]
        in_turns = min(sum(times), seconds - (self.idle - since.idle), cpu * since.tasks)
        return max(min(max([in_turns, *times]) + lost, seconds) - cpu - (self.unseen - since.unseen), 0)


class Meter:
    """Remembers what it has seen of processes that have ended since.

    It leaves out the first `wrappers` generations, which must have one child each.
    """

    def __init__(self, pid: int, wrappers: int = 0) -> None:
        self.last = Reading(0, 0, {})
        self.threads: list[tuple[int, int]] = []
        """As of the last reading."""
        self._pid, self._wrappers = pid, wrappers
        self._cpu: dict[int, float] = {}
        self._clocks: dict[int, float] = {}
        """The CPU time of each process that was known, just before the last reading."""
        self._read_at = time.monotonic()

    def read(self, *, watchful: bool = False) -> Reading:
        """If `watchful`, take a process that has come or gone as a sign that others did both meanwhile."""
        now, (cpu, unseen, runnable, *_) = time.monotonic(), self.last
        clocks = {process: cpu_time(process) for process, thread in self.threads if thread == process}
        if clocks and clocks == self._clocks:  # None has run, so none has forked or ended a wait.
            self._read_at = now
            return self.last
        while self._wrappers and (children := read_proc(self._pid, self._pid, "children").split()):
            self._pid, self._wrappers = int(children[0]), self._wrappers - 1
        self._clocks, self.threads = clocks, list(threads_of(self._pid))
        processes = {process for process, _ in self.threads}
        if watchful and processes != clocks.keys():
            unseen += now - self._read_at
        runnable = dict(runnable)
        if len(runnable) > _MOST_REMEMBERED:
            runnable, self._cpu = {}, {key: self._cpu.get(key, 0) for key in processes}
        for process in processes:
            before = self._cpu.get(process, 0)
            self._cpu[process] = max(cpu_time(process), before)
            cpu += self._cpu[process] - before
        for process, thread in self.threads:
            if times := read_proc(process, thread, "schedstat").split():
                runnable[thread] = (int(times[0]) + int(times[1])) / 1e9
        self.last, self._read_at = Reading(cpu, unseen, runnable, *_load()), now
        return self.last

    def has_state(self, *states: bytes) -> bool:
        """Return whether any thread last seen has one: `R` if it runs or waits for a core, `T` if stopped."""
        stats = (read_proc(*thread, "stat").rpartition(b") ")[2] for thread in reversed(self.threads))
        return any(stat.startswith(states) for stat in stats)


class Stopwatch:
    """Counts the time for which processes run or sleep, by looking at them often.

    A wait for a core counts for only a tenth of its length, and a stall of our own for next to nothing.
    """

    def __init__(self, pid: int, look_s: float = 0.1) -> None:
        self.seconds = 0.0
        self._look_s = look_s
        self._meter = Meter(pid)
        self._meter.read()
        self._looked = time.monotonic()

    async def run_to(self, seconds: float) -> None:
        while self.seconds < seconds:
            await trio.sleep(self._look_s)
            self.look()

    def look(self) -> None:
        before, now = self._meter.last.cpu, time.monotonic()
        ran, passed, self._looked = self._meter.read().cpu - before, now - self._looked, now
        share = 0.1 if self._meter.has_state(b"R", b"T") else 1
        self.seconds += max(min(ran, passed), share * min(passed, 1.5 * self._look_s))


def cpu_time(process: int, *, user_only: bool = False) -> float:
    """With that of its threads that have ended. The clock is numbered as `clock_getcpuclockid` does it."""
    if sys.platform == "linux":
        with suppress(OSError):
            return time.clock_gettime(~process << 3 | (1 if user_only else 2))
    return 0


def own_wait() -> float:
    """For how long this thread has waited for a core, in all."""
    times = _read("/proc/thread-self/schedstat").split()
    return int(times[1]) / 1e9 if times else 0


def stolen_time() -> dict[int, float]:
    """By core, the time that a virtual machine's host has taken."""
    rows = _CORE_AND_STOLEN.findall(_read("/proc/stat", 1 << 16))
    return {int(cpu): int(steps) * STOLEN_STEP_S for cpu, steps in rows}


def _load() -> tuple[float, int]:
    """A reading's `idle` and `tasks`."""
    with suppress(IndexError):
        return float(_read("/proc/uptime").split()[1]), int(_read("/proc/loadavg").split()[3].split(b"/")[0])
    return 0, 0
