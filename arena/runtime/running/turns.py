"""The fair clock: a bot is charged for its own thinking and sleeping, and a sandbox runs only on its turn.

docs/reference/sandbox.md has the rule, and docs/architecture.md the design.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from arena.core.protocol.lines import parse_line
from arena.core.protocol.usage import Usage, turn_news
from arena.runtime.meter import STOLEN_STEP_S, Meter, Reading
from arena.runtime.running.cores import LOOK_S, QUICK_S, our_cores
from arena.runtime.running.process import Running
from arena.runtime.running.stopping import Stopper
from arena.runtime.sandbox import watchdog
from arena.runtime.sandbox.bubblewrap import wrappers

_FRESH_S = 0.01
"""How long a bot may run before a reading is too old to start a turn from."""
_REST_S = 0.5
"""Between two readings of a sandbox that has no core."""
_READINGS_SHARE = 0.01
"""Of a core, at most, for the readings within a turn."""
_SLICE_S = 0.1
"""How long a sandbox may keep others waiting while it starts or exits, or plays several tables."""
_OFF_TURN_SHARE = 0.01
"""Of a core, which a sandbox may use before it is stopped even after its quick turns."""
_MOST_LATE = 8


@dataclass(slots=True)
class _Turn:
    """How things stood when it opened."""

    match: bytes
    opened: float
    ran: float
    stolen: float
    reading: Reading
    ran_at_reading: float


class TurnTimer:
    """Stands between a server and a bot's process, on Linux, and follows the turns in their lines.

    Pass all the server's lines to `send`, and all the bot's to `heard`. `write` must not wait.
    """

    def __init__(self, process: Running, write: Callable[[bytes], None]) -> None:
        self.cpu: int | None = None
        self.is_quick = False
        self.stolen = 0.0
        self._usual_s = QUICK_S
        """A moving average of how long it keeps a core."""
        self._process = process
        self._write = write
        self._is_confined = process.program.sandbox is not None
        self._cores = our_cores()
        self._turns: dict[str, _Turn] = {}
        self._ids: dict[bytes, str] = {}
        """Of the open turns, by match."""
        self._late: dict[str, _Turn] = {}
        """The latest turns that ended with no reply."""
        self._unsent = b""
        self._is_playing = False
        """It is neither starting nor exiting."""
        self._has_thought = False
        """It was stopped after its last reading, with threads whose waits that may have missed."""
        self._granted = None if self._is_confined else monotonic()
        """Since when it has had a core. One that is not confined always has."""
        self._ran = self._released = 0.0
        """For how long it had one before that, and until when."""
        self._meter = Meter(process.pid, wrappers() if self._is_confined else 0)
        self._stopper = Stopper(process, self._meter)
        self._read_at, self._ran_at_reading, self._next_sample = monotonic(), 0.0, 0.0
        self._reported = 0.0
        """The CPU time that a `Usage` has covered."""
        self._off_turn = 0.0
        """The CPU time that it has used with no core granted, beyond its share."""
        self._next_limits, self._cpu_at_limits = watchdog.pause_s(), 0.0
        process.is_timed = True
        self._cores.add(self)
        self._stopper.stop()  # So that no process is forked while they are being pinned.
        self._meter.read()
        self._settle(monotonic())

    def send(self, data: bytes) -> None:
        """Whole lines. A sandbox gets its `TURN`, and whatever follows, only with a core."""
        now = monotonic()
        for number, match, verb in turn_news(data):
            if match in self._ids:
                turn_id = self._ids.pop(match)
                self._late[turn_id], self._reported = self._turns.pop(turn_id), self._meter.last.cpu
                if len(self._late) > _MOST_LATE:
                    del self._late[next(iter(self._late))]
            if number:
                if (ran := self._run_time(now)) - self._ran_at_reading > _FRESH_S:
                    self._measure(now)
                self._ids[match] = turn_id = number.decode()
                self._turns[turn_id] = _Turn(
                    match, now, ran, self.stolen, self._meter.last, self._ran_at_reading
                )
            elif verb and self._is_playing != (verb == b"QUEUED"):
                self._is_playing = not self._is_playing
                self._reported = self._measure(now).cpu
        if self._granted is None and self._turns and self._is_playing:
            self._unsent += data
        else:
            self._write(self._unsent + data)
            self._unsent = b""
        if self._is_confined:
            self._settle(now)

    def heard(self, lines: Iterable[str], lag: float, *, every: bool = False) -> list[Usage]:
        """Return what the turns took that these lines answer, which came `lag` seconds ago.

        Quick ones are left out, unless `every` is given: the wall's clock is as good for those.
        """
        now, turns, slow = monotonic(), self._turns, []
        for text in lines:
            if (turn_id := text.rpartition(" id=")[2]) not in turns:
                turn_id = parse_line(text).keys.get("id", "")
            if turn := turns.pop(turn_id, None):
                del self._ids[turn.match]
            elif not (turn := self._late.pop(turn_id, None)):
                continue
            # One in so many carries the CPU time of the quick turns before it.
            if every or now - turn.opened > QUICK_S or self._meter.last.cpu - self._reported > QUICK_S:
                slow.append((turn_id, turn))
        usages = self._answered(slow, now, lag) if slow else []
        if self._is_confined:
            self._settle(now, may_interrupt=bool(slow))
        return usages

    def at_most(self) -> list[Usage]:
        """Return the most that each open turn has taken. It needs no reading, so costs a turn nothing."""
        return self._usages(monotonic() - self._cores.lag())

    def at_least(self) -> list[Usage]:
        """Return the least that each open turn has taken, so that a timeout that is ruled on it is sure."""
        if not self._turns or self._granted is None:
            return self.at_most()
        now, lag = monotonic(), self._cores.lag()  # The bot may reply while we wait to read it.
        was_runnable = self._meter.has_state(b"R")
        self._measure(now)
        self._cores.count_stolen()
        usages = self._usages(now - lag)
        if not (was_runnable or self._meter.has_state(b"R")):
            return usages
        # Linux counts a wait only once it is over, so only the time that it has run is certain.
        last, starts = self._meter.last, (turn.reading for turn in self._turns.values())
        return [
            usage._replace(charged=min(usage.charged, last.cpu - start.cpu + last.unseen - start.unseen))
            for usage, start in zip(usages, starts, strict=True)
        ]

    def dismiss(self) -> None:
        """Nothing more is written. Let the bot run, so that it can exit."""
        self._write, self._is_playing = lambda data: None, False
        if self._is_confined:
            self._settle(monotonic())

    def close(self) -> None:
        """A sandbox that has not exited by now is killed, as it would otherwise run on in others' turns."""
        self._stopper.kill()
        if self._is_confined and self._granted is not None:
            self._release(monotonic())
        self._cores.remove(self)

    def grant(self, cpu: int) -> None:
        if cpu != self.cpu:
            self.cpu = cpu
            self._pin(self._meter.threads)
        if self._has_thought:
            self._measure(monotonic())
        if self._unsent:
            self._write(self._unsent)
            self._unsent = b""
        if self._stopper.is_stopped:
            self._stopper.resume()
        self._granted = monotonic()

    def look(self, now: float) -> bool:
        if self._granted is None:
            if now - self._released > QUICK_S:
                self._stopper.stop()
            if now - self._read_at > _REST_S and self._measure(now).cpu > self._cpu_at_limits:
                self._enforce_limits(now)
            return False
        if not self._is_confined:
            return False
        if self._run_time(now) > self._next_limits:
            self._enforce_limits(now)
        if now - self._granted < QUICK_S:
            return False
        if now < self._next_sample:
            return self._is_playing
        self._measure(now)
        self._stopper.resume()  # A process is born stopped if both signals come while it is forked.
        # One that sleeps while it starts or exits has no use for the rest of its slice.
        is_idle = not self._is_playing and self._cores.waiting and not self._meter.has_state(b"R")
        assert self.cpu is not None
        if is_idle or len(self._cores.holders[self.cpu]) > 1:  # Or it was expected to be quick.
            self._usual_s = max(self._usual_s, QUICK_S)
            self._release(now)
        self._settle(now, may_interrupt=not self._is_playing)
        return self._is_playing

    def _settle(self, now: float, *, may_interrupt: bool = False) -> None:
        """Ask for a core, or give it back, as the bot now needs."""
        cores, needs_one = self._cores, bool(self._turns) or not self._is_playing
        if self._granted is not None and (
            not needs_one or (may_interrupt and cores.waiting and now - self._granted > _SLICE_S)
        ):
            self._release(now)
        if self._granted is None:
            if not needs_one:
                cores.waiting.pop(self, None)
            elif self not in cores.waiting:
                cores.request(self, now)

    def _release(self, now: float) -> None:
        assert self._granted is not None
        assert self.cpu is not None
        held, self._granted = max(now - self._granted, 0), None
        self._ran, self._released = self._ran + held, now
        self._usual_s += (held - self._usual_s) / 10
        self.is_quick = self._usual_s < QUICK_S / 2
        self._has_thought = held > _FRESH_S
        # After a quick turn it is most likely waiting for input, and the next look stops it.
        if held > QUICK_S or self._off_turn > QUICK_S:
            self._stopper.stop()
            self._cores.move_to(self.cpu)
        self._cores.release(self, self.cpu, now)

    def _run_time(self, now: float) -> float:
        return self._ran if self._granted is None else self._ran + max(now - self._granted, 0)

    def _answered(self, turns: list[tuple[str, _Turn]], now: float, lag: float) -> list[Usage]:
        unread = 0.0
        if self._run_time(now) - turns[0][1].ran > QUICK_S / 2:
            unread = min(max(self._cores.waited() - lag, 0), LOOK_S)
            self._measure(now)
            self._cores.count_stolen()
        usages = [self._usage(turn_id, turn, now - lag, unread) for turn_id, turn in turns]
        self._reported = self._meter.last.cpu
        return usages

    def _usages(self, now: float) -> list[Usage]:
        return [self._usage(turn_id, turn, now) for turn_id, turn in self._turns.items()]

    def _usage(self, turn_id: str, turn: _Turn, now: float, unread: float = 0) -> Usage:
        last, ran = self._meter.last, self._run_time(now)
        # Linux may count stolen time as CPU time, so all but its rounding can come off that too.
        stolen = self.stolen - turn.stolen
        seconds = ran - turn.ran_at_reading + max(stolen - STOLEN_STEP_S, 0)
        waited = last.kept_waiting(turn.reading, seconds, lost=stolen + unread)
        charged, cpu = max(ran - turn.ran - waited, 0), last.cpu - min(turn.reading.cpu, self._reported)
        return Usage(turn_id, charged, cpu, max(now - turn.opened - charged, 0))

    def _measure(self, now: float) -> Reading:
        self._join()
        meter, began = self._meter, monotonic()
        before, known = meter.last, set(meter.threads)
        reading, ran = meter.read(watchful=self._is_confined and bool(self._turns)), self._run_time(now)
        if self._is_confined:
            self._pin(thread for thread in meter.threads if thread not in known)
            self._off_turn = max(self._off_turn - (now - self._read_at) * _OFF_TURN_SHARE, 0)
            self._off_turn += max(reading.cpu - before.cpu - (ran - self._ran_at_reading), 0)
            self._stopper.check(reading.cpu - before.cpu)
        for turn in self._turns.values():
            if turn.ran == ran:  # It has had no core in this turn yet.
                turn.reading, turn.ran_at_reading = reading, ran
        self._read_at, self._ran_at_reading, self._has_thought = now, ran, False
        self._next_sample = now + (monotonic() - began) / _READINGS_SHARE
        return reading

    def _enforce_limits(self, now: float) -> None:
        """A sandbox grows only while it runs, so its run time says when to look again."""
        self._join()
        self._process.enforce_limits()
        self._next_limits = self._run_time(now) + watchdog.pause_s()
        self._cpu_at_limits = self._meter.last.cpu

    def _join(self) -> None:
        """The cost of a look at a sandbox grows with its threads, so no rival's core should bear it."""
        if self.cpu is not None and self in self._cores.holders.get(self.cpu, ()) and not self.is_quick:
            self._cores.move_to(self.cpu)

    def _pin(self, threads: Iterable[tuple[int, int]]) -> None:
        if sys.platform == "linux" and self.cpu is not None:
            for _, thread in threads:
                with suppress(OSError):
                    os.sched_setaffinity(thread, (self.cpu,))
