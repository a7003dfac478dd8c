"""What a run shows on stderr while it plays."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

from arena.errors import ArenaError
from arena.text import printable

_FIRST_PLAIN_S = 5
_PLAIN_EVERY_S = 30
_QUOTED_LINES = 8


def quote(output: str) -> list[str]:
    """The end of a bot's or a compiler's output, to go under a line about it."""
    return [f"  | {printable(line[:300])}" for line in output.splitlines()[-_QUOTED_LINES:]]


def _roughly(seconds: float) -> str:
    unit, size = ("s", 1) if seconds < 90 else ("min", 60) if seconds < 90 * 60 else ("h", 3600)
    return f"{max(round(seconds / size), 1):,} {unit}"


def _discard(stream: TextIO) -> None:
    """Send what is left for a stream that has failed nowhere, or Python would fail again as it exits."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)


@contextmanager
def printing(what: str) -> Iterator[None]:
    """Around the printing of a result. Raises ArenaError if stdout fails."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has had all that it wants.
            raise ArenaError(f"cannot print {what}: {error.strerror}") from None


class RaisingConsole(Console):
    """When its reader has gone, Rich's own ends the program."""

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class Display:
    """A progress bar in a terminal, and anywhere else a plain line now and then."""

    def __init__(self) -> None:
        self._console = RaisingConsole(stderr=True)
        self._bar: Progress | None = None
        self.status = ""
        """The latest, with the time left if that is known."""
        self._next_line = self._began = 0.0
        self._done_before = self._total = 0
        self.shows_progress = True

    def say(self, text: str, output: str = "") -> None:
        lines = Text("\n".join([printable(text), *quote(output)]))
        try:
            self._console.print(lines, soft_wrap=not self._console.is_terminal)
        except OSError:  # The run matters more than the news of it.
            _discard(sys.stderr)

    def begin(self, total: int | None, done: int = 0, status: str = "") -> None:
        """Start showing progress. `total` is None when there is no knowing how long it will take."""
        self.end()
        self.status, self._total, self._done_before = status, total or 0, done
        self._began = time.monotonic()
        self._next_line = self._began + _FIRST_PLAIN_S
        if self._console.is_interactive and self.shows_progress:
            clock = TimeRemainingColumn() if total else TimeElapsedColumn()
            columns = BarColumn(bar_width=20), clock, TextColumn("{task.description}", markup=False)
            self._bar = Progress(*columns, console=self._console, transient=True, refresh_per_second=5)
            self._bar.add_task(status, total=total, completed=done)
            self._bar.start()

    def update(self, done: int, status: str) -> None:
        now, self.status = time.monotonic(), status
        if self._done_before < done < self._total:
            left = (now - self._began) * (self._total - done) / (done - self._done_before)
            self.status += f", about {_roughly(left)} left"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, description=status)
        elif self.shows_progress and now > self._next_line:
            self._next_line = now + _PLAIN_EVERY_S
            self.say(self.status)

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
