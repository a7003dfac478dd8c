"""The engine: what both games share. `arena.core.game.new_game` makes one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Self

from msgspec.structs import asdict

from arena.core.game.dice import Dice, Draws
from arena.core.game.events import DieShown, Event, Placed, Revealed, RoundStarted
from arena.core.game.moves import IllegalMove, Move, Wager
from arena.core.game.offer import Offer
from arena.core.game.rules import FACES, LAST_EXACT_ROUND, MAX_SEATS, MIN_SEATS, Rules, RulesError
from arena.core.game.view import Sight, View

_NO_MOVES = Offer((), None, 0)


class Seating:
    """Turn order and places, for the engine and for whoever follows a match by its events."""

    def __init__(self, seats: int) -> None:
        self.places = [0] * seats
        """0 for a seat that is still playing."""
        self.living = seats
        self.after = [*range(1, seats), 0]
        """By seat, who plays next."""

    def unseat(self, seat: int) -> None:
        """The seat takes the lowest open place, and turns pass it by. A `Game` has `leave` for this."""
        self.places[seat] = self.living
        self.living -= 1
        self.after = [self.after[seat] if other == seat else other for other in self.after]


class Game(Seating, ABC):
    """One match. Call `start` or `start_at`, then `play` for the seat whose `turn` it is until it is `over`.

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
        super().__init__(seats)
        self.rules = rules
        self.seed = seed
        self.round = 0
        self.counts = (lives,) * seats
        self.history: list[tuple[int, Wager]] = []
        self.favoured: tuple[int, ...] | None = None
        self.over = False
        self.reason = "played"
        """Why the last seat to go out did so."""
        self.one_round = False
        """Set to end the game with this round. Its loser is placed behind the others, who share first."""
        self._any_loss = False
        self._had_palifico = frozenset[int]()
        self._reroll_draws: dict[int, Draws] = {}

    def start(self) -> list[Event]:
        return [self._begin_round(Draws(self.seed, "opener").below(len(self.counts)))]

    def start_at(
        self,
        cups: Sequence[Dice | None] | None = None,
        moves: Iterable[Move] = (),
        *,
        counts: Sequence[int] | None = None,
        opener: int | None = None,
        round_number: int = 1,
        palifico: bool = False,
        any_loss: bool | None = None,
    ) -> None:
        """Start at a position: the dice as they are now, after the `moves` of this round so far.

        The seed rolls any cup that is not given. `counts` are by default those of the cups, or full.
        The `opener` is by default the first seat with any.
        A seat with none is out, and one with one die has had its palifico round, unless this is it.
        `any_loss`, on which wild ones may depend, is by default whether any count is short.
        Raises RulesError or IllegalMove for a position that cannot be, and then the game is of no use.
        """
        seats, most = len(self.counts), max(self.counts)
        if self.round:
            raise RulesError("the game has already started")
        if counts is None and cups and self.rules.game == "single":
            counts = [most if cup is None else len(cup) for cup in cups]
        elif counts is None:
            counts = self.counts
        if len(counts) != seats or min(counts) < 0 or max(counts) > most or sum(map(bool, counts)) < 2:
            raise RulesError(f"{seats} seats need a count each, up to {most}, and two above 0, not {counts}")
        if opener is None:
            opener = next(seat for seat in range(seats) if counts[seat])
        if opener not in range(seats) or not counts[opener] or round_number < 1:
            raise RulesError(f"seat {opener} cannot open round {round_number}")
        self.counts, self.round = tuple(counts), round_number - 1
        self._any_loss = min(counts) < most if any_loss is None else any_loss
        self._had_palifico = frozenset(seat for seat in range(seats) if counts[seat] == 1 and not palifico)
        for seat in range(seats):
            if not counts[seat]:
                self.unseat(seat)
        if self._begin_round(opener).kind != "palifico" and palifico:
            raise RulesError(f"these rules have no palifico round with the counts {counts}")
        for move in (None, *moves):
            if move and any(isinstance(event, Revealed) for event in self.play(move)):
                raise IllegalMove("the moves of a position cannot end its round")
            if cups is not None:
                self.set_cups(cups)  # Again after each move, which may have been a reroll.

    def start_as_seen(self, view: View) -> None:
        """Start where the seat on turn is. The seed rolls the dice that it cannot see. Raises RulesError.

        A view does not say which round it is, so this takes a round for each lost die, or the nearest
        number that explains what is wild and whether exact calls are left.
        """
        rules, palifico = self.rules, view.kind == "palifico"
        number, any_loss = 1 + sum(self.counts) - sum(view.counts), None
        if (
            rules.exact
            and view.history
            and "exact" not in view.can
            and (rules.palifico_exact or not palifico)
        ):
            number = LAST_EXACT_ROUND + 1
        if view.kind == "normal" and rules.wild in ("until-loss", "after-loss"):
            any_loss = view.wild == (rules.wild == "after-loss")
        elif view.kind == "normal" and rules.wild.startswith("until-round-"):
            last = int(rules.wild.removeprefix("until-round-"))
            number = min(number, last) if view.wild else max(number, last + 1)
        self.start_at(
            counts=view.counts, opener=view.seat, round_number=number, palifico=palifico, any_loss=any_loss
        )
        self.history = [*view.history]
        self._take_up(view)

    def set_cups(self, cups: Sequence[Dice | None]) -> None:
        """Swap the dice, say for a guess at them. Raises RulesError.

        None leaves a cup as it is. A cup's first die is its loaded one.
        """
        sizes = [*map(len, self.cups)]
        given = {seat: cup for seat, cup in enumerate(cups) if cup is not None}
        if len(cups) != len(sizes) or not all(
            len(cup) == sizes[seat] and all(die in FACES for die in cup) for seat, cup in given.items()
        ):
            raise RulesError(f"the cups must hold {sizes} dice, each from 1 to 6, not {cups}")
        self._swap_cups(given)

    def copy(self) -> Self:
        """A game that goes its own way from here. The same moves bring it the same dice."""
        # Only these three are ever changed in place: all other state is replaced, so it can be shared.
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), history=self.history[:], places=self.places[:])
        twin._reroll_draws = {seat: copy(draws) for seat, draws in self._reroll_draws.items()}
        return twin

    __copy__ = copy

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

    def view(self, seat: int | None = None) -> View:
        """What a seat knows, by default the one on turn. No move is on offer to any other."""
        seat = self.turn if seat is None else seat
        sight = asdict(self.sights[seat])
        offer = self.offer if seat == self.turn else Offer((), None, self.offer.max)
        return View(rules=self.rules, seat=seat, history=tuple(self.history), offer=offer, **sight)

    @abstractmethod
    def _deal(self) -> None:
        """Set the round's `kind`, `wild`, `cups`, `sights` and `offer`."""

    @abstractmethod
    def _swap_cups(self, cups: Mapping[int, Dice]) -> None:
        """Put in dice of the right number, and let the seats see them."""

    @abstractmethod
    def _take_up(self, view: View) -> None:
        """Bring a round that was just dealt to what the view shows. The `history` is there already."""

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
        self.turn = self.after[opener] if self.places[opener] else opener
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
        if self.one_round:
            self.places = [place or (self.living if s == loser else 1) for s, place in enumerate(self.places)]
            self._finish()
        elif not self.over:
            events.append(self._begin_round(opener))
        return events

    def _place(self, seat: int, reason: str) -> Placed:
        self.unseat(seat)
        self.reason = reason
        if self.living == 1:
            self.places[self.places.index(0)] = 1
            self._finish()
        return Placed(seat, self.places[seat], reason)

    def _finish(self) -> None:
        self.over = True
        self.offer = _NO_MOVES
