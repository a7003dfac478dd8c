"""Who sits at a table with whom."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import comb, lcm

Lineup = tuple[str, ...]

MOST_PROCESSES = 12
"""How many different bots one batch may hold."""
_ALWAYS_ALL = 250


def round_robin(names: Sequence[str], seats: int) -> list[Lineup]:
    """Every table of these bots; or, where there are too many, about as many tables as there are pairs.

    Tables of the same few bots come together, so that their processes can be used again.
    """
    count = len(names)
    if comb(count, seats) <= max(comb(count, 2), _ALWAYS_ALL):
        tables = list(combinations(range(count), seats))
    else:
        tables = _balanced_sample(count, seats)
    tile = MOST_PROCESSES // seats
    tables.sort(key=lambda table: ([bot // tile for bot in table], table))
    return [tuple(names[bot] for bot in table) for table in tables]


def gauntlet(champion: str, field: Sequence[str], seats: int) -> list[Lineup]:
    return [(champion, *others) for others in round_robin(field, seats - 1)]


def _balanced_sample(count: int, seats: int) -> list[tuple[int, ...]]:
    """Each bot sits equally often, and always with those whom it has met least."""
    cycle = lcm(count, seats) // seats
    sat = [0] * count
    met: Counter[tuple[int, int]] = Counter()
    tables = []
    for _ in range(cycle * -(-comb(count, 2) // cycle)):
        table: list[int] = []
        while len(table) < seats:
            free = (bot for bot in range(count) if bot not in table)
            *_, chosen = min((sat[bot], sum(met[bot, other] ** 2 for other in table), bot) for bot in free)
            met.update(pair for other in table for pair in ((chosen, other), (other, chosen)))
            sat[chosen] += 1
            table.append(chosen)
        tables.append(tuple(sorted(table)))
    return tables
