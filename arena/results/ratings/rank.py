"""From results to standings. docs/reference/ratings.md gives the method."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from msgspec.structs import replace

from arena.core.protocol.names import ANCHOR, account_of
from arena.core.record import Result
from arena.core.standing import ANCHOR_RATING, DEFAULT_WINDOW, Standing, is_newcomer, is_provisional
from arena.core.times import NO_TIME, from_ms, to_ms
from arena.results.ratings.batch import Floats, Ints, MatchBatch, batches
from arena.results.ratings.bracket import places
from arena.results.ratings.fit import ELO, Fit, fit
from arena.results.ratings.head_to_head import head_to_head, surprises
from arena.results.ratings.likelihood import Orders, orders_of
from arena.results.ratings.results import Results
from arena.results.ratings.runoff import forecast, runoff
from arena.results.ratings.window import Window

_Z_95 = 1.959964


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which matches count."""

    window: int = DEFAULT_WINDOW
    """How many of each pairing's latest matches; 0 for all."""
    windows: Mapping[str, int] = field(default_factory=dict)
    """By pool, for those that keep a window of their own."""
    pool: str | None = None
    since: int | None = None
    until: int | None = None
    """In milliseconds since 1970: `since` <= start < `until`. Either leaves out matches with no time."""
    voided: Collection[str] = ()
    """Accounts, in lower case, whose matches are left out."""
    voided_entries: Collection[str] = ()
    unrated: bool = False


def standings_of(results: Iterable[Result]) -> list[Standing]:
    """The standings of a local run, in which every match counts."""
    return rank(Results(results), Selection(window=0, unrated=True))


def rank(results: Results, selection: Selection, *, with_runoff: bool = True) -> list[Standing]:
    """Pool by pool in order of name, and by rating in each."""
    since, until = selection.since, selection.until
    if since is None:
        since = NO_TIME if until is None else NO_TIME + 1
    if until is None:
        until = -NO_TIME
    voided = np.array(
        [account_of(n) in selection.voided or n.lower() in selection.voided_entries for n in results.names]
    )
    first = _first_played(results)

    def matches(pool: str) -> Iterator[MatchBatch]:
        for (name, rated, seats), columns in sorted(results.columns.items()):
            if name == pool and (rated or selection.unrated):
                yield from batches(columns, seats, since, until, voided)

    standings = []
    for pool in results.pools():
        if selection.pool in (None, pool):
            window = selection.windows.get(pool, selection.window)
            rows = _rank_pool(pool, results.names, partial(matches, pool), window, with_runoff)
            ties = results.knockouts.get(pool, ())
            placed = places(result for result in ties if since <= to_ms(result.started) < until)
            rows = [
                replace(row, first_played=first.get(row.name), knockout=placed.get(row.name.lower()))
                for row in rows
            ]
            standings += sorted(rows, key=lambda row: -row.rating)
    return standings


def _first_played(results: Results) -> dict[str, str | None]:
    first = np.full(len(results.names), -NO_TIME)
    for (_, _, seats), columns in results.columns.items():
        for seat in np.frombuffer(columns.entries, np.intc).reshape(-1, seats).T:
            np.minimum.at(first, seat, np.frombuffer(columns.started, np.int64))
    return {
        name: from_ms(ms) for name, ms in zip(results.names, first.tolist(), strict=True) if ms < -NO_TIME
    }


class _Tally:
    """What each entry of a pool has played."""

    def __init__(self, entries: int) -> None:
        self.played, self.matches, self.wins = np.zeros((3, entries), np.int64)
        self.last = np.full(entries, NO_TIME)

    def add(self, batch: MatchBatch, weights: Floats) -> None:
        better, worse = batch.pairs()
        for row, entries in enumerate(batch.entries):
            counted = weights[(better == row) | (worse == row)].any(axis=0)
            np.add.at(self.played, entries, 1)
            np.add.at(self.matches, entries[counted], 1)
            np.maximum.at(self.last, entries, batch.started)
            if row == 0:
                np.add.at(self.wins, entries[counted & (batch.places[1] > batch.places[0])], 1)


def _rank_pool(
    pool: str,
    all_names: list[str],
    read: Callable[[], Iterator[MatchBatch]],
    window_size: int,
    with_runoff: bool,
) -> list[Standing]:
    """Reading the matches anew for each step, and not holding them, keeps the peak of memory down."""
    names, numbers = _renumber(read(), all_names)
    if not names:
        return []

    def matches() -> Iterator[MatchBatch]:
        for batch in read():
            batch.entries = numbers[batch.entries]
            yield batch

    accounts = np.unique([account_of(name) for name in names], return_inverse=True)[1]
    window = Window(window_size, list(matches()), accounts.astype(np.int32))
    tally = _Tally(len(names))
    orders: list[Orders] = []
    for batch in matches():
        weights = window.weights(batch)
        tally.add(batch, weights)
        orders += orders_of(batch, weights)
    fitted = fit(orders, len(names))
    del orders
    rows = _standings(pool, names, fitted, tally)
    if not with_runoff:
        return rows
    met = head_to_head(matches, window, len(names))
    most_played = int(tally.played.max())
    newcomers = np.array([is_newcomer(row, most_played) for row in rows])
    result = runoff(forecast(met, fitted.strengths), newcomers)
    surprising = surprises(met, fitted.strengths, names)
    return [
        replace(
            row, runoff=int(result.places[n]), chance=float(result.chances[n]), surprise=surprising.get(n)
        )
        for n, row in enumerate(rows)
    ]


def _renumber(matches: Iterable[MatchBatch], all_names: list[str]) -> tuple[list[str], Ints]:
    """The names of the entries that play, in order; and by old number, each one's position among them."""
    plays = np.zeros(len(all_names), bool)
    for batch in matches:
        plays[batch.entries] = True
    present = sorted(map(int, np.flatnonzero(plays)), key=lambda number: all_names[number].lower())
    numbers = np.zeros(len(all_names), np.min_scalar_type(len(present)))
    numbers[present] = np.arange(len(present))
    return [all_names[number] for number in present], numbers


def _standings(pool: str, names: list[str], fitted: Fit, tally: _Tally) -> list[Standing]:
    ratings = ANCHOR_RATING + ELO * fitted.strengths
    sizes = np.bincount(fitted.groups, tally.played)
    for entry, name in enumerate(names):
        if name.lower() == ANCHOR:
            ratings[fitted.groups == fitted.groups[entry]] -= ratings[entry] - ANCHOR_RATING
            sizes[fitted.groups[entry]] = np.inf
    numbers = {group: number for number, group in enumerate(np.argsort(-sizes, kind="stable"), 1)}
    standings = []
    for entry, name in enumerate(names):
        rating, margin = float(ratings[entry]), float(_Z_95 * ELO * fitted.errors[entry])
        standings.append(
            Standing(
                pool=pool,
                name=name,
                rating=round(rating, 1),
                low=round(rating - margin, 1),
                high=round(rating + margin, 1),
                matches=int(tally.matches[entry]),
                wins=int(tally.wins[entry]),
                provisional=is_provisional(int(tally.played[entry]), margin),
                group=numbers[fitted.groups[entry]],
                last_played=from_ms(int(tally.last[entry])),
                played=int(tally.played[entry]),
            )
        )
    return standings
