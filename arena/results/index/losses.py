"""DATA/losses.json: what the log once held, so that a file which goes missing or is damaged is announced.

It lies outside the index, which forgets such a file as soon as it is rebuilt.
"""

import sqlite3
from pathlib import Path

import msgspec

from arena.results.log.disk import read_json, write_whole
from arena.text import first_few

LOSSES = "losses.json"
ACCEPTED = "losses-accepted.json"
"""Written by `arena admin`, as the other is by the indexer."""

_LATEST = """
SELECT name, match, max(matches.id) FROM matches JOIN files ON files.id = file
WHERE matches.id > ? AND match NOT NULL GROUP BY file
"""
_DAMAGED = "SELECT name, count(*) FROM problems JOIN files ON files.id = file GROUP BY file"


class LogLosses(msgspec.Struct):
    last: dict[str, str] = {}
    """The id of each file's last match. If the log has that anywhere, the file was not removed or cut."""
    gone: dict[str, str] = {}
    """Those ids that it has no more, each with its file."""
    damaged: dict[str, int] = {}
    """How many lines of a file cannot be read."""

    def update(self, db: sqlite3.Connection, after: int) -> int:
        """From an index that is up to date. `after` is what this last returned, or 0 for a new index."""

        def is_logged(match: str) -> bool:
            return db.execute("SELECT 1 FROM matches WHERE match = ?", (match,)).fetchone() is not None

        if not after:
            self.gone |= {match: name for name, match in self.last.items()}
            self.last = {}
        self.gone = {match: name for match, name in self.gone.items() if not is_logged(match)}
        for name, match, number in db.execute(_LATEST, (after,)).fetchall():
            self.last[name.removesuffix(".gz")] = match
            after = max(after, number)
        self.damaged = {name.removesuffix(".gz"): lines for name, lines in db.execute(_DAMAGED)}
        return after

    def troubles(self, data: Path) -> dict[str, str]:
        """Those that the host has not accepted."""
        accepted = read_losses(data / ACCEPTED)
        gone = sorted({name for match, name in self.gone.items() if match not in accepted.gone})
        damaged = [name for name, lines in self.damaged.items() if lines > accepted.damaged.get(name, 0)]
        advice = "restore a backup's copy, or run `arena admin accept log`"
        troubles = {}
        if gone:
            troubles["gone"] = f"matches have gone from the log and the ratings ({first_few(gone)}); {advice}"
        if damaged:
            troubles["damaged"] = f"the log has lines that cannot be read ({first_few(damaged)}); {advice}"
        return troubles


def read_losses(path: Path) -> LogLosses:
    """None are known if it cannot be read."""
    return read_json(path, LogLosses) or LogLosses()


def write_losses(path: Path, losses: LogLosses) -> None:
    """Raises OSError."""
    write_whole(path, msgspec.json.encode(losses))
