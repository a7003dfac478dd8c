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

_MOST_STOLEN_S = 0.5
_tgkill = getattr(ctypes.CDLL(None), "tgkill", None) if sys.platform == "linux" else None


class Stopper:
    """It does nothing to a bot that is not sandboxed."""

    def __init__(self, process: Running, meter: Meter) -> None:
        self.is_stopped = False
        self._process = process
        self._meter = meter
        self._counted = monotonic()
        self._used: dict[int, float] = {}
        """By process, its CPU time in user mode at the last check."""
        self._stolen = 0.0
        """Such time in all, less the time for which it was not stopped."""

    def stop(self) -> None:
        if sys.platform == "linux" and self._process.program.sandbox and not self.is_stopped:
            self._signal(signal.SIGSTOP)
            # One thread of a process gets that signal, and the others would run on until it had had a core.
            for process, thread in self._meter.threads:
                if thread != process and _tgkill:
                    _tgkill(process, thread, signal.SIGSTOP)
            self._count()
            self.is_stopped = True

    def resume(self) -> None:
        if sys.platform == "linux":
            self._count()
            self.is_stopped = False
            self._signal(signal.SIGCONT)

    def kill(self) -> None:
        if sys.platform == "linux":
            self._signal(signal.SIGKILL)

    def check(self) -> None:
        """Neither a stop that came late nor a system call that ran on after one is the bot's fault."""
        before, processes = self._used, {process for process, _ in self._meter.threads}
        self._used = {process: cpu_time(process, user_only=True) for process in processes}
        self._count()
        used = sum(max(time - before.get(process, 0), 0) for process, time in self._used.items())
        self._stolen = max(self._stolen + used, 0)
        if self._stolen > _MOST_STOLEN_S:
            self._process.kill_for(Excess.OFF_TURN)

    def _count(self) -> None:
        now = monotonic()
        if not self.is_stopped:
            self._stolen -= now - self._counted
        self._counted = now

    def _signal(self, number: int) -> None:
        if sys.platform == "linux" and self._process.program.sandbox and self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, number)
