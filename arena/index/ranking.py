"""Ranking any logs as a ladder would, and telling the user what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import ArenaError, UsageError, suggest
from arena.index.database import INDEX
from arena.index.load import load_results, selection_for
from arena.index.manifest import read_manifest
from arena.protocol.names import account_of
from arena.ratings.rank import Selection, rank
from arena.ratings.results import Results
from arena.ratings.standing import Method, Standing, best_first
from arena.records.files import STDIN, Source
from arena.records.read import Warn, read_results
from arena.records.times import NO_TIME
from arena.text import plural, printable


def rank_logs(
    sources: Sequence[Source],
    warn: Warn,
    *,
    pool: str | None,
    window: int | None,
    since: int | None,
    until: int | None,
    unrated: bool,
    method: Method | None = None,
) -> list[Standing]:
    """With no `window` or `method`, a data folder's own is used."""
    if since is not None and until is not None and since >= until:
        raise UsageError("--since must be earlier than --until")
    selection = replace(selection_for(sources, warn), pool=pool, since=since, until=until, unrated=unrated)
    if window is not None:
        selection = replace(selection, window=window, windows={})
    results = _load(sources, warn)
    if pool is not None and results.pools() and pool not in results.pools():
        raise UsageError(f"the log has no pool {pool!r}; {suggest(pool, results.pools())}")
    standings = rank(results, selection)
    for folder in filter(Path.is_dir, map(Path, reversed(sources))):
        standings = read_manifest(folder).judged(standings)
    standings = best_first(standings, method)
    for note in _notes(results, selection, standings):
        warn(printable(note))
    return standings


def _load(sources: Sequence[Source], warn: Warn) -> Results:
    damaged = False

    def note_damage(text: str) -> None:
        nonlocal damaged
        damaged = True
        warn(text)

    index = Path(sources[0], INDEX)
    # Falling back on a plain read means reading twice, which stdin does not allow.
    if index.is_file() and STDIN not in map(str, sources):
        results = load_results(index, sources, note_damage)
    else:
        results = Results(read_results(sources, note_damage))
    if damaged and not results.columns:
        raise ArenaError("no line of the log could be read as a match")
    return results


def _notes(results: Results, selection: Selection, standings: list[Standing]) -> Iterator[str]:
    if not selection.unrated and (unrated := results.unrated(selection.pool)):
        yield f"Left out {plural(unrated, 'unrated match', 'unrated matches')}; --unrated counts them."
    if voided := sorted(set(map(account_of, results.names)).intersection(selection.voided)):
        yield f"Left out the matches of voided accounts: {', '.join(voided)}."
    has_period = selection.since is not None or selection.until is not None
    if has_period and (
        untimed := sum(columns.started.count(NO_TIME) for columns in results.columns.values())
    ):
        yield f"Left out {plural(untimed, 'match', 'matches')} with no ISO 8601 time in `started`."
    cut = {row.pool for row in standings if row.matches < row.played}
    for window in sorted({selection.windows.get(pool, selection.window) for pool in cut}):
        yield f"Counted each pairing's latest {window:,} matches; --window 0 counts all."
    for pool in sorted({row.pool for row in standings if row.group > 1}):
        yield f"The pool {pool} has groups that no chain of matches links; they are not comparable."
    if not standings:
        yield "There are no matches to rank."
