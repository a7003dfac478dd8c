"""The schedule of a run: every match has a number, from which its bots, seats and dice follow."""

from base64 import b32encode
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from math import ceil, comb, lcm

from arena.core.game.dice import derive_seed
from arena.tools.contest.batch import Fixture

Lineup = tuple[str, ...]

MOST_PROCESSES = 12
"""How many different bots one batch may hold."""
_ALWAYS_ALL = 250
_WORTH_A_START = 250
_LARGEST_BATCH = 2000
_BATCHES_PER_SLOT = 4
_FIRST_BLOCK = 50


def match_id(run: str, fixture: int) -> str:
    """Return the id of a run's match. It looks random, yet tells the run's records from any others."""
    return b32encode(bytes.fromhex(derive_seed(run, fixture)))[:12].decode().lower()


@dataclass(kw_only=True)
class Plan:
    """Deals go round the tables. Each is played `width` times: by each of its lineups, from every seat."""

    tables: Sequence[Sequence[Lineup]]
    """Usually one lineup each; more where candidates take turns to face the same opponents."""
    matches: int
    duplicate: bool
    """Whether the matches of a deal really share their dice."""
    run: str
    shuffle: str
    secret: str = field(repr=False)
    """All dice derive from this. It is never written down."""
    seeds: dict[int, str] = field(default_factory=dict, repr=False)
    """The seeds of the deals that were begun before an interruption."""

    @property
    def seats(self) -> int:
        return len(self.tables[0][0])

    @property
    def width(self) -> int:
        return len(self.tables[0]) * self.seats

    def numbers(self, deal: int) -> range:
        return range(deal * self.width, min((deal + 1) * self.width, self.matches))

    def fixture(self, number: int) -> Fixture:
        deal, lane = divmod(number, self.width)
        variant, turn = divmod(lane, self.seats)
        lineup = self.tables[deal % len(self.tables)][variant]
        order = self._shuffled("seats", deal)
        shift = self._shuffled("rotations", deal)[turn]
        players = tuple(lineup[bot] for bot in order[shift:] + order[:shift])
        match = match_id(self.run, number)
        if not self.duplicate:
            return Fixture(number, match, players, derive_seed("match", self.secret, number), None)
        seed = self.seeds.get(deal) or derive_seed("deal", self.secret, deal)
        return Fixture(number, match, players, seed, derive_seed("id", seed)[:12])

    def batches(self, done: Container[int], slots: int, *, in_order: bool) -> Iterator[tuple[Fixture, ...]]:
        """The matches still to play. With `in_order`, early deals finish early, for a sequential test."""
        for deals in self._blocks(slots) if in_order else [range(ceil(self.matches / self.width))]:
            left = {deal: [n for n in self.numbers(deal) if n not in done] for deal in deals}
            size = _batch_size(sum(map(len, left.values())), slots, 1 if in_order else _BATCHES_PER_SLOT)
            chunks = self._chunks([deal for deal in deals if left[deal]], size)
            parts = list(product(chunks, range(self.width)))
            if self.duplicate and slots < self.width:
                parts.sort(
                    key=lambda part: part[1]
                )  # So that a process meets a deal again as late as can be.
            for chunk, lane in parts:
                if numbers := [n for deal in chunk for n in left[deal] if n % self.width == lane]:
                    yield tuple(map(self.fixture, numbers))

    def _blocks(self, slots: int) -> Iterator[range]:
        """They grow, so that neither changing batches nor playing past the verdict costs much."""
        start, deals = 0, ceil(self.matches / self.width)
        least = _FIRST_BLOCK * ceil(slots / self.width)
        while start < deals:
            stop = min(start + max(least, start // 2), deals)
            yield range(start, stop)
            start = stop

    def _chunks(self, deals: list[int], size: int) -> Iterator[list[int]]:
        """Table by table, in runs of few enough deals and bots for a batch."""
        chunk: list[int] = []
        bots: set[str] = set()
        for deal in sorted(deals, key=lambda deal: deal % len(self.tables)):
            lineup = self.tables[deal % len(self.tables)][0]
            if len(chunk) == size or len(bots.union(lineup)) > MOST_PROCESSES:
                yield chunk
                chunk, bots = [], set()
            chunk.append(deal)
            bots.update(lineup)
        if chunk:
            yield chunk

    def _shuffled(self, purpose: str, deal: int) -> list[int]:
        return sorted(range(self.seats), key=lambda item: derive_seed(self.shuffle, purpose, deal, item))


def _batch_size(matches: int, slots: int, per_slot: int) -> int:
    """Keep every slot busy to the end, without starting processes for a handful of matches."""
    share = ceil(matches / slots)
    rounds = max(min(per_slot, share // _WORTH_A_START), ceil(share / _LARGEST_BATCH), 1)
    return ceil(share / rounds)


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
