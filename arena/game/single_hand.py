"""The single-hand game: each seat has its own cup, and bids are on all the dice."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from arena.game.bidding import offers
from arena.game.dice import Dice, Draws, without
from arena.game.events import DieShown, Event, Moved
from arena.game.game import Game
from arena.game.moves import EXACT, LIAR, RAISE, Bid, IllegalMove, Move, Reroll, Sum, Wager, tally, target
from arena.game.offer import Offer
from arena.game.rules import LAST_EXACT_ROUND, Rules, RulesError
from arena.game.view import Sight

_T = TypeVar("_T")


class SingleHand(Game):
    def __init__(self, rules: Rules, seats: int, seed: str) -> None:
        super().__init__(rules, seats, seed, lives=rules.start_dice)
        if rules.loaded:
            self.favoured = tuple(1 + Draws(seed, "loaded", 0, seat).below(6) for seat in range(seats))
        self._first_die = (0,) * seats
        """Under `loaded`, what each seat's loaded die shows; 0 once it is on show."""

    def play(self, move: Move) -> list[Event]:
        seat = self.turn
        if move is RAISE:
            move = _smallest_raise(self.offer)
        else:
            _check(self.offer, move)
        if isinstance(move, Bid):
            return [_moved(seat, "bid", self._stand(move))]
        if move is LIAR or move is EXACT:
            return [Moved(seat, move.value), *self._showdown(exact=move is EXACT)]
        if isinstance(move, Reroll):
            return [self._reroll(move)]
        assert isinstance(move, Sum)
        return [Moved(seat, "sum", self._stand(move))]

    def _deal(self) -> None:
        rules = self.rules
        self.kind = self._round_kind()
        self.wild = self.kind == "normal" and rules.ones_are_wild(self.round, self._any_loss)
        self._exact = (
            rules.exact
            and self.round <= LAST_EXACT_ROUND
            and (self.kind != "palifico" or rules.palifico_exact)
        )
        self.cups = tuple(
            [
                self._roll(Draws(self.seed, "cup", self.round, seat), seat, count, loaded=True)
                if count
                else ()
                for seat, count in enumerate(self.counts)
            ]
        )
        self._shown: tuple[Dice, ...] | None = ((),) * len(self.cups) if rules.reroll else None
        self._look()
        self.offer = self._offers[self.turn][None]

    def _swap_cups(self, cups: Sequence[Dice]) -> None:
        for seat, shown in enumerate(self._shown or ()):
            if without(cups[seat], shown) is None:
                raise RulesError(f"the cup of seat {seat} must hold the dice that it has shown, {shown}")
        self._first_die = tuple(
            cup[0] if first and cup else 0 for first, cup in zip(self._first_die, cups, strict=True)
        )
        self.cups = tuple(tuple(sorted(cup)) for cup in cups)
        self._look()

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

    def _roll(self, draws: Draws, seat: int, number: int, *, loaded: bool) -> Dice:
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
        self.sights = [
            Sight(kind, wild, counts, cup, shown, favoured[seat] if favoured else None)
            for seat, cup in enumerate(self.cups)
        ]
        position = self.rules, kind, wild, sum(counts), self._exact
        self._offers = [offers(*position, False)] * len(counts)
        for seat, dice in enumerate(shown or ()):
            if counts[seat] - len(dice) > 1:
                self._offers[seat] = offers(*position, True)

    def _stand(self, wager: Wager) -> Wager:
        self.history.append((self.turn, wager))
        self.turn = self.after[self.turn]
        self.offer = self._offers[self.turn][wager]
        return wager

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
        return Moved(seat, "reroll", self._stand(move.bid), keep, len(rest))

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
_check = lru_cache(maxsize=16384)(Offer.check)
_smallest_raise = lru_cache(maxsize=16384)(Offer.smallest_raise)
