"""The lines of `--transcript`, and the file that they go to."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from arena.errors import UsageError
from arena.results.log.disk import writing
from arena.text import printable
from arena.tools.contest.batch import Said

STDERR = "!"
_LONGEST_LINE = 8192
_MOST_STDERR = 1 << 20


@contextmanager
def open_transcript(path: Path, *, append: bool = False) -> Iterator[TextIO]:
    """Open the file, or for `-` stderr. The caller flushes, and reports what goes wrong then."""
    if str(path) == "-":
        yield sys.stderr
        return
    with writing(path, UsageError):
        file = path.open("a" if append else "w", encoding="utf-8", newline="")
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


class Transcriber:
    """A bot process's dialogue, as lines for `--transcript`."""

    def __init__(self, label: str, report: Callable[[Said], None]) -> None:
        self._label = label
        self._report = report
        self._unfinished: dict[str, bytes] = defaultdict(bytes)
        self._stderr_left = _MOST_STDERR

    def tap(self, mark: str, data: bytes) -> None:
        *lines, rest = (self._unfinished[mark] + data).split(b"\n")
        self._unfinished[mark] = rest[:_LONGEST_LINE]
        if lines:
            self._report(Said("".join([self._line(mark, line) for line in lines])))

    def stderr(self, data: bytes) -> None:
        if self._stderr_left > 0:
            self.tap(STDERR, data[: self._stderr_left])
            self._stderr_left -= len(data)
            if self._stderr_left <= 0:
                self.tap(STDERR, b"\n(the rest of this process's stderr is left out)\n")

    def close(self) -> None:
        for mark, rest in self._unfinished.items():
            if rest:
                self._report(Said(self._line(mark, rest + b" (no newline)")))

    def _line(self, mark: str, line: bytes) -> str:
        text = line[:_LONGEST_LINE].removesuffix(b"\r").decode(errors="replace")
        return f"{self._label} {mark} {printable(text)}\n"
