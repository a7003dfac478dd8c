"""Results drawn from known strengths."""

import numpy as np

from arena.ratings.fit import ELO
from arena.ratings.rank import Selection, rank
from arena.ratings.results import Results
from arena.records.schema import Result
from arena.records.times import from_ms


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
