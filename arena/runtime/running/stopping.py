"""Stopping a sandbox between its turns, and killing one that undoes its stop."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from time import monotonic

from arena.runtime.meter import Meter, cpu_time
from arena.runtime.running.process import Running
from arena.runtime.sandbox.watchdog import Excess

_STOP_S = 0.00005
"""The CPU time that a thread takes to stop."""
_FORGIVEN_SHARE = 0.01
"""Of a core, for errors of measurement."""
_MOST_UNEARNED_S = 0.5
_tgkill = getattr(ctypes.CDLL(None), "tgkill", None) if sys.platform == "linux" else None


class Stopper:
    """It does nothing to a bot that is not sandboxed."""

    def __init__(self, process: Running, meter: Meter) -> None:
        self.is_stopped = False
        self._process = process
        self._meter = meter
        self._checked = self._counted = monotonic()
        self._allowed = 0.0
        """The CPU time that it may have used by `_counted`, since the last check."""
        self._user: dict[int, float] = {}
        """By process, its CPU time in user mode at the last check."""
        self._unearned = 0.0

    def stop(self) -> None:
        if sys.platform == "linux" and self._process.program.sandbox and not self.is_stopped:
            self._signal(signal.SIGSTOP)
            # One thread of a process gets that signal, and the others would run on until it had had a core.
            for process, thread in self._meter.threads:
                if thread != process and _tgkill:
                    _tgkill(process, thread, signal.SIGSTOP)
            self._count()
            self._allowed += _STOP_S * len(self._meter.threads)
            self.is_stopped = True

    def resume(self) -> None:
        if sys.platform == "linux":
            self._count()
            self.is_stopped = False
            self._signal(signal.SIGCONT)

    def kill(self) -> None:
        if sys.platform == "linux":
            self._signal(signal.SIGKILL)

    def check(self, cpu: float) -> None:
        """Take its CPU time since the last check. What it used before a late stop is not its fault.

        Nor is a system call that ran on after one, so only user time counts. Linux samples that at its ticks,
        which can make it more than the whole.
        """
        before, processes = self._user, {process for process, _ in self._meter.threads}
        self._user = {process: cpu_time(process, user_only=True) for process in processes}
        user = sum(max(time - before.get(process, 0), 0) for process, time in self._user.items())
        self._count()
        forgiven = (self._counted - self._checked) * _FORGIVEN_SHARE
        self._unearned = max(self._unearned - forgiven, 0) + max(min(user, cpu) - self._allowed, 0)
        self._checked, self._allowed = self._counted, 0
        if self._unearned > _MOST_UNEARNED_S:
            self._process.kill_for(Excess.OFF_TURN)

    def _count(self) -> None:
        now = monotonic()
        if not self.is_stopped:
            self._allowed += now - self._counted
        self._counted = now

    def _signal(self, number: int) -> None:
        if sys.platform == "linux" and self._process.program.sandbox and self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, number)
