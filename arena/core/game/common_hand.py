"""The common-hand game: one cup of poker dice goes round, and each claim must beat the last."""

from collections.abc import Iterator, Mapping

from arena.core.game.dice import Dice, Draws, without
from arena.core.game.events import DieShown, Event, Moved
from arena.core.game.game import Game
from arena.core.game.hands import CLAIMS, HAND_SIZE, Claim, best_claim, holds
from arena.core.game.moves import ACCEPT, RAISE, IllegalMove, Move, Reroll
from arena.core.game.offer import Offer
from arena.core.game.rules import Rules
from arena.core.game.view import Sight, View

# The verbs at each stage of holding the cup. A claim made at once accepts the cup unseen.
_OFFERED = ("claim", "raise", "liar", "accept")
_ACCEPTED = ("claim", "raise", "reroll")
_MUST_CLAIM = ("claim", "raise")


class CommonHand(Game):
    kind = "common"
    wild = False
    _rerolled: tuple[int, ...]
    """How many dice were rerolled before each claim of the round."""
    _just_rerolled: int
    _as_claimed: tuple[Dice, ...]
    """The cup as it was at the standing claim."""

    def __init__(self, rules: Rules, seats: int, seed: str) -> None:
        super().__init__(rules, seats, seed, lives=rules.counters)

    def play(self, move: Move) -> list[Event]:
        seat = self.turn
        if move is RAISE:
            move = self.offer.smallest_raise()
        self.offer.check(move)
        if isinstance(move, Claim):
            self.history.append((seat, move))
            self._rerolled += (self._just_rerolled,)
            self._as_claimed = self.cups
            self._pass_cup()
            return [Moved(seat, "claim", move)]
        if isinstance(move, Reroll):
            self._reroll(move)
            return [Moved(seat, "reroll", rerolled=self._just_rerolled)]
        if move is ACCEPT:
            self._set_stage(_ACCEPTED)
            return [Moved(seat, "accept")]
        return [Moved(seat, "liar"), *self._showdown()]

    def cup_of(self, seat: int) -> Dice:
        return self.cups[0]

    def _deal(self) -> None:
        dice = Draws(self.seed, "cup", self.round).roll(HAND_SIZE, self.rules.weights)
        self.cups = self._as_claimed = (tuple(sorted(dice)),)
        self._rerolled = ()
        self._just_rerolled = 0
        self._set_stage(_MUST_CLAIM)

    def _swap_cups(self, cups: Mapping[int, Dice]) -> None:
        self.cups = (tuple(sorted(cups.get(0, self.cups[0]))),)
        if not self._just_rerolled:
            self._as_claimed = self.cups
        self._set_stage(self._stage)

    def _take_up(self, view: View) -> None:
        self._rerolled = view.rerolled or ()
        if view.dice:
            self.cups = self._as_claimed = (view.dice,)
        # A view does not say how many dice its seat has just rerolled.
        self._just_rerolled = int(bool(view.history) and view.can == _MUST_CLAIM)
        self._set_stage(view.can if view.dice else _OFFERED)

    def _skip_turn(self) -> None:
        # The standing claim is judged on the dice it was made about, whatever the leaver rerolled.
        self.cups = self._as_claimed
        self._pass_cup()

    def _pass_cup(self) -> None:
        self.turn = self.after[self.turn]
        self._just_rerolled = 0
        self._set_stage(_OFFERED if self.history else _MUST_CLAIM)

    def _set_stage(self, can: tuple[str, ...]) -> None:
        self._stage = can
        lowest = self._standing().rank + 1 if self.history else 0
        if lowest < len(CLAIMS):
            self.offer = Offer(can, CLAIMS[lowest], CLAIMS[-1])
        else:
            self.offer = Offer(("liar",), None, CLAIMS[-1])
        looking = None if can == _OFFERED else self.turn
        self.sights = [
            Sight(
                "common", False, self.counts, self.cups[0] if seat == looking else (), rerolled=self._rerolled
            )
            for seat in range(len(self.counts))
        ]

    def _standing(self) -> Claim:
        claim = self.history[-1][1]
        assert isinstance(claim, Claim)
        return claim

    def _reroll(self, move: Reroll) -> None:
        rest = without(self.cups[0], move.keep)
        if not rest:
            raise IllegalMove(
                f"keep must list at most four of the dice, which are {','.join(map(str, self.cups[0]))}"
            )
        self.cups = (tuple(sorted([*move.keep, *self._rerolls().roll(len(rest), self.rules.weights)])),)
        self._just_rerolled = len(rest)
        self._set_stage(_MUST_CLAIM)

    def _showdown(self) -> list[Event]:
        loser = self.turn if holds(self._standing(), self.cups[0]) else self.history[-1][0]
        return self._end_round(str(best_claim(self.cups[0]) or "nothing"), loser, loser)

    def _show_dice(self, *, counting: bool) -> Iterator[DieShown]:
        return (DieShown(None, die, None) for die in self.cups[0])
