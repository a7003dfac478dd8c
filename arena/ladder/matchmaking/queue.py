"""One pool's queue: who is ready, how long each should wait, and whom to seat with whom."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random

from arena.bots.solver.scope import is_solved
from arena.core.lobby.client import Client
from arena.core.protocol.names import ANCHOR, SOLVER, is_house
from arena.core.standing import ANCHOR_RATING, Standing
from arena.core.times import from_ms, to_ms
from arena.ladder.config import PoolConfig
from arena.ladder.matchmaking.players import LONGEST_GAP, AccountState, EntryState, Seeker

LEADERS = 4
_ACTIVE_MS = 600_000
HOUSE_WAIT_S = 1.0
ANCHOR_EVERY = 20
_HOUSE_EVERY = 100
_NEWCOMER_MATCHES = 200
_LEADERS_EVERY = 3
_SHORTEST_WAIT_S = 0.05
_LONGEST_WAIT_S = 30.0
_HOUSE_RUN = 2
"""After so many matches in a row with only house bots, an entry waits longer for other company."""
_CANDIDATES = 24
_FLAT_OUT_RATED = 1000
"""However uncertain its rating, and however far behind the ratings are."""
_FLAT_OUT_UNRATED = 200
_MATCHES_PER_SLOWDOWN = 500
_SLOWEST = 30
_UNRATED_SHARE = 0.75

Seating = tuple[list[Seeker], list[Client]]
"""The entries and the house bots for one table."""


Call = Callable[[Sequence[Seeker], int, Callable[[Seeker], bool]], bool]
"""Asks for sleeping bots: for a party, how many it lacks, and who would do. Returns whether any is coming."""


class Queue:
    def __init__(
        self, name: str, config: PoolConfig, house: Mapping[str, Client], rng: Random, call: Call
    ) -> None:
        self.name = name
        self.config = config
        self.seekers: dict[str, Seeker] = {}
        """By lower-case entry."""
        self.awake: dict[Seeker, None] = {}
        """Those who may be ready. A draw looks at no others, so it costs no more in a crowd that is busy."""
        self.next_draw = 0.0
        self._accounts: Counter[str] = Counter()
        """Of those who will play anybody, even if they are asleep."""
        self._submitted: Counter[str] = Counter()
        self._call = call
        self._standings: Mapping[str, Standing] = {}
        self.leaders: Sequence[str] = ()
        self._house = house
        self._uninvited = () if is_solved(config.pool(name).rules, config.seats) else (SOLVER,)
        self._rng = rng

    @property
    def crowded(self) -> bool:
        """Whether there is any choice of opponents, or too many to look through after every match."""
        return len(self._accounts) > self.config.seats or len(self.seekers) > _CANDIDATES

    def add(self, seeker: Seeker) -> None:
        self.seekers[seeker.client.name.lower()] = seeker
        if not seeker.request.vs:
            self._accounts[seeker.client.account] += 1
        self.appraise(seeker)
        self.awake[seeker] = None

    def remove(self, client: Client) -> None:
        seeker = self.seekers.pop(client.name.lower())
        self.awake.pop(seeker, None)
        seeker.account.waiting.pop(seeker, None)
        if not seeker.request.vs:
            self._accounts[client.account] -= 1
            if not self._accounts[client.account]:
                del self._accounts[client.account]

    def set_submitted(self, accounts: Iterable[str]) -> None:
        """Those that have handed in a bot for this pool."""
        self._accounts -= self._submitted
        self._submitted = Counter(accounts)
        self._accounts += self._submitted

    def invited(self, house: Iterable[str]) -> list[str]:
        """Those of these house bots that the server seats here unasked."""
        return [name for name in house if name not in self._uninvited]

    def played(self, seeker: Seeker) -> int:
        row = self._standings.get(seeker.client.name.lower())
        return max(seeker.form.played, row.matches if row else 0)

    def set_standings(self, standings: Sequence[Standing]) -> None:
        self._standings = {row.name.lower(): row for row in standings}
        self.leaders = leaders_of(standings)
        for seeker in self.seekers.values():
            was_settled = seeker.settled
            self.appraise(seeker)
            if was_settled and not seeker.settled:
                self.awake[seeker] = None

    def appraise(self, seeker: Seeker) -> None:
        name, form = seeker.client.name.lower(), seeker.form
        row = self._standings.get(name)
        seeker.rating = row.rating if row else ANCHOR_RATING
        if seeker.request.pool.rated:
            seeker.settled = bool(row and not row.provisional) or form.played >= _FLAT_OUT_RATED
            leads = name in self.leaders
            seeker.owed_house = self._house_owed(form, leads)
            seeker.owed_leader = leads and form.played % _LEADERS_EVERY == 0 and len(self._accounts) > LEADERS
        else:
            seeker.settled = form.played >= _FLAT_OUT_UNRATED

    def _house_owed(self, form: EntryState, leads: bool) -> list[str]:
        """The anchor comes first. A newcomer meets every house bot as often, and a leader those that lead."""
        owed = []
        for bot in self.invited(self._house):
            often = bot == ANCHOR or form.played < _NEWCOMER_MATCHES or (leads and bot in self.leaders)
            if form.played + 1 - form.met_house.get(bot, 0) >= (ANCHOR_EVERY if often else _HOUSE_EVERY):
                owed.append(bot)
        return sorted(owed, key=lambda bot: bot != ANCHOR)

    def rest(self, seeker: Seeker) -> float:
        """The least time between its starts. It grows while a bot stays connected, and so unchanged."""
        if not seeker.settled or not self.config.pace:
            return 0
        return 60 / self.config.pace * min(1 + seeker.habits.paced / _MATCHES_PER_SLOWDOWN, _SLOWEST)

    def table_for(
        self, lead: Seeker, ready: Sequence[Seeker], waited: float, with_house: bool
    ) -> Seating | None:
        """Whom to seat with `lead` now, or None if it should wait.

        `ready` holds those who will play anybody.
        """
        seats = self.config.seats
        if lead.request.vs:
            return self._challenge(lead)
        if self.config.house_only and with_house:
            return self._filled([lead], [])
        house = self._house_due(lead)
        # Two who time their PLAYs to meet get at most about twice their fair share of each other.
        gap = min((len(self._accounts) - 1) // (2 * (seats - 1)), LONGEST_GAP)
        party = [lead]
        if lead.owed_leader and not house and (rivals := self._rivals(lead, gap)):
            if free := [rival for rival in rivals if rival.ready_since is not None]:
                party.append(self._rng.choice(free))
            elif waited < min(self._usual_wait(lead), _LONGEST_WAIT_S):
                return None
        party = self._party(party, ready, seats - len(house), gap)
        if len(party) + len(house) == seats:
            return party, house
        if waited < self._patience(party):
            return None
        if waited < _LONGEST_WAIT_S and self._call(
            party,
            seats - len(party) - len(house),
            lambda other: all(self._may_meet(seeker, other, gap) for seeker in party),
        ):
            return None
        if table := self._filled(party, house):
            return table
        if gap and (waited >= HOUSE_WAIT_S or not self.config.pace):  # A rematch is better than no match.
            return self._filled(self._party([lead], ready, seats, 0), [])
        return None

    def _house_due(self, seeker: Seeker) -> list[Client]:
        """The house bot that its next table must have, if any."""
        for name in seeker.owed_house:
            if (bot := self._house.get(name)) and _can_serve(bot, seeker):
                return [bot]
        return []

    def _rivals(self, leader: Seeker, gap: int) -> list[Seeker]:
        """The other leaders that it may meet next, whether or not they are free."""
        here = (other for name in self.leaders if (other := self.seekers.get(name)) and not other.request.vs)
        return [other for other in here if self._may_meet(leader, other, gap) and not self._house_due(other)]

    def _patience(self, party: Sequence[Seeker]) -> float:
        """How long to wait for more company before taking house bots."""
        lead, habits = party[0], party[0].habits
        if not habits.started:
            return HOUSE_WAIT_S
        if len(party) >= len(self._accounts):
            return 0
        return min(
            self._usual_wait(lead), _LONGEST_WAIT_S if habits.house_run >= _HOUSE_RUN else HOUSE_WAIT_S
        )

    def _usual_wait(self, seeker: Seeker) -> float:
        """A quick bot need not wait long: it is free again before a slower one has finished waiting."""
        return max(2 * seeker.habits.last_length, 2 * self.rest(seeker), _SHORTEST_WAIT_S)

    def _party(self, party: list[Seeker], ready: Sequence[Seeker], size: int, gap: int) -> list[Seeker]:
        """`party`, with others added up to `size`."""
        lead = party[0]
        others = self._rng.sample(ready, _CANDIDATES) if len(ready) > _CANDIDATES else ready
        # Those who are owed other company are left to lead a table of their own.
        if size == self.config.seats:
            others = [other for other in others if not (other.owed_house and self._house_due(other))]
        if not lead.owed_leader:
            others = [other for other in others if not (other.owed_leader and self._rivals(other, gap))]
        if party[1:]:
            others = [other for other in others if self._may_meet(lead, other, gap)]
        while len(party) < size and (others := [s for s in others if self._may_meet(party[-1], s, gap)]):
            party.append(others[self._pick(lead, [other.rating for other in others])])
        return party

    def _may_meet(self, one: Seeker, other: Seeker, gap: int) -> bool:
        if other is one:
            return False
        if one.account is other.account:
            return not self.config.rated
        return not gap or not (
            one.account.met_within(self.name, other.client.account, gap)
            or other.account.met_within(self.name, one.client.account, gap)
        )

    def _pick(self, lead: Seeker, ratings: Sequence[float]) -> int:
        """A close match tells the most, but a strong lean would warp ratings where bots beat each other
        in a cycle. So an even opponent is only twice as likely as a hopeless one.
        """
        if len(ratings) == 1:
            return 0
        chances = [1 / (1 + 10 ** ((rating - lead.rating) / 400)) for rating in ratings]
        return self._rng.choices(range(len(ratings)), [1 + 4 * p * (1 - p) for p in chances])[0]

    def _filled(self, party: list[Seeker], house: list[Client]) -> Seating | None:
        invited = (self._house[name] for name in self.invited(self._house))
        free = [bot for bot in invited if bot not in house and _can_serve(bot, party[0])]
        empty = self.config.seats - len(party) - len(house)
        if not 0 <= empty <= len(free):
            return None
        house = list(house)
        for _ in range(empty):
            ratings = [row.rating if (row := self._standings.get(b.name)) else ANCHOR_RATING for b in free]
            house.append(free.pop(self._pick(party[0], ratings)))
        return party, house

    def _challenge(self, lead: Seeker) -> Seating | None:
        wanted = _named_entries(lead)
        party = [lead]
        for name in sorted(wanted - {lead.client.name.lower()}):
            other = self.seekers.get(name)
            if not other or other.ready_since is None or _named_entries(other) != wanted:
                return None
            party.append(other)
        names = {name.lower() for seeker in party for name in seeker.request.vs if is_house(name)}
        house = [bot for name in sorted(names) if (bot := self._house.get(name)) and _can_serve(bot, lead)]
        return self._filled(party, house) if len(house) == len(names) else None


def _named_entries(seeker: Seeker) -> set[str]:
    return {name.lower() for name in (seeker.client.name, *seeker.request.vs) if not is_house(name)}


def _can_serve(bot: Client, seeker: Seeker) -> bool:
    """A house bot keeps some tables for rated play, and some for accounts that have no match at all."""
    tables = bot.tables if seeker.request.pool.rated else bot.tables * _UNRATED_SHARE
    return len(bot.seats) < (tables // 2 if seeker.account.tables else tables)


class Draw:
    """Those who are ready at one moment, kept so that seating a table costs no more in a crowd."""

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


def leaders_of(standings: Sequence[Standing]) -> list[str]:
    """In lower case: the best that still play, by run-off and by rating, and the house bots among them."""
    latest = max((row.last_played or "" for row in standings), default="")
    since = from_ms(to_ms(latest) - _ACTIVE_MS) if latest else None
    active = [row for row in standings if (row.last_played or "") >= (since or "")]
    by_rating = sorted(active, key=lambda row: -row.rating)
    by_runoff = sorted(by_rating, key=lambda row: row.runoff or len(active))
    return sorted({*_best(by_runoff), *_best(by_rating)})


def _best(rows: Sequence[Standing]) -> Iterator[str]:
    entrants = 0
    for row in rows:
        yield row.name.lower()
        entrants += not is_house(row.name)
        if entrants == LEADERS:
            return
