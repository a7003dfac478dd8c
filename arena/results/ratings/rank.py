"""From results to standings. docs/reference/ratings.md gives the method."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from arena.core.protocol.names import ANCHOR, account_of
from arena.core.record import Result
from arena.core.standing import ANCHOR_RATING, By, Standing, is_provisional, members
from arena.core.times import NO_TIME, from_ms, to_ms
from arena.results.ratings.batch import Floats, Ints, MatchBatch, batches
from arena.results.ratings.finals import absentees, knockout_places, round_robin_places
from arena.results.ratings.fit import ELO, Fit, fit
from arena.results.ratings.head_to_head import head_to_head, surprises
from arena.results.ratings.likelihood import Orders, orders_of
from arena.results.ratings.results import Game, Kind, Results
from arena.results.ratings.runoff import Forecast
from arena.results.ratings.selection import Selection, judged
from arena.results.ratings.window import Window

_Z_95 = 1.959964
_LISTS: tuple[By, ...] = ("entry", "account", "best")


def standings_of(results: Iterable[Result]) -> list[Standing]:
    """Return the standings of a local run, in which every match counts and everybody has a place."""
    return rank(Results(results), Selection(window=0, unrated=True, complete=True))


def rank(results: Results, selection: Selection, *, with_runoff: bool = True) -> list[Standing]:
    """Return every pool's standings, from which `listed` makes its lists.

    Without the run-off they are fit for a chart: the intervals of a large pool are then estimated too.
    """
    first = _first_played(results)
    pools = [pool for pool in results.pools() if selection.pool in (None, pool)]
    return [row for pool in pools for row in _rank_pool(pool, results, selection, first, with_runoff)]


def _rank_pool(
    pool: str, results: Results, selection: Selection, first: dict[str, str | None], with_runoff: bool
) -> list[Standing]:
    terms, (since, until) = selection.terms(pool), selection.period()
    final = [result for result in results.finals.get(pool, ()) if since <= to_ms(result.started) < until]
    is_knockout = any(result.knockout for result in final)
    if final:
        terms = replace(terms, final=True, window=terms.window if terms.final else 0)
    voided = np.array(list(map(selection.is_void, results.names)))

    def matches_of(kind: Kind) -> Iterator[MatchBatch]:
        return batches(results.columns[kind], kind.game.seats, since, until, voided)

    counted = (kind for kind in sorted(results.columns) if kind.rated or selection.unrated or terms.final)
    kinds = [kind for kind in counted if kind.pool == pool]
    game = terms.game or _latest_game(kinds, matches_of)
    others = [kind for kind in kinds if not game.includes(kind.game)]
    left_out = sum(len(batch.started) for kind in others for batch in matches_of(kind))
    rows, forecast = _rate(
        pool,
        results.names,
        lambda: (batch for kind in kinds if kind not in others for batch in matches_of(kind)),
        terms.window,
        with_runoff and not is_knockout,
    )
    rows = [replace(row, first_played=first.get(row.name), left_out=left_out) for row in rows]
    if is_knockout:
        return judged(knockout_places(pool, rows, final, selection.is_void), terms, selection)
    absent = absentees(final)
    rows = [replace(row, apart="absent") if row.name.lower() in absent else row for row in rows]
    rows = judged(rows, terms, selection)
    if forecast:
        rows = _with_runoffs(rows, forecast)
    return round_robin_places(rows, final, selection.is_void) if final else rows


def _latest_game(kinds: list[Kind], matches_of: Callable[[Kind], Iterator[MatchBatch]]) -> Game:
    """Where times do not tell, it is the one that was played most. The order of the log never matters."""
    if len({kind.game for kind in kinds}) < 2:
        return kinds[0].game if kinds else Game(0)

    def lateness(kind: Kind) -> tuple[int, int]:
        parts = [(int(batch.started.max()), len(batch.started)) for batch in matches_of(kind)]
        return max((latest for latest, _ in parts), default=NO_TIME), sum(size for _, size in parts)

    return max(kinds, key=lateness).game


def _with_runoffs(rows: Sequence[Standing], forecast: Forecast) -> list[Standing]:
    """Each list has a run-off of its own, among those that it places. `rows` are by entry number."""

    @cache
    def among(names: frozenset[str]) -> list[tuple[int, float]]:
        places, chances = forecast.runoff(np.array([row.name in names for row in rows]))
        return list(zip(places.tolist(), chances.tolist(), strict=True))

    runoffs: list[dict[By, tuple[int, float]]] = [{} for _ in rows]
    rows = [replace(row, runoffs=own) for row, own in zip(rows, runoffs, strict=True)]
    for by in _LISTS:  # In this order, as an account's best may go by the run-off of all entries.
        names = frozenset(row.name for row in members(rows, by) if not row.apart)
        for row, own, result in zip(rows, runoffs, among(names) if names else (), strict=False):
            if row.name in names:
                own[by] = result
    return rows


def _first_played(results: Results) -> dict[str, str | None]:
    first = np.full(len(results.names), -NO_TIME)
    for kind, columns in results.columns.items():
        for seat in np.frombuffer(columns.entries, np.intc).reshape(-1, kind.game.seats).T:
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


def _rate(
    pool: str, all_names: list[str], read: Callable[[], Iterator[MatchBatch]], size: int, with_runoff: bool
) -> tuple[list[Standing], Forecast | None]:
    """Reading the matches anew for each step, and not holding them, keeps the peak of memory down."""
    names, numbers = _renumber(read(), all_names)
    if not names:
        return [], None

    def matches() -> Iterator[MatchBatch]:
        for batch in read():
            batch.entries = numbers[batch.entries]
            yield batch

    accounts = np.unique([account_of(name) for name in names], return_inverse=True)[1]
    window = Window(size, list(matches()), accounts.astype(np.int32))
    tally = _Tally(len(names))
    orders: list[Orders] = []
    for batch in matches():
        weights = window.weights(batch)
        tally.add(batch, weights)
        orders += orders_of(batch, weights)
    fitted = fit(orders, len(names), rough=not with_runoff)
    del orders
    rows = _standings(pool, names, fitted, tally)
    if not with_runoff:
        return rows, None
    met = head_to_head(matches, window, len(names))
    surprising = surprises(met, fitted.strengths, names)
    rows = [replace(row, surprise=surprising.get(entry)) for entry, row in enumerate(rows)]
    return rows, Forecast(met, fitted.strengths)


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
