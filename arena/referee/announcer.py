"""Who is told what. Public lines go to every listener; a seat's dice go to that seat alone."""

from arena.game.dice import commitment
from arena.game.events import Event, Moved, Placed, RoundStarted
from arena.game.game import Game
from arena.game.view import Sight
from arena.protocol.lines import format_line, format_value, with_comment
from arena.protocol.play import (
    clock_text,
    event_line,
    hand_text,
    move_texts,
    offer_text,
    rules_text,
    sight_text,
)
from arena.referee.coach import Coach
from arena.referee.pool import Billing

Outbox = list[str]
"""Lines on their way to one connection."""


class Announcer:
    def __init__(self, billing: Billing, game: Game) -> None:
        self._billing = billing
        self._game = game
        self._match = billing.match
        self._move_start = f"MOVE match={billing.match}"
        self._coach = Coach(billing.players, game) if billing.pool.coach else None
        self._seats: dict[int, Outbox] = {}
        self._transcript: Outbox = []
        """The public lines so far. Watchers read it at their own pace, so they cost a move nothing."""
        self._everyone = [self._transcript]
        self._rounds: dict[int, tuple[RoundStarted, list[Sight]]] = {}
        """By place in the transcript, what it takes to repeat each `ROUND` line to a seat that returns."""
        self._bid = self._history = "-"
        self._sights: list[Sight] = []
        self._sight_texts: dict[int, str] = {}
        pool = billing.pool
        self._terms = (
            f"players={','.join(billing.players)} {clock_text(pool.move_ms, pool.bank_ms)} "
            f"commit={commitment(billing.seed)} {rules_text(pool.rules)}"
        )

    def seat(self, seat: int, outbox: Outbox, *, resumed: bool = False) -> None:
        """Send a seat the match so far, and all that follows."""
        outbox.append(self._match_line(seat, " resumed=yes" if resumed else ""))
        if self._coach:
            outbox += (format_line("NOTE", note, match=self._match) for note in self._coach.welcome(seat))
        for place, line in enumerate(self._transcript):
            dealt = self._rounds.get(place)
            outbox.append(self._round_line(*dealt, seat) if dealt else line)
        self._seats[seat] = outbox
        self._regroup()

    def unseat(self, seat: int) -> None:
        self._seats.pop(seat, None)
        self._regroup()

    def tell_watcher(self, outbox: Outbox, told: int | None) -> int:
        """Send a watcher what it lacks. `told` is what this last returned for it; at first None."""
        if told is None:
            outbox.append(self._match_line(None, ""))
        outbox += self._transcript[told:]
        return len(self._transcript)

    def tell(self, events: list[Event]) -> None:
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
            if self._coach:
                line = with_comment(line, self._coach.describe(event))
            for outbox in self._everyone:
                outbox.append(line)

    def ask(self, turn_id: str, clock: str) -> None:
        """Send a `TURN` to the seat on turn, if anybody is there. `clock` is from `clock_text`."""
        game = self._game
        seat = game.turn
        if seat not in self._seats:
            return
        if game.sights is not self._sights:
            self._sights, self._sight_texts = game.sights, {}
        sight = self._sight_texts.get(seat)
        if sight is None:
            sight = self._sight_texts[seat] = (
                f"match={self._match} seat={seat} {sight_text(game.sights[seat])}"
            )
        offer = offer_text(game.offer)
        line = f"TURN id={turn_id} {sight} bid={self._bid} history={self._history} {offer} {clock}\n"
        self._seats[seat].append(with_comment(line, self._coach.prompt()) if self._coach else line)

    def fault(self, seat: int, reason: str) -> None:
        comment = self._coach.fault(seat, reason) if self._coach else ""
        self._broadcast(format_line("FAULT", comment, match=self._match, seat=seat, reason=reason))

    def out(self, seat: int) -> None:
        """Release a seat while others play on."""
        if seat in self._seats:
            place = self._game.places[seat]
            comment = f"you are out, in place {place}" if self._coach else ""
            self._seats[seat].append(format_line("OUT", comment, match=self._match, place=place))
            self.unseat(seat)

    def end(self) -> None:
        game = self._game
        seed = "-" if self._billing.deal else self._billing.seed
        line = (
            f"END match={self._match} places={format_value(game.places)} reason={game.reason} seed={seed}\n"
        )
        self._broadcast(with_comment(line, self._coach.farewell()) if self._coach else line)

    def void(self) -> None:
        advice = "the server failed in this match, which has no result; please tell its host"
        self._broadcast(format_line("ERROR", advice, code="internal-error", match=self._match))

    def _broadcast(self, line: str) -> None:
        for outbox in self._everyone:
            outbox.append(line)

    def _regroup(self) -> None:
        self._everyone = [self._transcript, *self._seats.values()]

    def _match_line(self, seat: int | None, resumed: str) -> str:
        pool = self._billing.pool
        return (
            f"MATCH match={self._match} pool={pool.name} rated={format_value(pool.rated)} "
            f"seat={format_value(seat)} {self._terms}{resumed}\n"
        )

    def _tell_round(self, event: RoundStarted) -> None:
        if self._coach:
            self._coach.describe(event)
        self._bid = self._history = "-"
        sights = self._game.sights
        self._rounds[len(self._transcript)] = event, sights
        line = event_line(self._match, event)
        self._transcript.append(line)
        for seat, outbox in self._seats.items():
            outbox.append(self._round_line(event, sights, seat, line))

    def _round_line(self, event: RoundStarted, sights: list[Sight], seat: int, public: str = "") -> str:
        public = public or event_line(self._match, event)
        line = f"{public[:-1]} {hand_text(sights[seat])}\n"
        return with_comment(line, self._coach.round(event, sights[seat])) if self._coach else line
