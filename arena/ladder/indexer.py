"""The server's child process, `python -m arena.ladder.indexer DATA`: it does the heavy work on the log.

It keeps the index current, refits the live ratings and gzips finished files. Each line on its stdout is an
`IndexerReport`, and it exits when nobody reads those. It never reads stdin: on Windows, a thread that waits
there hangs the import of numpy.
"""

import os
import signal
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from arena.core.standing import Standing
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.runtime.children import claim_stdout, write_fully

_SHORTEST_WAIT, _LONGEST_WAIT = 0.2, 2.0
_BEAT_S = 0.25
_LONGEST_STEP_S = 1800
_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class IndexerReport(msgspec.Struct, omit_defaults=True):
    """An empty one says only that the indexer is alive."""

    standings: list[Standing] | None = None
    """All of them: first those last stored, then after each refit."""
    troubles: dict[str, str] | None = None
    """All of them, by key."""
    mended: str | None = None


class _Reporter:
    def __init__(self) -> None:
        self.unheard = threading.Event()
        self.last_step = time.monotonic()
        self._output = claim_stdout()
        self._lock = threading.Lock()

    def send(self, report: IndexerReport) -> None:
        line = msgspec.json.encode(report) + b"\n"
        try:
            with self._lock:
                write_fully(self._output, line)
        except OSError:
            self.unheard.set()

    def beat(self) -> None:
        """In a thread, as a fit can be long. It falls silent if the work hangs, so that we are restarted."""
        while not self.unheard.wait(_BEAT_S):
            if time.monotonic() - self.last_step < _LONGEST_STEP_S:
                self.send(IndexerReport())


def main(data: Path) -> None:
    # Ctrl-C reaches the whole group; the server says when to go.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(10)
    reporter = _Reporter()
    threading.Thread(target=reporter.beat, daemon=True).start()
    with suppress(sqlite3.DatabaseError, msgspec.DecodeError):
        if stored := Index(data / INDEX).standings():
            reporter.send(IndexerReport(standings=stored))

    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # numpy reads these as it is imported.
    from arena.results.index.live_ratings import REST_FACTOR, Upkeep

    upkeep = Upkeep(
        data,
        lambda rows: reporter.send(IndexerReport(standings=rows)),
        lambda text: reporter.send(IndexerReport(mended=text)),
    )
    told = None
    while not reporter.unheard.is_set():
        began, reporter.last_step = time.thread_time(), time.monotonic()
        for _ in upkeep.work():
            reporter.last_step = time.monotonic()
            if reporter.unheard.is_set():
                return
        if told != (told := upkeep.troubles()):
            reporter.send(IndexerReport(troubles=told))
        # Even finding nothing to do takes a while among years of files, so a large log is polled less often.
        reporter.unheard.wait(min(_SHORTEST_WAIT + REST_FACTOR * (time.thread_time() - began), _LONGEST_WAIT))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
