"""What the pages and the API say about finished matches. Every call blocks, so it belongs in a thread."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.explain import explain
from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules, RulesError
from arena.core.protocol.names import FRIENDLY, HOUSE_BOTS, account_of, is_house
from arena.core.record import Record, TimeControl
from arena.core.standing import By, Method, Standing, leaderboard, listed
from arena.errors import Denied, UsageError
from arena.ladder.finals.state import FinalState, finals_in, progress
from arena.results.index.excerpt import Excerpt
from arena.results.index.query import (
    EntryStats,
    FaultRow,
    Index,
    MatchFilter,
    MatchRow,
    Meeting,
    PoolStats,
    RatingPoint,
    Tallies,
)
from arena.results.ratings.selection import Selection
from arena.results.state.announcements import Announcement, announcements_in
from arena.results.state.decisions import Season
from arena.results.state.manifest import Manifest, PoolManifest, manifest_in, versions_in
from arena.results.state.reading import Follower, selection_of
from arena.site.public_index import PublicIndex

LEADERS = 10
"""Of each pool, in the overview."""
OWN_MATCHES = "A match here is for its own players and the staff."
_RECENT = 10


class NotFound(Exception):
    """The message is for the visitor."""


class Terms(Struct, frozen=True):
    """How a pool plays: as the host set it, or else as its latest match was played."""

    name: str
    seats: int
    rated: bool
    final: bool
    progress: str | None
    """Of a final that has a page."""
    open: bool
    """Whether the ladder still has this pool."""
    matches: int
    clock: TimeControl | None
    rules: dict[str, object] | None
    preset: str | None
    explained: list[str]
    last_season: int | None
    """The latest closed one that has its standings."""


class PoolSummary(Struct, frozen=True):
    """Some of a pool's leaderboard."""

    pool: Terms
    entries: int
    groups: int
    standings: list[Standing]


class PoolPage(PoolSummary, frozen=True):
    page: int
    pages: int
    head_to_head: list[Meeting]
    by: By
    missing: list[str]
    """What was searched for and not found."""


class EntryPage(Struct, frozen=True):
    name: str
    account: str | None
    """None for a house bot."""
    pool: str
    pools: list[str]
    versions: list[str]
    standing: Standing | None
    entries: int
    seasons: dict[int, Standing]
    """Its standing in each closed season, by number."""
    tallies: Tallies
    totals: EntryStats
    bluff_rate: float | None
    call_accuracy: float | None
    mean_ms: float | None
    history: list[RatingPoint]
    page: int
    pages: int
    opponents: list[Meeting]
    faults: list[FaultRow]
    faults_elsewhere: dict[str, int]
    """By pool."""
    void: bool
    private: bool
    """Whether how it plays is kept from this viewer."""
    recent: list[MatchRow]


class MatchPage(Struct, frozen=True):
    matches: list[MatchRow]
    before: int | None
    """What to ask for to get the next page; None on the last."""
    total: int
    """Of the matches on all pages."""
    newer: int
    """How many of them come before this page."""
    newer_before: int | None
    """What to ask for to get the previous page; None if that is the first, or there is none."""


