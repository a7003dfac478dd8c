"""The cores on which sandboxed bots take their turns, one bot to a core."""

import ctypes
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

from arena.runtime.meter import own_wait, stolen_time, threads_of
from arena.runtime.sandbox.bubblewrap import NICENESS

LOOK_S = 0.01
QUICK_S = 0.002
"""To measure a turn this short, or to stop a sandbox after it, would cost more than the turn."""
_GIVE_WAY_S = 0.25
_NICER, _MUCH_NICER = 5, 10
"""Than a bot, for a process that gives way and for its children: a quarter and a tenth of a busy core."""
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_our_cpu = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: None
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
    is_quick: bool
    """Whether its turns have been far shorter than `QUICK_S` of late."""
    stolen: float
    """The seconds for which a virtual machine's host has taken away a core that it had."""

    def grant(self, cpu: int) -> None: ...

    def look(self, now: float) -> bool:
        """Called about every `LOOK_S`. Returns whether it is thinking on a core of its own."""


class Cores:
    """Grants each core to one user at a time, in the order of asking. Get it from `our_cores`.

    Quick users may follow each other on a core without a pause, as handing it over takes as long as a turn.
    """

    def __init__(self) -> None:
        self.most = cores()
        """Lower it in a process that is one of several."""
        self.waiting: dict[User, None] = {}
        self._cpus = set[int]()
        if sys.platform == "linux":
            self._cpus = os.sched_getaffinity(0)
        self._users: set[User] = set()
        self._claims: list[socket.socket] = []
        self.holders: dict[int, dict[User, float]] = {}
        """By claimed core, who has it and since when."""
        self._background: set[int] = set()
        self._is_looking = False
        self._due = self._looked = self._lateness = self._gave_way = 0.0
        self._stolen: dict[int, float] = {}
        self._waits = (own_wait(),) * 2
        """Ours in all, at the last two looks."""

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
            self.holders.clear()
            while self._claims:
                self._claims.pop().close()

    def request(self, user: User, now: float) -> None:
        if self.waiting or not self._grant(user, now):
            self.waiting[user] = None

    def release(self, user: User, cpu: int, now: float) -> None:
        del self.holders[cpu][user]
        while self.waiting and self._grant(first := next(iter(self.waiting)), now):
            del self.waiting[first]

    def move_to(self, cpu: int) -> None:
        """Do the work that a user causes on its own core, unless there is a free one.

        Linux would leave us where we last ran, which may be in the midst of another's turn.
        """
        if sys.platform == "linux" and sum(map(bool, self.holders.values())) >= self.most:
            allowed = os.sched_getaffinity(0)
            with suppress(OSError):
                os.sched_setaffinity(0, (cpu,))
                os.sched_setaffinity(0, allowed)

    def lag(self) -> float:
        """For how long this process has just been too busy to read its input."""
        now = time.monotonic()
        return max(now - self._due, self._lateness if now - self._looked < LOOK_S / 2 else 0)

    def waited(self) -> float:
        """For how long this process has just waited for a core, during which input may have come."""
        return own_wait() - self._waits[0]

    def count_stolen(self) -> None:
        before, self._stolen = self._stolen, stolen_time()
        for cpu, seconds in self._stolen.items():
            for user in self.holders.get(cpu, ()):
                user.stolen += seconds - before.get(cpu, seconds)

    @contextmanager
    def giving_way(self, pid: int) -> Iterator[None]:
        """Lower the priority of a process that leads a session, and of its descendants, once bots think."""
        self._background.add(pid)
        if time.monotonic() - self._gave_way < 2 * _GIVE_WAY_S:  # A short build would end before the next.
            _give_way(pid)
        try:
            yield
        finally:
            self._background.remove(pid)

    def _grant(self, user: User, now: float) -> bool:
        # A quick turn on the core that we are on would hold us up, and with us all the others.
        cpu, ours = user.cpu, _our_cpu() if user.is_quick and self.most > 1 else None
        if cpu is None or cpu == ours or (self.holders[cpu] and not self._is_open(cpu, user, now)):
            cpus = (cpu for cpu in self.holders if self._is_open(cpu, user, now))
            cpu = min(cpus, key=lambda cpu: (cpu == ours, len(self.holders[cpu])), default=None)
        if cpu is None:
            if len(self.holders) >= self.most:
                return False
            cpu = self._claim()
        self.holders[cpu][user] = now
        user.grant(cpu)
        return True

    def _is_open(self, cpu: int, user: User, now: float) -> bool:
        for first, since in self.holders[cpu].items():
            return user.is_quick and first.is_quick and now - since < QUICK_S
        return True

    def _claim(self) -> int:
        """Choose the core that the fewest of the machine's arenas have. A claim is a bound socket's name."""
        if sys.platform != "linux":
            raise NotImplementedError
        cpus, claim = [cpu for cpu in self._cpus if cpu not in self.holders], socket.socket(socket.AF_UNIX)
        random.shuffle(cpus)  # Containers cannot see each other's claims.
        for rank, cpu in ((rank, cpu) for rank in range(64) for cpu in cpus):
            with suppress(OSError):
                claim.bind(f"\0arena-core-{cpu}-{rank}")
                break
        self._claims.append(claim)
        self.holders[cpu] = {}
        return cpu

    async def _keep_looking(self) -> None:
        while self._users:
            pause = LOOK_S * random.uniform(0.5, 1.5)  # So that a bot cannot hide between two looks.
            self._due = time.monotonic() + pause
            await trio.sleep(pause)
            self._looked = now = time.monotonic()
            self._lateness, self._waits = now - self._due, (self._waits[1], own_wait())
            self.count_stolen()
            thinking = [user.look(now) for user in list(self._users)]
            if any(thinking) and now - self._gave_way > _GIVE_WAY_S:
                self._gave_way = now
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
        for process, thread in threads_of(pid):
            nicer = _NICER if process == pid else _MUCH_NICER
            niceness = min(os.nice(0) + NICENESS + nicer, 19)
            with suppress(OSError):  # It has gone, or another session was changed a moment ago.
                if os.getpriority(os.PRIO_PROCESS, thread) < niceness:
                    os.setpriority(os.PRIO_PROCESS, thread, niceness)
                session = Path(f"/proc/{process}/autogroup")
                if process == thread and session.read_bytes().endswith(b" nice 0\n"):
                    session.write_bytes(b"%d" % nicer)
