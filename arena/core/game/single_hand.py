"""The single-hand game: each seat has its own cup, and bids are on all the dice."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

from arena.core.game.bidding import offers
from arena.core.game.dice import Dice, Draws, without
from arena.core.game.events import DieShown, Event, Moved
from arena.core.game.game import Game
from arena.core.game.moves import EXACT, RAISE, Bid, IllegalMove, Move, Reroll, Wager, tally, target, verb_of
from arena.core.game.offer import Offer
from arena.core.game.rules import LAST_EXACT_ROUND, Rules, RulesError
from arena.core.game.view import Sight, View, hidden_dice

_T = TypeVar("_T")


class SingleHand(Game):
    def __init__(self, rules: Rules, seats: int, seed: str) -> None:
        super().__init__(rules, seats, seed, lives=rules.start_dice)
        if rules.loaded:
            self.favoured = tuple(1 + Draws(seed, "loaded", 0, seat).below(6) for seat in range(seats))
        self._first_die = (0,) * seats
        """Under `loaded`, what each seat's loaded die shows; 0 once it is on show."""

    def play(self, move: Move) -> list[Event]:
        if type(move) is Bid and self.offer.has_bid(move):
            moved = _moved(self.turn, "bid", move)
        elif type(move) is Reroll:
            self.offer.check(move)
            moved = self._reroll(move)
        else:
            moved = _judge(self.offer, self.turn, move)
        wager = moved.bid
        if wager is None:
            return [moved, *self._showdown(exact=move is EXACT)]
        self.history.append((self.turn, wager))
        self.turn = self.after[self.turn]
        self.offer = self._offers[self.turn][wager]
        return [moved]

    def _deal(self) -> None:
        rules = self.rules
        self.kind = self._round_kind()
        self.wild = self.kind == "normal" and rules.ones_are_wild(self.round, self._any_loss)
        self._exact = (
            rules.exact
            and self.round <= LAST_EXACT_ROUND
            and (self.kind != "palifico" or rules.palifico_exact)
        )
        cups = []
        for seat, count in enumerate(self.counts):
            cups.append(self._roll(Draws(self.seed, "cup", self.round, seat), seat, count) if count else ())
        self.cups = tuple(cups)
        self._shown: tuple[Dice, ...] | None = ((),) * len(self.cups) if rules.reroll else None
        self._look()
        self.offer = self._offers[self.turn][None]

    def _swap_cups(self, cups: Mapping[int, Dice]) -> None:
        for seat, cup in cups.items():
            if self._shown and without(cup, shown := self._shown[seat]) is None:
                raise RulesError(f"the cup of seat {seat} must hold the dice that it has shown, {shown}")
        for seat, cup in cups.items():
            if cup and self._first_die[seat]:
                self._first_die = _with(self._first_die, seat, cup[0])
            self.cups = _with(self.cups, seat, tuple(sorted(cup)))
        self._look()

    def _take_up(self, view: View) -> None:
        me, self._shown = view.seat, view.shown
        if self.favoured and view.favoured:
            self.favoured = _with(self.favoured, me, view.favoured)
        cups = _with(self.cups, me, view.dice)
        for seat, shown in enumerate(view.shown or ()):
            if shown and seat != me:
                draws = Draws(self.seed, "cup", self.round, seat)
                hidden = self._roll(draws, seat, view.counts[seat] - len(shown))
                cups = _with(cups, seat, tuple(sorted(shown + hidden)))
        # Not even its owner is told which die is loaded. The likeliest is one that shows the favoured face.
        likeliest = max(hidden_dice(view), key=lambda die: die == view.favoured)
        self._first_die = _with(self._first_die, me, likeliest if self.favoured else 0)
        self.cups = cups
        self._look()
        self.offer = self._offers[me][view.bid]

    def _round_kind(self) -> str:
        rules = self.rules
        palifico = False
        if rules.palifico and 1 in self.counts:
            dropped = {seat for seat, count in enumerate(self.counts) if count == 1} - self._had_palifico
            self._had_palifico |= dropped
            palifico = bool(dropped) and (rules.palifico_two or self.living > 2)
        if rules.sum_round and max(self.counts) == 1:
            return "sum"
        return "palifico" if palifico else "normal"

    def _roll(self, draws: Draws, seat: int, number: int, *, loaded: bool = True) -> Dice:
        if self.favoured and loaded:
            dice = draws.roll(1, self.rules.loaded_weights(self.favoured[seat]))
            self._first_die = _with(self._first_die, seat, dice[0])
            dice += draws.roll(number - 1, self.rules.weights)
        else:
            dice = draws.roll(number, self.rules.weights)
        dice.sort()
        return tuple(dice)

    def _look(self) -> None:
        """Work out what each seat can see and do, now that dice have been dealt or shown."""
        kind, wild, counts, shown, favoured = self.kind, self.wild, self.counts, self._shown, self.favoured
        self.sights = []
        self._offers = [offers(self.rules, kind, wild, sum(counts), self._exact, False)] * len(counts)
        for seat, cup in enumerate(self.cups):
            self.sights.append(Sight(kind, wild, counts, cup, shown, favoured[seat] if favoured else None))
            if shown and len(cup) - len(shown[seat]) > 1:
                self._offers[seat] = offers(self.rules, kind, wild, sum(counts), self._exact, True)

    def _skip_turn(self) -> None:
        self.turn = self.after[self.turn]
        self.offer = self._offers[self.turn][self.history[-1][1] if self.history else None]

    def _reroll(self, move: Reroll) -> Moved:
        seat, keep = self.turn, tuple(sorted(move.keep))
        assert self._shown is not None
        hidden = without(self.cups[seat], self._shown[seat]) or ()
        rest = without(hidden, keep)
        if move.bid is None:
            raise IllegalMove("a reroll comes with a bid: send REROLL QUANTITY FACE keep=DICE")
        if rest is None or not rest or not keep:
            raise IllegalMove(
                f"keep must list some but not all of your hidden dice, which are {','.join(map(str, hidden))}"
            )
        # Among equal faces the fair dice are shown first, so the loaded one is rerolled where it can be.
        loaded = self._first_die[seat] in rest
        self._first_die = _with(self._first_die, seat, 0)
        shown = tuple(sorted(self._shown[seat] + keep))
        cup = tuple(sorted(shown + self._roll(self._rerolls(), seat, len(rest), loaded=loaded)))
        self._shown = _with(self._shown, seat, shown)
        self.cups = _with(self.cups, seat, cup)
        self._look()
        return Moved(seat, "reroll", move.bid, keep, len(rest))

    def _showdown(self, *, exact: bool) -> list[Event]:
        caller = self.turn
        bidder, wager = self.history[-1]
        found = tally(wager, sum(self.cups, ()), self.wild)
        if exact:
            return self._end_round(found, None if found == target(wager) else caller, caller)
        loser = caller if found >= target(wager) else bidder
        return self._end_round(found, loser, loser)

    def _show_dice(self, *, counting: bool) -> Iterator[DieShown]:
        seen: Dice = ()
        for seat, cup in enumerate(self.cups):
            for die in cup:
                seen += (die,)
                yield DieShown(seat, die, tally(self.history[-1][1], seen, self.wild) if counting else None)


def _with(by_seat: tuple[_T, ...], seat: int, value: _T) -> tuple[_T, ...]:
    return (*by_seat[:seat], value, *by_seat[seat + 1 :])


# Play revisits the same few positions endlessly, so its events and what the offers say are worth remembering.
_moved = lru_cache(maxsize=8192)(Moved)


@lru_cache(maxsize=16384)
def _judge(offer: Offer, seat: int, move: Move) -> Moved:
    """The event of any move but a reroll. Raises IllegalMove."""
    if move is RAISE:
        move = offer.smallest_raise()
    offer.check(move)
    return _moved(seat, verb_of(move), move if isinstance(move, Wager) else None)
