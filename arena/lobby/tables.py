"""The matches in progress: seating, moves, deadlines, and saving each record before its `END`."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from arena.game.moves import IllegalMove, Move
from arena.lobby.client import Client
from arena.lobby.schedule import Pairing
from arena.protocol.errors import Refusal
from arena.records.schema import Record
from arena.referee.match import Match

log = logging.getLogger(__name__)


class Table:
    __slots__ = ("clients", "id", "living", "match")

    def __init__(self, match: Match, clients: list[Client | None]) -> None:
        self.match = match
        self.id = match.billing.match
        self.clients = clients
        """By seat; None once a seat is released."""
        self.living = len(clients)

    @property
    def on_turn(self) -> Client | None:
        return self.clients[self.match.game.turn]


class Tables:
    def __init__(
        self,
        save: Callable[[Record], bool],
        urgent: set[Client],
        seat_freed: Callable[[Client, Table, int, float], None],
        ended: Callable[[Table], None],
    ) -> None:
        self.live: dict[str, Table] = {}
        self.turns: dict[str, Table] = {}
        """By the id of its open turn."""
        self.totals: Counter[str] = Counter()
        self._unsaved: deque[Table] = deque()
        self._save = save
        self._urgent = urgent
        self._seat_freed = seat_freed
        self._ended = ended
        self._turn_ids = count(1)

    @property
    def stuck(self) -> bool:
        """Whether finished matches are waiting for the log to take them."""
        return bool(self._unsaved)

    def lay(self, pairing: Pairing) -> Table:
        """Seat a pairing. Its match waits for `start`."""
        table = Table(Match(pairing.billing, self._turn_ids), list(pairing.clients))
        self.live[table.id] = table
        for seat, client in enumerate(table.clients):
            if client:
                client.seats[table] = seat
                table.match.announcer.seat(seat, client.outbox)
        return table

    def start(self, table: Table, now: float) -> None:
        with self._changing(table, now):
            table.match.start(now, [seat for seat, client in enumerate(table.clients) if client is None])

    def play(self, table: Table, move: Move, now: float) -> None:
        # This runs for every move, so it does without `_changing`.
        match = table.match
        turn_id = match.turn_id
        try:
            match.play(move, now)
        except IllegalMove as error:
            self.reject(table, Refusal("illegal-move", str(error)), now)
        except Exception:
            del self.turns[turn_id]
            self._void(table, now)
        else:
            del self.turns[turn_id]
            self._follow(table, now)

    def reject(self, table: Table, refusal: Refusal, now: float) -> None:
        """Answer a line that bore the open turn's id but was no legal move."""
        client, match = table.on_turn, table.match
        assert client is not None
        client.say("ERROR", refusal.advice, code=refusal.code, id=match.turn_id)
        self._urgent.add(client)
        del self.turns[match.turn_id]
        with self._changing(table, now):
            match.strike(refusal.advice, now)

    def leave(self, table: Table, seat: int, action: str, reason: str | None, now: float) -> None:
        if not table.match.game.over:
            del self.turns[table.match.turn_id]
            with self._changing(table, now):
                table.match.leave(seat, action, reason, now)

    def hand_over(self, old: Client, new: Client, now: float) -> None:
        """Give a returning entry its seats, and each of those matches from the start."""
        new.seats, old.seats = old.seats, {}
        for table, seat in list(new.seats.items()):
            match = table.match
            table.clients[seat] = new
            match.announcer.seat(seat, new.outbox, resumed=True)
            if not match.game.over and match.game.turn == seat:
                del self.turns[match.turn_id]
                with self._changing(table, now):
                    match.ask_again(now)

    def expire(self, cutoff: float, now: float) -> None:
        """Rule on every turn whose deadline was before `cutoff`."""
        for table in [table for table in self.turns.values() if table.match.deadline < cutoff]:
            client, match = table.on_turn, table.match
            assert client is not None
            if client.closed:
                self.leave(table, match.game.turn, "forfeit", "disconnect", now)
                continue
            turn_id, deadline = match.turn_id, match.deadline
            del self.turns[turn_id]
            self.totals["timeouts"] += 1
            with self._changing(table, now):
                client.overdue = turn_id, match.time_out(now), deadline

    def abandon_all(self) -> None:
        """End every match with no result."""
        for table in self.live.values():
            for client in filter(None, table.clients):
                del client.seats[table]
        self.live.clear()
        self.turns.clear()
        self._unsaved.clear()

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
        self._ended(table)
        for seat in range(len(table.clients)):
            self._release(table, seat, now)

    def _follow(self, table: Table, now: float) -> None:
        """Catch up with whatever the match has just done."""
        match = table.match
        game = match.game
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
        if client := table.clients[game.turn]:
            self._urgent.add(client)

    def _release(self, table: Table, seat: int, now: float) -> None:
        if client := table.clients[seat]:
            table.clients[seat] = None
            del client.seats[table]
            self._urgent.add(client)
            self._seat_freed(client, table, seat, now)
