"""Ranking any logs as a ladder would, and telling the user what was left out."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from arena.core.protocol.names import account_of
from arena.core.standing import Method, Standing, best_first, ladder_order
from arena.core.times import NO_TIME, to_ms
from arena.errors import ArenaError, UsageError, suggest
from arena.results.index.database import INDEX
from arena.results.index.load import load_results, manifest_of, selection_for
from arena.results.log.files import STDIN, Source
from arena.results.log.read import Warn, read_results
from arena.results.ratings.places import By, Ranked, chosen, numbered
from arena.results.ratings.rank import Selection, rank
from arena.results.ratings.results import Results
from arena.results.state.decisions import ALL_SEASONS, Decisions, Season
from arena.results.state.manifest import Manifest
from arena.results.state.reading import decisions_of, read_manifest
from arena.text import plural, printable, shortened


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]
    """Strictly best first, for programs."""
    listed: list[Standing]
    """As people see them."""
    submitted: Sequence[str]
    retired: Collection[tuple[str, str]] = ()
    """Each with its pool."""

    def by(self, by: By) -> list[Ranked]:
        """No account stands on a retired entry."""
        rows = [row for row in self.listed if by == "entry" or (row.pool, row.name) not in self.retired]
        return numbered(chosen(rows, by, self.submitted))


def rank_logs(
    sources: Sequence[Source],
    warn: Warn,
    *,
    pool: str | None = None,
    window: int | None = None,
    since: int | None = None,
    until: int | None = None,
    unrated: bool = False,
    method: Method | None = None,
    season: str | None = None,
) -> Ranking:
    """By default, with a data folder's own `window` and `method`, and in its open season."""
    if since is not None and until is not None and since >= until:
        raise UsageError("--since must be earlier than --until")
    decisions = decisions_of(sources, warn)
    if season is not None and season.lower() != ALL_SEASONS:
        if unrated or (window, since, until) != (None, None, None):
            raise UsageError("a closed season is frozen: leave out --window, --since, --until and --unrated")
        return _frozen(decisions.season(season), pool, method)
    selection = replace(selection_for(sources, decisions), pool=pool, unrated=unrated)
    if season is not None or (since, until) != (None, None):
        selection, decisions.carried = replace(selection, since=since, until=until), frozenset()
    elif decisions.seasons:
        closed = f"the season {decisions.seasons[-1].name!r} closed"
        warn(printable(f"Counted the matches since {closed}; --season gives a closed one, or `all`."))
    if window is not None:
        selection = replace(selection, window=window, windows={})
    results = _load(sources, warn, decisions)
    if pool is not None and results.pools() and pool not in results.pools():
        raise UsageError(f"the log has no pool {pool!r}; {suggest(pool, results.pools())}")
    standings = rank(results, selection)
    for folder in filter(Path.is_dir, map(Path, reversed(sources))):
        standings = read_manifest(folder).judged(standings)
    standings = best_first(standings, method)
    for note in _notes(results, selection, decisions, standings):
        warn(printable(note))
    manifest = manifest_of(sources)
    retired = {(row.pool, row.name) for row in standings}
    retired -= {(row.pool, row.name) for row in manifest.listed(standings, None)}
    return Ranking(standings, ladder_order(standings), manifest.submitted, retired)


def freeze(data: Path, manifest: Manifest, season: Season, warn: Warn) -> Season:
    """The open season with the standings that it has by `season.until`. The idle stay, as they took part."""
    decisions = decisions_of([data], warn)
    selection = replace(selection_for([data], decisions), until=to_ms(season.until))
    decisions.voided["match"].update(season.running)  # Even if they have finished by now.
    standings = manifest.listed(rank(_load([data], warn, decisions), selection), None)
    return structs.replace(season, standings=tuple(standings), submitted=manifest.submitted)


def _frozen(season: Season, pool: str | None, method: Method | None) -> Ranking:
    if pool is not None and pool not in season.pools():
        raise UsageError(f"the season {season.name!r} has no pool {pool!r}; {suggest(pool, season.pools())}")
    rows = [row for row in season.standings if pool in (None, row.pool)]
    standings = best_first(rows, method)
    return Ranking(standings, ladder_order(standings) if method else rows, season.submitted)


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
        results = Results(decisions.applied(read_results(sources, note_damage)))
    if damaged and not results.columns:
        raise ArenaError("no line of the log could be read as a match")
    return results


def _notes(
    results: Results, selection: Selection, decisions: Decisions, standings: list[Standing]
) -> Iterator[str]:
    if not selection.unrated and (unrated := results.unrated(selection.pool)):
        yield f"Left out {plural(unrated, 'unrated match', 'unrated matches')}; --unrated counts them."
    if voided := sorted(set(map(account_of, results.names)).intersection(selection.voided)):
        yield f"Left out the matches of voided accounts: {', '.join(voided)}."
    if voided := sorted(decisions.voided["entry"].intersection(map(str.lower, results.names))):
        yield f"Left out the matches of voided entries: {', '.join(voided)}."
    if voided := sorted(decisions.voided["match"]):
        yield f"Left out the voided matches: {shortened(', '.join(voided))}."
    has_period = selection.since not in (None, NO_TIME) or selection.until is not None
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
