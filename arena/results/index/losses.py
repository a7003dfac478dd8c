"""What the log once held, so that a file which goes missing or is damaged is announced.

It is kept in the database, as the index forgets such a file as soon as it is rebuilt.
"""

import sqlite3

from arena.results.state.database import Database, Fact
from arena.text import first_few

_LATEST = """
SELECT name, match, max(matches.id) FROM matches JOIN files ON files.id = file
WHERE matches.id > ? AND match NOT NULL GROUP BY file
"""
_DAMAGED = "SELECT name, count(*) FROM problems JOIN files ON files.id = file GROUP BY file"


class LogLosses(Fact, tag="log losses", frozen=True):
    last: dict[str, str] = {}
    """The id of each file's last match. If the log has that anywhere, the file was not removed or cut."""
    gone: dict[str, str] = {}
    """Those ids that it has no more, each with its file."""
    damaged: dict[str, int] = {}
    """How many lines of a file cannot be read."""

    def updated(self, index: sqlite3.Connection, after: int) -> tuple["LogLosses", int]:
        """Read an index that is up to date. `after` is the number that this last returned, or 0 at first."""

        def is_logged(match: str) -> bool:
            return index.execute("SELECT 1 FROM matches WHERE match = ?", (match,)).fetchone() is not None

        last = dict(self.last) if after else {}
        doubted = self.gone if after else self.gone | {match: name for name, match in self.last.items()}
        for name, match, number in index.execute(_LATEST, (after,)).fetchall():
            last[name.removesuffix(".gz")] = match
            after = max(after, number)
        gone = {match: name for match, name in doubted.items() if not is_logged(match)}
        damaged = {name.removesuffix(".gz"): lines for name, lines in index.execute(_DAMAGED)}
        return LogLosses(last, gone, damaged), after


class AcceptedLosses(LogLosses, tag="accepted log losses", frozen=True):
    """The losses that the host has chosen to go on without."""


def log_troubles(db: Database, losses: LogLosses) -> dict[str, str]:
    """Return the losses that the host has not accepted, by key."""
    accepted = db.fact(AcceptedLosses)
    gone = sorted({name for match, name in losses.gone.items() if match not in accepted.gone})
    damaged = [name for name, lines in losses.damaged.items() if lines > accepted.damaged.get(name, 0)]
    advice = "restore a backup's copy, or run `arena admin accept log`"
    troubles = {}
    if gone:
        troubles["gone"] = f"matches have gone from the log and the ratings ({first_few(gone)}); {advice}"
    if damaged:
        troubles["damaged"] = f"the log has lines that cannot be read ({first_few(damaged)}); {advice}"
    return troubles
