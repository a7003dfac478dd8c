"""Those who are ready at one moment, kept so that seating a table costs no more in a crowd."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from arena.ladder.matchmaking.players import AccountState, Seeker


class Draw:
    def __init__(self, ready: Iterable[Seeker]) -> None:
        self._by_account: defaultdict[AccountState, list[Seeker]] = defaultdict(list)
        self._open: defaultdict[str, list[Seeker]] = defaultdict(list)
        self._places: dict[Seeker, int] = {}
        for seeker in ready:
            self._by_account[seeker.account].append(seeker)
            if not seeker.request.vs:
                group = self._open[seeker.request.pool.name]
                self._places[seeker] = len(group)
                group.append(seeker)

    def open_in(self, pool: str) -> Sequence[Seeker]:
        """Those who will play anybody, in no order."""
        return self._open[pool]

    def of_accounts(self, party: Iterable[Seeker]) -> list[Seeker]:
        """The party, and its accounts' other entries."""
        accounts = dict.fromkeys(seeker.account for seeker in party)
        return [seeker for account in accounts for seeker in self._by_account[account]]

    def remove(self, seeker: Seeker) -> None:
        self._by_account[seeker.account].remove(seeker)
        if (place := self._places.pop(seeker, None)) is not None:
            group = self._open[seeker.request.pool.name]
            last = group.pop()
            if last is not seeker:
                group[place], self._places[last] = last, place
