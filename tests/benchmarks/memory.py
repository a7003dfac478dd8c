"""The memory of a process and its descendants, from Linux's /proc."""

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
