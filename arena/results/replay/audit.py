"""Verifying whole logs."""

from collections.abc import Callable, Iterable

from arena.core.referee.rerun import BadRecord, verify
from arena.errors import ArenaError
from arena.results.log.files import Source
from arena.results.log.parse import MAX_WARNINGS
from arena.results.log.read import Warn, read_records
from arena.text import plural, printable, shortened


def audit(sources: Iterable[Source], report: Callable[[str], None], warn: Warn) -> int:
    """Report each match that does not hold, and return how many there are in all.

    Raises ArenaError unless there is a match, every match holds and every line can be read.
    """
    matches = failed = damaged = 0

    def note_damage(warning: str) -> None:
        nonlocal damaged
        damaged += 1
        warn(warning)

    for matches, record in enumerate(read_records(sources, note_damage), 1):
        try:
            verify(record)
        except BadRecord as error:
            failed += 1
            report(printable(shortened(f"{record.match or f'record {matches}'}: {error}")))
    if not matches:
        raise ArenaError("the log holds no match that can be read, so nothing was verified")
    if failed or damaged:
        lines = plural(damaged, "line") if damaged <= MAX_WARNINGS else f"over {MAX_WARNINGS:,} lines"
        unread = f", and {lines} could not be checked" if damaged else ""
        raise ArenaError(f"{failed:,} of {plural(matches, 'match', 'matches')} failed{unread}")
    return matches