class Archive:
    def __init__(self, index: Index, data: Path | None, *, current: bool) -> None:
        """`data` has the manifest. A `current` ladder is one whose server is running."""
        self._state = Follower(data) if data else None
        self.index = PublicIndex(index, self._state, is_live=current)
        self._current = current

    def finals(self) -> dict[str, FinalState]:
        """With the real names."""
        return self._state.get(finals_in) if self._state else {}

    def pools(self) -> list[Terms]:
        configured = self.settings().pools
        played = {row.name: row for row in self.index.pools()}
        return [self._terms(name, configured.get(name), played.get(name)) for name in configured | played]

    def pool_names(self) -> list[str]:
        return list(self.settings().pools | {row.name: row for row in self.index.pools()})

    def settings(self) -> Manifest:
        """Those of the ladder, which a reload can change."""
        return self._state.get(manifest_in) if self._state else Manifest()

    def announcements(self) -> tuple[Announcement, ...]:
        return self._state.get(announcements_in) if self._state else ()

    def rivals(self) -> list[str]:
        """Return the bots that this viewer may play: the house's, and those submitted that the gate shows."""
        if not (self._state and self._current and (ladder := self.settings()).challenges):
            return []
        gate, versions = self.index.gate(), {} if ladder.limits is None else self._state.get(versions_in)
        current = (name for name, pool in versions.items() if pool and name not in ladder.retired)
        house = (name for name in HOUSE_BOTS if name in ladder.house)
        return [
            *house,
            *sorted(name for name in current if gate.name(name) == name and gate.shows_play_of(name)),
        ]

    def open_pools(self) -> list[str]:
        return list(self.settings().pools)

    def selection(self) -> Selection:
        """Return what the standings count, for whoever counts the log anew."""
        if self.index.gate().is_restricted:
            raise Denied(403, "Only the standings are public here, so they cannot be counted anew.")
        versions, shown = self._state.get(versions_in) if self._state else {}, self.index.gate().name
        own = selection_of(self.settings(), versions, self.index.decisions())
        names = {
            key: frozenset(map(shown, getattr(own, key))) for key in ("voided", "voided_entries", "retired")
        }
        return replace(own, versions={shown(name): pool for name, pool in versions.items()}, **names)

    def listed(self, pool: str | None, by: By = "entry", method: Method | None = None) -> list[Standing]:
        return leaderboard(self.index.standings(pool), by, method)

    def standings(
        self, pool: str | None, season: str | None, by: By, method: Method | None
    ) -> list[Standing]:
        """Return the whole list of one pool or of all, in the open season or a closed one."""
        if season is None:
            if pool and pool not in self.pool_names():
                raise NotFound(f"There is no pool called {pool}.")
            return self.listed(pool, by, method)
        try:
            rows = self.index.decisions().season(season).of_pool(pool)
        except UsageError as error:
            raise NotFound(str(error)) from None
        return listed(self.index.gate().standings(rows), by, method)

    def seasons(self) -> list[Season]:
        """Return those that are closed, oldest first."""
        gate = self.index.gate()
        closed = self.index.decisions().seasons
        return [replace(season, standings=tuple(gate.standings(season.standings))) for season in closed]

    def last_season_of(self, pool: str) -> int | None:
        """Return the number of the latest closed season that has standings of this pool."""
        closed = enumerate(self.index.decisions().seasons, 1)
        return max((number for number, season in closed if pool in season.pools()), default=None)

    def overview(self) -> list[PoolSummary]:
        boards = []
        for terms in self.pools():
            if terms.name == FRIENDLY and not terms.open and self._current:
                continue  # Its matches share no terms, and it has no standings.
            rows = self.listed(terms.name)
            boards.append(PoolSummary(terms, len(rows), len({row.group for row in rows}), rows[:LEADERS]))
        return boards

    def pool(
        self, name: str, search: str, page: int, limit: int, by: By = "entry", method: Method | None = None
    ) -> PoolPage:
        """The heat map is of the entries on the page."""
        configured = self.settings().pools.get(name)
        played = next((row for row in self.index.pools() if row.name == name), None)
        if not configured and not played:
            raise NotFound(f"There is no pool called {name}.")
        rows = self.listed(name, by, method)
        hits = self._search(search, [row.name for row in rows])
        wanted = {name for names in hits.values() for name in names}
        found = [row for row in rows if not hits or row.name in wanted]
        part, pages = page_of(len(found), page, limit)
        shown = found[part]
        meetings = self.index.head_to_head(name, [row.name for row in shown])
        groups = len({row.group for row in rows})
        terms, missing = self._terms(name, configured, played), [w for w, names in hits.items() if not names]
        return PoolPage(terms, len(rows), groups, shown, page, pages, meetings, by, missing)

    def entry(self, name: str, pool: str | None, page: int, limit: int) -> EntryPage:
        """By default in the pool where it has played most. `page` is of its opponents.

        An account with no entry of its bare name stands for its entry that played last.
        """
        versions = self.index.entries_of(account_of(name))
        played = self.index.entry(name)
        if not played and versions and "@" not in name:
            played = self.index.entry(versions[0])
        totals = next((row for row in played if pool in (None, row.pool)), None)
        if totals is None:
            where = f"in the pool {pool}" if played else "here"
            unless = ", unless in a final that is still being shown" if self.index.gate().withheld else ""
            raise NotFound(f"{name} has not finished a match {where}{unless}.")
        name, pool = totals.name, totals.pool
        rows = listed(self.index.standings(pool))
        past = {
            number: row
            for number, season in enumerate(self.seasons(), 1)
            for row in listed(row for row in season.standings if row.pool == pool)
            if row.name.lower() == name.lower()
        }
        opponents = self.index.opponents(pool, name)
        part, pages = page_of(len(opponents), page, limit)
        return EntryPage(
            name=name,
            account=None if is_house(name) else account_of(name),
            pool=pool,
            pools=[row.pool for row in played],
            versions=versions,
            standing=next((row for row in rows if row.name.lower() == name.lower()), None),
            entries=sum(row.on_show for row in rows),
            seasons=past,
            tallies=self.index.tallies(pool, name),
            totals=totals,
            bluff_rate=totals.bluff_rate,
            call_accuracy=totals.call_accuracy,
            mean_ms=totals.mean_ms,
            history=self.index.history(pool, name),
            page=page,
            pages=pages,
            opponents=opponents[part],
            faults=self.index.faults(pool, name),
            faults_elsewhere={row.pool: row.faults for row in played if row.faults and row is not totals},
            void=self.index.is_void([name]),
            private=not self.index.shows_play_of(name),
            recent=self.index.matches(MatchFilter(pool=pool, entry=name), limit=_RECENT),
        )

    def matches(self, wanted: MatchFilter, before: int | None, limit: int) -> MatchPage:
        rows = self.index.matches(wanted, before=before, limit=limit + 1)
        older = rows[limit - 1].number if len(rows) > limit else None
        return MatchPage(rows[:limit], older, *self.index.count(wanted, before=before, limit=limit))

    def excerpt(
        self, player: str | None, opponent: str | None, match: str | None, last: int | None
    ) -> Iterator[Record]:
        """Taking each record blocks too. One who sees only its own matches gets those unless it names any."""
        if (gate := self.index.gate()).is_restricted and not match:
            if not gate.viewer.account:
                raise Denied(
                    401,
                    f"{OWN_MATCHES} Give the site as https://ACCOUNT@HOST, with your secret in ARENA_SECRET.",
                )
            player = player or gate.name(gate.viewer.account)
        entries, opponents = (None if name is None else self._entries_of(name) for name in (player, opponent))
        return self.index.excerpt(Excerpt(entries=entries, opponents=opponents, match=match, last=last))

    def _entries_of(self, player: str) -> list[str]:
        if entries := self.index.entries_of(player):
            return entries
        raise NotFound(f"{player} has not finished a match here.")

    def logs(self) -> dict[str, Path]:
        """The only files that the site hands out, by the name that it gives each."""
        named: dict[str, Path] = {}
        for number, path in enumerate(self.index.log_files(), 1):
            named[f"{number}-{path.name}" if path.name in named else path.name] = path
        return named

    def unknown(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Those that are no entry or account, each with the entries of its account, if it has any."""
        entries_of = self.index.entries_of
        return {name: entries_of(account_of(name)) for name in names if not entries_of(name)}

    def _search(self, search: str, names: list[str]) -> dict[str, list[str]]:
        """What each word between commas finds: the names that contain it.

        In a list of several, a word that names an entry or an account finds only that.
        """
        words = [word for word in map(str.strip, search.lower().split(",")) if word]
        keys = {name: (name.lower(), account_of(name)) for name in names}
        whole = {*chain(*keys.values()), *self.index.known(words)} if words[1:] else set()
        return {
            word: [name for name, own in keys.items() if word in (own if word in whole else own[0])]
            for word in words
        }

    def _terms(self, name: str, configured: PoolManifest | None, played: PoolStats | None) -> Terms:
        clock, options, rules = None, None, None
        if configured:
            seats, rated = configured.seats, configured.rated
            clock, options = TimeControl(configured.move_ms, configured.bank_ms), configured.rules
        else:
            assert played is not None
            seats, rated = played.seats, played.rated_matches > 0
            if played.latest_match and (record := self.index.record(played.latest_match)):
                clock, options = record.clock, record.rules
        with suppress(RulesError):
            rules = Rules.from_options(options) if options else None
        return Terms(
            name=name,
            seats=seats,
            rated=rated,
            final=bool((judging := self.settings().judging().get(name)) and judging.final),
            progress=progress(final) if (final := self.finals().get(name)) else None,
            open=self._current and configured is not None,
            matches=played.matches if played else 0,
            clock=clock,
            rules=rules.options() if rules else None,
            preset=format_rules(rules) if rules else None,
            explained=explain(rules) if rules else [],
            last_season=self.last_season_of(name),
        )


def page_of(total: int, page: int, limit: int) -> tuple[slice, int]:
    pages = max(-(-total // limit), 1)
    if page > pages:
        raise NotFound(f"There is no page {page}: the last is {pages}.")
    return slice((page - 1) * limit, page * limit), pages
