"""Ranking any logs as a ladder would, and telling the user what was left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from arena.core.protocol.names import account_of
from arena.core.standing import Standing
from arena.core.times import NO_TIME, to_ms
from arena.errors import ArenaError, UsageError, suggest
from arena.results.index.database import INDEX
from arena.results.index.load import load_results
from arena.results.log.files import STDIN, Source
from arena.results.log.read import Warn, read_results
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from arena.results.ratings.words import left_out_texts
from arena.results.state.decisions import ALL_SEASONS, Decisions, Season
from arena.results.state.reading import decisions_of, selection_for
from arena.text import plural, printable, shortened


def rank_logs(
    sources: Sequence[Source],
    warn: Warn,
    terms: Selection | None = None,
    *,
    pool: str | None = None,
    window: int | None = None,
    since: int | None = None,
    until: int | None = None,
    unrated: bool = False,
    season: str | None = None,
) -> list[Standing]:
    """Return the standings, for `listed`. `terms` are by default those of a data folder's open season."""
    if since is not None and until is not None and since >= until:
        raise UsageError("--since must be earlier than --until")
    decisions = decisions_of(sources, warn)
    if season is not None and season.lower() != ALL_SEASONS:
        if unrated or (window, since, until) != (None, None, None):
            raise UsageError("a closed season is frozen: leave out --window, --since, --until and --unrated")
        return decisions.season(season).of_pool(pool)
    selection = terms or selection_for(sources, decisions)
    selection = replace(selection, pool=pool, unrated=unrated)
    decisions.voided["match"].update(selection.voided_matches)
    if season is not None or (since, until) != (None, None):
        selection, decisions.carried = replace(selection, since=since, until=until), frozenset()
    elif decisions.seasons:
        closed = f"the season {decisions.seasons[-1].name!r} closed"
        warn(printable(f"Counted the matches since {closed}; --season gives a closed one, or `all`."))
    if window is not None:
        pools = {name: replace(own, window=window) for name, own in selection.pools.items()}
        selection = replace(selection, window=window, pools=pools)
    if until is not None:  # The present game may be a later one.
        selection = replace(
            selection, pools={n: replace(own, game=None) for n, own in selection.pools.items()}
        )
    results = _load(sources, warn, decisions)
    if pool is not None and results.pools() and pool not in results.pools():
        raise UsageError(f"the log has no pool {pool!r}; {suggest(pool, results.pools())}")
    standings = rank(results, selection)
    for note in _notes(results, selection, standings):
        warn(printable(note))
    return standings


def freeze(data: Path, season: Season, warn: Warn) -> list[Standing]:
    """Return the standings that the open season has by `season.until`. The idle stay, as they took part."""
    decisions = decisions_of([data], warn)
    selection = replace(selection_for([data], decisions), until=to_ms(season.until))
    decisions.voided["match"].update(season.running)  # Even if they have finished by now.
    return [row for row in rank(_load([data], warn, decisions), selection) if row.apart != "retired"]


def _load(sources: Sequence[Source], warn: Warn, decisions: Decisions) -> Results:
    damaged = False

    def note_damage(text: str) -> None:
        nonlocal damaged
        damaged = True
        warn(text)

    index = Path(sources[0], INDEX)
    # Falling back on a plain read means reading twice, which stdin does not allow.
    if index.is_file() and STDIN not in map(str, sources):
        results = load_results(index, sources, note_damage, decisions)
    else:
        results = Results(decisions.dated(read_results(sources, note_damage)), decisions.voided["match"])
    if damaged and not results.columns:
        raise ArenaError("no line of the log could be read as a match")
    return results


def _notes(results: Results, selection: Selection, standings: list[Standing]) -> Iterator[str]:
    counts_unrated = {row.pool for row in standings if row.final or selection.terms(row.pool).final}
    sizes = {kind: len(columns.started) for kind, columns in results.columns.items() if not kind.rated}
    unrated = sum(
        n
        for kind, n in sizes.items()
        if selection.pool in (None, kind.pool) and kind.pool not in counts_unrated
    )
    if unrated and not selection.unrated:
        yield f"Left out {plural(unrated, 'unrated match', 'unrated matches')}; --unrated counts them."
    yield from left_out_texts(standings)
    if voided := sorted(set(map(account_of, results.names)).intersection(selection.voided)):
        yield f"Left out the matches of voided accounts: {', '.join(voided)}."
    if voided := sorted(selection.voided_entries.intersection(map(str.lower, results.names))):
        yield f"Left out the matches of voided entries: {', '.join(voided)}."
    if voided := sorted(selection.voided_matches):
        yield f"Left out the voided matches: {shortened(', '.join(voided))}."
    has_period = selection.since not in (None, NO_TIME) or selection.until is not None
    if has_period and (
        untimed := sum(columns.started.count(NO_TIME) for columns in results.columns.values())
    ):
        yield f"Left out {plural(untimed, 'match', 'matches')} with no ISO 8601 time in `started`."
    cut = {row.pool for row in standings if row.matches < row.played}
    for window in sorted({selection.terms(pool).window for pool in cut}):
        yield f"Counted each pairing's latest {window:,} matches; --window 0 counts all."
    for pool in sorted({row.pool for row in standings if row.group > 1}):
        yield f"The pool {pool} has groups that no chain of matches links; they are not comparable."
    if not standings:
        yield "There are no matches to rank."
