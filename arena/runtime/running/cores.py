"""The cores on which sandboxed bots take their turns, one bot to a core."""

import os
import random
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import trio

from arena.runtime.meter import threads_of
from arena.runtime.sandbox.bubblewrap import NICENESS

LOOK_S = 0.01
_GIVE_WAY_S = 0.25
_NICER = 10
"""How much nicer than a bot is whatever gives way to it. That leaves it a tenth of a busy core."""
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_OURS = trio.lowlevel.RunVar["Cores | None"]("cores", None)


def cores() -> int:
    """How many this process may keep busy. A container sees all of its host's, whatever its quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # With no quota, the file says `max`.
        quota, period = map(int, _CPU_QUOTA.read_bytes().split())
        return max(min(allowed, quota // period), 1)
    return allowed


class User(Protocol):
    cpu: int | None
    """The core that it last had."""

    def grant(self, cpu: int) -> None: ...

    def look(self, now: float) -> bool:
        """Called about every `LOOK_S`. Returns whether it is thinking on a core of its own."""


class Cores:
    """Grants each core to one user at a time, in the order of asking. Get it from `our_cores`."""

    def __init__(self) -> None:
        self.most = cores()
        """Lower it in a process that is one of several."""
        self.waiting: dict[User, None] = {}
        self._cpus = os.sched_getaffinity(0) if sys.platform == "linux" else set[int]()
        self._users: set[User] = set()
        self._claims: dict[int, socket.socket] = {}
        self._free: list[int] = []
        self._background: set[int] = set()
        self._is_looking = False
        self._due = self._looked = self._lateness = 0.0

    def add(self, user: User) -> None:
        self._users.add(user)
        if not self._is_looking:
            self._is_looking = True
            trio.lowlevel.spawn_system_task(self._keep_looking)

    def remove(self, user: User) -> None:
        """It must have released its core."""
        self._users.discard(user)
        self.waiting.pop(user, None)
        if not self._users:
            self._free.clear()
            while self._claims:
                self._claims.popitem()[1].close()

    def request(self, user: User) -> None:
        free = self._free
        if not free and len(self._claims) < self.most:
            free.append(self._claim())
        if free:
            free.remove(cpu := user.cpu if user.cpu is not None and user.cpu in free else free[0])
            user.grant(cpu)
        else:
            self.waiting[user] = None

    def release(self, cpu: int) -> None:
        if self.waiting:
            del self.waiting[user := next(iter(self.waiting))]
            user.grant(cpu)
        else:
            self._free.append(cpu)

    def lag(self) -> float:
        """For how long this process has just been too busy to read its input."""
        now = time.monotonic()
        return max(now - self._due, self._lateness if now - self._looked < LOOK_S / 2 else 0)

    @contextmanager
    def giving_way(self, pid: int) -> Iterator[None]:
        """Lower the priority of a process that leads a session, and of its descendants, once bots think."""
        self._background.add(pid)
        try:
            yield
        finally:
            self._background.remove(pid)

    def _claim(self) -> int:
        """Choose the core that the fewest of the machine's arenas have. A claim is a bound socket's name."""
        if sys.platform != "linux":
            raise NotImplementedError
        cpus, claim = [cpu for cpu in self._cpus if cpu not in self._claims], socket.socket(socket.AF_UNIX)
        random.shuffle(cpus)  # Containers cannot see each other's claims.
        for rank, cpu in ((rank, cpu) for rank in range(64) for cpu in cpus):
            with suppress(OSError):
                claim.bind(f"\0arena-core-{cpu}-{rank}")
                break
        self._claims[cpu] = claim
        return cpu

    async def _keep_looking(self) -> None:
        gave_way = 0.0
        while self._users:
            pause = LOOK_S * random.uniform(0.5, 1.5)  # So that a bot cannot hide between two looks.
            self._due = time.monotonic() + pause
            await trio.sleep(pause)
            self._looked = now = time.monotonic()
            self._lateness = now - self._due
            thinking = [user.look(now) for user in list(self._users)]
            if any(thinking) and now - gave_way > _GIVE_WAY_S:
                gave_way = now
                for pid in self._background:
                    _give_way(pid)
        self._is_looking = False


def our_cores() -> Cores:
    """Return those of this Trio run."""
    if not (ours := _OURS.get()):
        _OURS.set(ours := Cores())
    return ours


def _give_way(pid: int) -> None:
    """Linux may share the CPU among sessions first, and then only a session's own niceness counts."""
    if sys.platform == "linux":
        niceness = min(os.nice(0) + NICENESS + _NICER, 19)
        for process, thread in threads_of(pid):
            with suppress(OSError):  # It has gone, or another session was changed a moment ago.
                if os.getpriority(os.PRIO_PROCESS, thread) < niceness:
                    os.setpriority(os.PRIO_PROCESS, thread, niceness)
                session = Path(f"/proc/{process}/autogroup")
                if process == thread and session.read_bytes().endswith(b" nice 0\n"):
                    session.write_bytes(b"%d" % _NICER)
