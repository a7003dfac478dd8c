"""The files that a run writes for the user, and the lines of its transcript."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from arena.errors import UsageError
from arena.runner.batch import Said
from arena.text import printable

STDERR = "!"
_LONGEST_LINE = 8192
_MOST_STDERR = 1 << 20


@contextmanager
def output(path: Path, dash: TextIO, *, append: bool = False) -> Iterator[TextIO]:
    """`dash` is where `-` leads. The caller flushes, and reports what goes wrong then."""
    if str(path) == "-":
        yield dash
        return
    try:
        file = path.open("a" if append else "w", encoding="utf-8", newline="")
    except OSError as error:
        raise UsageError(cannot_write(path, error)) from None
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


def cannot_write(path: Path | None, error: OSError) -> str:
    return f"cannot write {error.filename or path}: {error.strerror}"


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
