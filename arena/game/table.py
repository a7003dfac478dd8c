"""What both games share: seats taking turns, losing rounds, leaving, and being placed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from msgspec.structs import asdict

from arena.game.dice import Dice, Draws
from arena.game.events import DieShown, Event, Placed, Revealed, RoundStarted
from arena.game.moves import IllegalMove, Move, Wager
from arena.game.offer import Offer
from arena.game.rules import MAX_SEATS, MIN_SEATS, Rules, RulesError
from arena.game.view import Sight, View


class Game(ABC):
    """One match. Call `start`, then `play` for the seat whose `turn` it is until it is `over`.

    Each method returns the events that it caused. One that raises IllegalMove has changed nothing.
    """

    turn: int
    kind: str
    wild: bool
    offer: Offer
    cups: tuple[Dice, ...]
    """Hidden: for the record, and for nobody's eyes before the reveal."""
    sights: list[Sight]
    """What each seat may see. An entry is replaced, never changed."""

    def __init__(self, rules: Rules, seats: int, seed: str, lives: int) -> None:
        if not MIN_SEATS <= seats <= MAX_SEATS:
            raise RulesError(f"a match needs {MIN_SEATS} to {MAX_SEATS} seats, not {seats}")
        self.rules = rules
        self.seed = seed
        self.round = 0
        self.counts = (lives,) * seats
        self.history: list[tuple[int, Wager]] = []
        self.favoured: tuple[int, ...] | None = None
        self.places = [0] * seats
        """0 for a seat that is still playing."""
        self.living = seats
        self.over = False
        self.reason = "played"
        """Why the last seat to go out did so."""
        self._next = [*range(1, seats), 0]
        self._any_loss = False
        self._reroll_draws: dict[int, Draws] = {}

    def start(self) -> list[Event]:
        return [self._begin_round(Draws(self.seed, "opener").below(len(self.counts)))]

    @abstractmethod
    def play(self, move: Move) -> list[Event]:
        """Make a move for the seat on turn."""

    def fault(self, *, forfeit: bool = False) -> list[Event]:
        """The seat on turn loses the round without a showdown; with `forfeit`, the match as well."""
        self._must_be_playing(self.turn)
        return self._end_round(None, self.turn, self.turn, forfeit=forfeit)

    def leave(self, seat: int, reason: str) -> list[Event]:
        """A seat resigns or forfeits. Its dice stay until the round ends, so that this rescues nobody."""
        self._must_be_playing(seat)
        placed = self._place(seat, reason)
        if seat == self.turn and not self.over:
            self._skip_turn()
        return [placed]

    def cup_of(self, seat: int) -> Dice:
        """The hidden cup that this seat plays with."""
        return self.cups[seat]

    def view(self) -> View:
        """What the seat on turn knows."""
        sight = asdict(self.sights[self.turn])
        return View(rules=self.rules, seat=self.turn, history=tuple(self.history), offer=self.offer, **sight)

    @abstractmethod
    def _deal(self) -> None:
        """Set the round's `kind`, `wild`, `cups`, `sights` and `offer`."""

    @abstractmethod
    def _skip_turn(self) -> None:
        """Pass the turn on from a seat that has left."""

    @abstractmethod
    def _show_dice(self, *, counting: bool) -> Iterator[DieShown]:
        """The events of a one-by-one reveal."""

    def _must_be_playing(self, seat: int) -> None:
        if not 0 <= seat < len(self.places) or self.places[seat]:
            raise IllegalMove(f"seat {seat} is not playing")

    def _rerolls(self) -> Draws:
        """The stream for the seat on turn, which runs on through all its rerolls in a round."""
        if self.turn not in self._reroll_draws:
            self._reroll_draws[self.turn] = Draws(self.seed, "reroll", self.round, self.turn)
        return self._reroll_draws[self.turn]

    def _begin_round(self, opener: int) -> RoundStarted:
        self.round += 1
        self.turn = self._next[opener] if self.places[opener] else opener
        self.history = []
        self._reroll_draws.clear()
        self._deal()
        return RoundStarted(self.round, self.kind, self.wild, self.counts, self.turn)

    def _end_round(
        self, found: int | str | None, loser: int | None, opener: int, *, forfeit: bool = False
    ) -> list[Event]:
        """Reveal and settle. With no loser, the opener regains a die."""
        events: list[Event] = []
        if self.rules.reveal == "one-by-one":
            events += self._show_dice(counting=found is not None)
        counts = list(self.counts)
        if loser is None:
            counts[opener] = min(counts[opener] + 1, self.rules.start_dice)
        else:
            counts[loser] = 0 if forfeit else counts[loser] - 1
            self._any_loss = True
        if self.living < len(counts):
            counts = [0 if place else count for count, place in zip(counts, self.places, strict=True)]
        self.counts = tuple(counts)
        events.append(Revealed(self.cups, found, loser, self.counts))
        if loser is not None and not counts[loser] and not self.places[loser]:
            events.append(self._place(loser, "forfeit" if forfeit else "played"))
        if not self.over:
            events.append(self._begin_round(opener))
        return events

    def _place(self, seat: int, reason: str) -> Placed:
        self.places[seat] = self.living
        self.living -= 1
        self.reason = reason
        self._next = [self._next[seat] if after == seat else after for after in self._next]
        if self.living == 1:
            self.places[self.places.index(0)] = 1
            self.over = True
            self.offer = Offer((), None, 0)
        return Placed(seat, self.places[seat], reason)
