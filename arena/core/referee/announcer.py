"""Who is told what. Public lines go to every listener; a seat's dice go to that seat alone."""

from collections.abc import Callable

from arena.core.game.dice import commitment
from arena.core.game.events import Event, Moved, Placed, RoundStarted
from arena.core.game.game import Game
from arena.core.game.view import Sight
from arena.core.protocol.lines import with_comment
from arena.core.protocol.messages import Error, Fault, Note, Out, encode
from arena.core.protocol.play import (
    clock_text,
    end_line,
    event_line,
    match_line,
    move_start,
    move_texts,
    own_round_line,
    seat_text,
    terms_text,
    turn_line,
)
from arena.core.referee.coach import Coach
from arena.core.referee.pool import MatchSpec

Outbox = list[str]
"""Lines on their way to one connection."""


class Announcer:
    def __init__(self, spec: MatchSpec, game: Game, public_name: Callable[[str], str] = str) -> None:
        self._spec = spec
        self._public_name = public_name
        self._game = game
        self._match = spec.match
        self._move_start = move_start(spec.match)
        self._coach = Coach(tuple(map(public_name, spec.players)), game) if spec.pool.coach else None
        self._seats: dict[int, Outbox] = {}
        self._transcript: Outbox = []
        """The public lines so far. Watchers read it at their own pace, so they cost a move nothing."""
        self._everyone = [self._transcript]
        self._rounds: dict[int, tuple[RoundStarted, list[Sight]]] = {}
        """By place in the transcript, what it takes to repeat each `ROUND` line to a seat that returns."""
        self._bid = self._history = "-"
        self._sights: list[Sight] = []
        self._sight_texts: list[str] = []
        clock = clock_text(spec.pool.move_ms, spec.pool.bank_ms)
        self._terms = terms_text(clock, commitment(spec.seed), spec.pool.rules)

    def seat(self, seat: int, outbox: Outbox, *, resumed: bool = False) -> None:
        """Send a seat the match so far, and all that follows."""
        outbox.append(self._match_line(seat, resumed))
        if self._coach:
            outbox += (encode(Note(self._match, comment=note)) for note in self._coach.welcome(seat))
        for place, line in enumerate(self._transcript):
            dealt = self._rounds.get(place)
            outbox.append(self._round_line(line, *dealt, seat) if dealt else line)
        self._seats[seat] = outbox
        self._everyone = [self._transcript, *self._seats.values()]

    def unseat(self, seat: int) -> None:
        self._seats.pop(seat, None)
        self._everyone = [self._transcript, *self._seats.values()]

    def tell_watcher(self, outbox: Outbox, told: int | None) -> int:
        """Send a watcher what it lacks. `told` is what this last returned for it; at first None."""
        if told is None:
            outbox.append(self._match_line(None, False))
        outbox += self._transcript[told:]
        return len(self._transcript)

    def tell(self, events: list[Event], turn_id: str = "", clock: str = "") -> None:
        """Announce events. With a `turn_id`, then send a `TURN` to the seat on turn, if anybody is there.

        `clock` is from `clock_text`. This runs for every move, which is why one call does both.
        """
        coach = self._coach
        for event in events:
            if type(event) is Moved:
                line, bid, said = move_texts(event)
                line = self._move_start + line
                if bid:
                    self._bid = bid
                    self._history = said if self._history == "-" else f"{self._history},{said}"
            elif type(event) is RoundStarted:
                self._tell_round(event)
                continue
            elif type(event) is Placed and event.reason == "played":
                continue  # The counts in `REVEAL` have said so.
            else:
                line = event_line(self._match, event)
            if coach:
                line = with_comment(line, coach.describe(event))
            for outbox in self._everyone:
                outbox.append(line)
        game = self._game
        seat = game.turn
        if turn_id and seat in self._seats:
            if game.sights is not self._sights:
                self._sights, self._sight_texts = game.sights, [""] * len(game.sights)
            if not (sight := self._sight_texts[seat]):
                sight = self._sight_texts[seat] = seat_text(self._match, seat, game.sights[seat])
            line = turn_line(turn_id, sight, self._bid, self._history, game.offer, clock)
            self._seats[seat].append(with_comment(line, coach.prompt()) if coach else line)

    def fault(self, seat: int, reason: str) -> None:
        comment = self._coach.fault(seat, reason) if self._coach else ""
        self._broadcast(encode(Fault(self._match, seat, reason, comment=comment)))

    def out(self, seat: int) -> None:
        """Release a seat while others play on."""
        if seat in self._seats:
            place = self._game.places[seat]
            comment = f"you are out, in place {place}" if self._coach else ""
            self._seats[seat].append(encode(Out(self._match, place, comment=comment)))
            self.unseat(seat)

    def end(self) -> None:
        seed = None if self._spec.deal else self._spec.seed
        line = end_line(self._match, tuple(self._game.places), self._game.reason, seed)
        self._broadcast(with_comment(line, self._coach.farewell()) if self._coach else line)

    def void(self) -> None:
        advice = "the server failed in this match, which has no result; please tell its host"
        self._broadcast(encode(Error("internal-error", match=self._match, comment=advice)))

    def _broadcast(self, line: str) -> None:
        for outbox in self._everyone:
            outbox.append(line)

    def _match_line(self, seat: int | None, resumed: bool) -> str:
        """A seat knows its own name, even if that is hidden from all others."""
        pool, shown = self._spec.pool, self._public_name
        players = [name if own == seat else shown(name) for own, name in enumerate(self._spec.players)]
        return match_line(self._match, pool.name, pool.rated, seat, players, self._terms, resumed)

    def _tell_round(self, event: RoundStarted) -> None:
        if self._coach:
            self._coach.describe(event)
        self._bid = self._history = "-"
        sights = self._game.sights
        self._rounds[len(self._transcript)] = event, sights
        line = event_line(self._match, event)
        self._transcript.append(line)
        for seat, outbox in self._seats.items():
            outbox.append(self._round_line(line, event, sights, seat))

    def _round_line(self, public: str, event: RoundStarted, sights: list[Sight], seat: int) -> str:
        line = own_round_line(public, sights[seat])
        return with_comment(line, self._coach.round(event, sights[seat])) if self._coach else line
