"""Duels drawn from a known table of win rates, which no rating need describe."""

import numpy as np

from arena.core.standing import listed
from arena.results.ratings.fit import ELO
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Game, Kind, Results
from arena.results.ratings.selection import Selection


def from_upper(rates):
    """The whole table, from what is above its diagonal."""
    leads = np.triu(rates - 0.5, 1)
    return 0.5 + leads - leads.T


def champion_and_farmer(equals, weak):
    """Bot 0 beats every other 54%. Bot 1 beats the last `weak` bots 99%. All else is even."""
    rates = np.full((2 + equals + weak,) * 2, 0.5)
    rates[0] = 0.54
    rates[1, 2 + equals :] = 0.99
    return from_upper(rates)


def random_rates(rng, entries, spread, quirks):
    """Strengths differ by `spread` Elo, and each pairing strays from them by `quirks` Elo."""
    elos = rng.normal(0, spread, entries)
    gaps = elos[:, None] - elos + rng.normal(0, quirks, (entries, entries))
    return from_upper(1 / (1 + np.exp(-gaps / ELO)))


def true_order(rates):
    """The run-off by its definition, winner first."""
    left, dropped = list(range(len(rates))), []
    while left:
        dropped.append(left.pop(rates[np.ix_(left, left)].sum(axis=1).argmin()))
    return dropped[::-1]


def round_robin(entries, matches):
    return np.column_stack(np.triu_indices(entries, 1)).repeat(matches, axis=0)


def duel(rng, rates, tables):
    """The places at each table."""
    won = rng.random(len(tables)) < rates[tables[:, 0], tables[:, 1]]
    return np.column_stack([2 - won, 1 + won])


def standings(tables, places):
    """By number of entry."""
    results = Results()
    for entry in range(tables.max() + 1):
        results.number(f"bot{entry:05}")
    columns = results.columns[Kind("pool", True, Game(tables.shape[1]))]
    columns.entries.frombytes(tables.astype(np.intc).tobytes())
    columns.places += places.astype(np.uint8).tobytes()
    columns.started.frombytes(np.arange(len(tables), dtype=np.int64).tobytes())
    columns.deals.frombytes(bytes(8 * len(tables)))
    return {int(row.name.removeprefix("bot")): row for row in listed(rank(results, Selection()))}


def champion_wins(trials, equals, weak):
    """The share of round robins of 1,000 matches a pairing that bot 0 wins: by run-off, and by rating."""
    rng, rates = np.random.default_rng(weak), champion_and_farmer(equals, weak)
    tables = round_robin(len(rates), 1000)
    runs = [standings(tables, duel(rng, rates, tables)) for _ in range(trials)]
    return np.mean([(rows[0].runoff == 1, next(iter(rows)) == 0) for rows in runs], axis=0)


def stated_and_true(trials, entries, spread, quirks, seating):
    """Every chance that was stated, and whether that entry was truly first."""
    rng, found = np.random.default_rng(1), []
    for _ in range(trials):
        rates, tables = random_rates(rng, entries, spread, quirks), seating(rng)
        winner = true_order(rates)[0]
        rows = standings(tables, duel(rng, rates, tables))
        found += [(row.chance, entry == winner) for entry, row in rows.items()]
    return np.array(found).T
