"""Matches among the house bots, without which only their results against others would order them."""

from collections.abc import Collection, Mapping
from itertools import combinations, cycle
from math import comb

from arena.core.lobby.client import Client
from arena.core.referee.pool import Pool

_QUIET_START = 20
"""A pool that is only being tried out gets none."""
_FIRST_MEETINGS = 40
_THEN_ONE_IN = 50


class HousePlay:
    """One pool's, one at a time. Only the entrants' matches earn them, so an idle server plays none."""

    def __init__(self, names: Collection[str], pool: Pool) -> None:
        self.pool, seats = pool, pool.seats
        self._running, self._seated = "", 0
        self._tables = cycle(combinations(sorted(names), seats))
        self._first = _FIRST_MEETINGS * comb(len(names), 2) // comb(seats, 2)
        self._possible = len(names) >= seats
        self._entrants_matches = self._owed = 0

    def earn(self) -> None:
        """A rated match with an entrant has started."""
        self._entrants_matches += 1
        beyond = self._entrants_matches - _QUIET_START
        if self._possible and beyond > 0 and (beyond <= self._first or beyond % _THEN_ONE_IN == 0):
            self._owed = min(self._owed + 1, self._first)

    @property
    def is_due(self) -> bool:
        return self._owed > 0 and not self._seated

    def seat_freed(self, match: str) -> None:
        if match == self._running:
            self._seated -= 1

    def started(self, match: str) -> None:
        self._running, self._seated = match, self.pool.seats

    def next_table(self, house: Mapping[str, Client]) -> list[Client] | None:
        """A table with a bot that is away or busy loses its turn, so entrants never wait for one."""
        self._owed -= 1
        names = next(self._tables)
        bots = [bot for name in names if (bot := house.get(name)) and len(bot.seats) < bot.tables // 4]
        return bots if len(bots) == len(names) else None
