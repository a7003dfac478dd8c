"""The server's child process, `python -m arena.ladder.keeper DATA`: it does the heavy work on the log.

It keeps the index current, refits the ratings and gzips finished files. Each line on its stdout is a JSON
list of all standings: first those last stored, then one after each refit. It exits when its stdin closes.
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

from arena.ladder.index.database import INDEX
from arena.ladder.index.query import Index
from arena.ratings.standing import Standing
from arena.records.files import MATCHES
from arena.stderr import warn

_SHORTEST_WAIT, _LONGEST_WAIT = 0.2, 2.0
_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(data: Path) -> None:
    # Ctrl-C reaches the whole group; the server says when to go.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(10)
    closed = threading.Event()
    threading.Thread(target=_wait_for_end_of_input, args=(closed,), daemon=True).start()
    (data / MATCHES).mkdir(parents=True, exist_ok=True)

    def publish(standings: list[Standing]) -> None:
        line = memoryview(msgspec.json.encode(standings) + b"\n")
        try:
            while line:
                line = line[os.write(sys.stdout.fileno(), line) :]
        except OSError:
            closed.set()

    stored = []
    with suppress(sqlite3.DatabaseError, msgspec.DecodeError):
        stored = Index(data / INDEX).standings()
    publish(stored)

    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # numpy reads these as it is imported.
    from arena.ladder.index.upkeep import REST_FACTOR, Upkeep

    upkeep = Upkeep(data, publish, warn)
    while not closed.is_set():
        began = time.thread_time()
        for _ in upkeep.work():
            if closed.is_set():
                return
        # Even finding nothing to do takes a while among years of files, so a large log is polled less often.
        closed.wait(min(_SHORTEST_WAIT + REST_FACTOR * (time.thread_time() - began), _LONGEST_WAIT))


def _wait_for_end_of_input(closed: threading.Event) -> None:
    with suppress(OSError):
        while os.read(sys.stdin.fileno(), 1024):
            pass
    closed.set()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
