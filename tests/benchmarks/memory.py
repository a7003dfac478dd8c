"""The memory of a process and its descendants, from Linux's /proc."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


def megabytes(pid, field="Rss"):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def family_megabytes(pid):
    """Shared pages are divided among those who share them."""
    try:
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return megabytes(pid, "Pss") + sum(map(family_megabytes, children.split()))
    except (ProcessLookupError, FileNotFoundError):
        return 0  # It has just ended.


@dataclass
class Peaks:
    own: float = 0
    family: float = 0


@contextmanager
def peaks_of(pid):
    """Looks five times a second: a refit's peak is brief."""
    peaks, done = Peaks(), threading.Event()

    def look():
        while not done.wait(0.2):
            peaks.own = max(peaks.own, megabytes(pid))
            peaks.family = max(peaks.family, family_megabytes(pid))

    looker = threading.Thread(target=look)
    looker.start()
    try:
        yield peaks
    finally:
        done.set()
        looker.join()
