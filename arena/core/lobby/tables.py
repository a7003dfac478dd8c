"""The matches in progress: seating, moves, deadlines, and saving each record before its `END`."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from heapq import heappop, heappush
from itertools import count, islice
from math import inf

from arena.core.game.moves import IllegalMove, Move
from arena.core.lobby.client import Client
from arena.core.lobby.schedule import Pairing
from arena.core.protocol.errors import BadReply, Refusal
from arena.core.protocol.messages import Error
from arena.core.protocol.usage import Usage
from arena.core.record import Record
from arena.core.referee.match import Match

log = logging.getLogger(__name__)

_LONGEST_ALARM_S = 30.0
"""So that the alarms of finished matches do not pile up under a long clock."""
_MOST_OVERDUE = 8
_SPARE_TABLES = 8
"""Whose lines a tick sends though none needs a reply. In a crowd, most ride with a `TURN`."""


class Table:
    __slots__ = ("alarm", "changed", "cleared", "clients", "id", "living", "match")

    def __init__(self, match: Match, clients: list[Client | None]) -> None:
        self.match = match
        self.id = match.spec.match
        self.clients = clients
        """By seat; None once a seat is released."""
        self.living = len(clients)
        self.alarm = inf
        """When its deadline is next looked at, which is no later than that deadline."""
        self.changed = 0.0
        self.cleared = False

    @property
    def on_turn(self) -> Client | None:
        return self.clients[self.match.game.turn]

    def awaits(self, client: Client) -> bool:
        return not self.match.game.over and self.on_turn is client


class Tables:
    def __init__(
        self,
        save: Callable[[Record], bool],
        urgent: set[Client],
        seat_freed: Callable[[Client, Table, int, float], None],
        public_name: Callable[[str], str],
    ) -> None:
        self.live: dict[str, Table] = {}
        self.by_pool: dict[str, dict[str, Table]] = {}
        self.turns: dict[str, Table] = {}
        """By the id of its open turn; the last to change is last."""
        self.totals: Counter[str] = Counter()
        self._unsaved: deque[Table] = deque()
        self._alarms: list[tuple[float, str]] = []
        """A heap of times and match ids. A move only puts its deadline off, so it seldom adds to this."""
        self._unsent: dict[Table, None] = {}
        """Those whose seats may have lines waiting, the longest first."""
        self._save = save
        self._urgent = urgent
        self._seat_freed = seat_freed
        self._public_name = public_name
        self._turn_ids = map(str, count(1))

    @property
    def stuck(self) -> bool:
        """Whether finished matches are waiting for the log to take them."""
        return bool(self._unsaved)

    def seats_of(self, client: Client) -> list[tuple[Table, int]]:
        return [(self.live[match], seat) for match, seat in client.seats.items()]

    def lay(self, pairing: Pairing) -> Table:
        """Seat a pairing. Its match waits for `start`."""
        house = [seat for seat, client in enumerate(pairing.clients) if client and client.house]
        people = [seat for seat, client in enumerate(pairing.clients) if client and client.visitor]
        match = Match(pairing.spec, self._turn_ids, house, self._public_name, people)
        table = Table(match, list(pairing.clients))
        self.live[table.id] = self.by_pool.setdefault(pairing.spec.pool.name, {})[table.id] = table
        for seat, client in enumerate(table.clients):
            if client:
                client.seats[table.id] = seat
                table.match.announcer.seat(seat, client.outbox)
                if client.timer or client.relayed:
                    table.match.usages[seat] = {}
        return table

    def start(self, table: Table, now: float) -> None:
        with self._changing(table, now):
            table.match.start(now, [seat for seat, client in enumerate(table.clients) if client is None])

    def play(self, table: Table, move: Move, arrived: float, now: float) -> None:
        # This runs for every move, so it does without `_changing`.
        match = table.match
        turn_id = match.turn_id
        try:
            match.play(move, arrived, now)
        except IllegalMove as error:
            self.reject(table, Refusal("illegal-move", str(error)), arrived, now)
        except Exception:
            del self.turns[turn_id]
            self._void(table, now)
        else:
            del self.turns[turn_id]
            self._follow(table, now)

    def account(self, client: Client, usages: Iterable[Usage], now: float) -> None:
        """Take the word of a bot's timer on what its turns had taken by `now`."""
        for usage in usages:
            if (table := self.turns.get(usage.turn_id)) and table.on_turn is client:
                table.match.account(usage, now)
            elif timeout := client.overdue.get(usage.turn_id):
                timeout.account(usage, now)

    def reject(self, table: Table, refusal: Refusal, arrived: float, now: float) -> None:
        """Answer a line that bore the open turn's id but was no legal move."""
        client, match = table.on_turn, table.match
        assert client is not None
        client.say(Error(refusal.code, match.turn_id, comment=refusal.advice))
        del self.turns[match.turn_id]
        with self._changing(table, now):
            if client.house:
                raise refusal
            match.strike(refusal.advice, arrived, now)

    def leave(self, table: Table, seat: int, action: str, reason: str | None, now: float) -> None:
        if not table.match.game.over:
            del self.turns[table.match.turn_id]
            with self._changing(table, now):
                table.match.leave(seat, action, reason, now)

    def call_off(self, table: Table, now: float) -> None:
        """The arena has failed one of its seats, so the match counts for nobody."""
        if not table.match.game.over:
            del self.turns[table.match.turn_id]
            table.match.announcer.void()
            self._clear(table, now)

    def hand_over(self, old: Client, new: Client, now: float) -> None:
        """Give a returning entry its seats, and each of those matches from the start."""
        new.seats, old.seats = old.seats, {}
        for table, seat in self.seats_of(new):
            match = table.match
            table.clients[seat] = new
            match.announcer.seat(seat, new.outbox, resumed=True)
            if not match.game.over and match.game.turn == seat:
                del self.turns[match.turn_id]
                with self._changing(table, now):
                    match.ask_again(now)

    def restart_clocks(self, since: float, now: float) -> None:
        """The turns that have opened since some time were sent only now."""
        for table in reversed(self.turns.values()):
            if table.changed < since:
                break
            table.match.restart_clock(since, now)

    def expire(self, cutoff: float, now: float, read: Callable[[Client], None]) -> None:
        """Rule on every turn whose deadline was before `cutoff`, after a last `read` of its client."""

        def is_due(table: Table) -> bool:
            if not (table.match.deadline < cutoff and table.match.turn_id in self.turns):
                return False
            # The silence is the bot's own only if its worker has been heard since.
            client = table.on_turn
            return not (client and client.relayed and client.heard < table.match.deadline)

        while self._alarms and self._alarms[0][0] < cutoff:
            alarm, match = heappop(self._alarms)
            if (table := self.live.get(match)) and table.alarm == alarm:
                table.alarm = inf
                if (client := table.on_turn) and client.timer:
                    for usages in (client.timer.at_most, client.timer.at_least):
                        if is_due(table):
                            self.account(client, usages(), now)
                if is_due(table) and table.on_turn:
                    read(table.on_turn)
                if is_due(table):
                    self.time_out(table, now)
                if table.alarm == inf and table.match.turn_id in self.turns:
                    self._set_alarm(table, now)

    def time_out(self, table: Table, now: float) -> None:
        client, match = table.on_turn, table.match
        assert client is not None
        if client.closed and not client.house:
            self.leave(table, match.game.turn, "forfeit", "disconnect", now)
            return
        turn_id = match.turn_id
        if client.house:
            log.error("match %s is void, as %s did not move for a minute", table.id, client.name)
            self.call_off(table, now)
            return
        del self.turns[turn_id]
        self.totals["timeouts"] += 1
        bad_reply = client.instead_of_move = client.bad_reply_since(table.changed)
        if bad_reply in (None, BadReply.LATE, BadReply.STRAY):
            client.unanswered = max(client.unanswered, int(turn_id))
        client.timeouts += 1
        if len(client.overdue) >= _MOST_OVERDUE:
            del client.overdue[next(iter(client.overdue))]
        with self._changing(table, now):
            client.overdue[turn_id] = match.time_out(now, bad_reply)

    def send_spare(self) -> None:
        for table in list(islice(self._unsent, _SPARE_TABLES)):
            del self._unsent[table]
            self._urgent.update(filter(None, table.clients))

    def abandon_all(self) -> None:
        """End every match with no result."""
        for table in self.live.values():
            for client in filter(None, table.clients):
                del client.seats[table.id]
        for kept in (self.live, self.by_pool, self.turns, self._unsaved, self._unsent):
            kept.clear()

    def save_finished(self, now: float) -> None:
        """Nobody hears of a result that the log does not hold."""
        while self._unsaved:
            try:
                if not self._save(record := self._unsaved[0].match.record()):
                    return
            except Exception:
                self._void(self._unsaved.popleft(), now)
                continue
            table = self._unsaved.popleft()
            self.totals["matches"] += 1
            self.totals["moves"] += sum(len(played.moves) for played in record.rounds or ())
            table.match.announcer.end()
            self._clear(table, now)

    @contextmanager
    def _changing(self, table: Table, now: float) -> Iterator[None]:
        """Around a change to a match that has no turn in `turns`."""
        try:
            yield
        except Exception:
            self._void(table, now)
        else:
            self._follow(table, now)

    def _void(self, table: Table, now: float) -> None:
        """A bug costs the match that met it, and neither its players' other matches nor anybody else's."""
        log.exception("match %s is void after an error in the server", table.id)
        table.match.announcer.void()
        self._clear(table, now)

    def _clear(self, table: Table, now: float) -> None:
        del self.live[table.id]
        pool = table.match.spec.pool.name
        del self.by_pool[pool][table.id]
        if not self.by_pool[pool]:
            del self.by_pool[pool]
        self._unsent.pop(table, None)
        table.cleared = True
        for seat in range(len(table.clients)):
            self._release(table, seat, now)

    def _follow(self, table: Table, now: float) -> None:
        """Catch up with whatever the match has just done."""
        match = table.match
        game = match.game
        self._unsent[table] = None
        if game.living != table.living:
            table.living = game.living
            if game.over:
                self._unsaved.append(table)
                self.save_finished(now)
                return
            for seat, place in enumerate(game.places):
                if place:
                    match.announcer.out(seat)
                    self._release(table, seat, now)
        self.turns[match.turn_id] = table
        table.changed = now
        if match.deadline < table.alarm:
            self._set_alarm(table, now)
        if client := table.clients[game.turn]:
            self._urgent.add(client)

    def _set_alarm(self, table: Table, now: float) -> None:
        table.alarm = min(max(table.match.deadline, now), now + _LONGEST_ALARM_S)
        heappush(self._alarms, (table.alarm, table.id))

    def _release(self, table: Table, seat: int, now: float) -> None:
        if client := table.clients[seat]:
            table.clients[seat] = None
            del client.seats[table.id]
            self._urgent.add(client)
            self._seat_freed(client, table, seat, now)
