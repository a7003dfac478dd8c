"""Results drawn from known strengths."""

import numpy as np

from arena.core.record import Result
from arena.core.times import from_ms
from arena.ladder.matchmaking.queue import ANCHOR_EVERY
from arena.results.ratings.fit import ELO
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Game, Kind, Results
from arena.results.ratings.selection import Selection


def simulate(rng, elos, seats, matches, *, luck=0.0):
    """Plackett-Luce matches, a second apart, among bot0, bot1...

    With `luck`, matches come in pairs on one deal, and the second repeats the first with that chance.
    """
    tables = np.argsort(rng.random((matches, len(elos))), axis=1)[:, :seats]
    noise = rng.gumbel(size=tables.shape)
    if luck:
        tables[1::2] = tables[::2]
        noise[1::2] = np.where(rng.random((matches // 2, 1)) < luck, noise[::2], noise[1::2])
    places = np.argsort(np.argsort(-(np.asarray(elos)[tables] / ELO + noise))) + 1
    return [
        Result(
            players=[f"bot{entry}" for entry in table],
            places=order,
            started=from_ms(1000 * number),
            deal=f"deal{number // 2}" if luck else None,
        )
        for number, (table, order) in enumerate(zip(tables.tolist(), places.tolist(), strict=True))
    ]


def coverage(trials, entries, seats, matches, *, window=0, luck=0.0):
    """The share of 95% intervals that hold the truth."""
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(trials):
        elos = rng.normal(0, 150, entries)
        elos += 1500 - elos.mean()
        results = Results(simulate(rng, elos, seats, matches, luck=luck))
        for row in rank(results, Selection(window=window)):
            covered += row.low <= elos[int(row.name.removeprefix("bot"))] <= row.high
    return covered / (trials * entries)


def at_random(rng, ratings, seats, matches):
    steps = rng.integers(1, len(ratings) // seats, (matches, seats))
    return (steps.cumsum(axis=1) + rng.integers(len(ratings), size=(matches, 1))) % len(ratings)


def as_matchmaker(rng, ratings, seats, matches):
    """An even opponent is twice as likely as a hopeless one, and everybody meets the anchor now and then."""
    tables = at_random(rng, ratings, seats, matches << seats)
    chance = 1 / (1 + 10 ** ((ratings[tables[:, 1:]] - ratings[tables[:, :1]]) / 400))
    kept = rng.random(len(tables)) < (0.5 + 2 * chance * (1 - chance)).prod(axis=1)
    return _with_anchor(tables[kept][:matches])


def neighbours(rng, ratings, seats, matches):
    """Far closer than the matchmaker seats them: within a hundred places."""
    places = rng.integers(1, 100 // (seats - 1), (matches, seats)).cumsum(axis=1)
    places += rng.integers(-100, len(ratings), (matches, 1)) - places[:, :1]
    places -= np.minimum(places[:, :1], 0) + np.maximum(places[:, -1:] + 1 - len(ratings), 0)
    return _with_anchor(np.argsort(ratings)[places])


def _with_anchor(tables):
    due = (np.arange(len(tables)) % ANCHOR_EVERY == 0) & tables.all(axis=1)
    tables[due, -1] = 0
    return tables


def play(rng, elos, tables):
    """The places at each table."""
    return np.argsort(np.argsort(-(elos[tables] / ELO + rng.gumbel(size=tables.shape)))) + 1


def large_coverage(entries, seats, matches, draw, refits):
    """As `coverage`, for one large pool.

    `draw` seats the matches by the ratings of the latest refit or, if there is only one, by the strengths.
    """
    rng = np.random.default_rng(1)
    elos = rng.normal(0, 150, entries)
    elos += 1500 - elos.mean()
    results, ratings = Results(), rng.normal(1500, 1, entries) if refits > 1 else elos.copy()
    for entry in range(entries):
        results.number(f"bot{entry}")
    columns = results.columns[Kind("pool", True, Game(seats))]
    for _ in range(refits):
        tables = draw(rng, ratings, seats, matches // refits)
        columns.entries.frombytes(tables.astype(np.intc).tobytes())
        columns.places += play(rng, elos, tables).astype(np.uint8).tobytes()
        columns.started.extend(range(len(columns.started), len(columns.started) + len(tables)))
        columns.deals.extend([0] * len(tables))
        rows = {int(row.name.removeprefix("bot")): row for row in rank(results, Selection())}
        ratings[list(rows)] = [row.rating for row in rows.values()]
    return np.mean([row.low <= elos[entry] <= row.high for entry, row in rows.items()])
