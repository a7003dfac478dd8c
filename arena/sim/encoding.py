"""A turn as numbers, and a number as a move. Trained policies depend on this layout, so it never changes."""

from functools import lru_cache
from itertools import product
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.game import odds
from arena.core.game.dice import Dice
from arena.core.game.hands import CLAIMS, HAND_SIZE
from arena.core.game.moves import ACCEPT, EXACT, LIAR, Bid, IllegalMove, Move, Reroll, Sum, Wager
from arena.core.game.offer import Offer
from arena.core.game.rules import FACES, Rules
from arena.core.game.view import View, hidden_dice

Observation = dict[str, NDArray[Any]]


def observe(turn: View) -> Observation:
    """The `observation` and `action_mask` that the environments give for this turn."""
    layout = layout_of(turn.rules, len(turn.counts))
    return {"observation": layout.features(turn), "action_mask": layout.mask(turn)}


def move_of(turn: View, action: int) -> Move:
    """The move that an action stands for at this turn. Raises IllegalMove if its mask is 0."""
    return layout_of(turn.rules, len(turn.counts)).move(turn, index(action))


class Layout:
    """The numbering for one set of rules and one number of seats. docs/reference/library.md has it."""

    def __init__(self, rules: Rules, seats: int) -> None:
        self._common = rules.game == "common"
        self._cup = HAND_SIZE if self._common else rules.start_dice
        self._lives = rules.counters if self._common else rules.start_dice
        quantities = range(1, 1 + seats * rules.start_dice)
        bids = [Bid(*bid) for bid in product(quantities, FACES)]
        sums = [*map(Sum, range(1, 1 + seats * max(FACES)))] if rules.sum_round else []
        wagers: list[Wager] = [*CLAIMS] if self._common else [*bids, *sums]
        self._place = {wager: place for place, wager in enumerate(wagers)}
        self._plain: list[Move] = [*wagers, LIAR, ACCEPT if self._common else EXACT]
        """The first actions. Rerolls follow: for each set of dice to keep, one action for each of these:"""
        self._reroll_bids: list[Bid | None] = [None] if self._common else [*bids] if rules.reroll else []
        self.actions = len(self._plain) + 2**self._cup * len(self._reroll_bids)
        self._table = 6 + seats + 4 + 6 * bool(rules.loaded) + 6 * seats * rules.reroll
        self.size = self._table + len(wagers) * (1 + seats + self._common)
        self._offered = lru_cache(maxsize=1024)(self._offered_mask)

    def features(self, view: View) -> NDArray[np.float32]:
        seats = len(view.counts)
        order = [(view.seat + step) % seats for step in range(seats)]
        table = self._faces(view.dice) + [view.counts[seat] / self._lives for seat in order]
        table += [view.wild, view.kind == "palifico", view.kind == "sum"]
        table.append(odds.chance(view, view.bid) if view.bid else 1)
        if view.favoured:
            table += [face == view.favoured for face in FACES]
        if view.shown:
            table += [share for seat in order for share in self._faces(view.shown[seat])]
        features = np.zeros(self.size, np.float32)
        features[: self._table] = table
        rows = features[self._table :].reshape(-1, len(self._place))
        if view.bid:
            rows[0, self._place[view.bid]] = 1
        for number, (seat, wager) in enumerate(view.history):
            rows[1 + order.index(seat), self._place[wager]] = 1
            if view.rerolled:
                rows[-1, self._place[wager]] = view.rerolled[number] / HAND_SIZE
        return features

    def mask(self, view: View) -> NDArray[np.int8]:
        mask = np.zeros(self.actions, np.int8)
        mask[: len(self._plain)] = self._offered(view.offer)
        if "reroll" in view.can:
            rerolls = mask[len(self._plain) :].reshape(2**self._cup, -1)
            rerolls[[*self._keeps(view)]] = 1 if self._common else mask[: len(self._reroll_bids)]
        return mask

    def move(self, view: View, action: int) -> Move:
        if not 0 <= action < self.actions:
            raise ValueError(f"the actions of this game are 0 to {self.actions - 1}, not {action}")
        if not self.mask(view)[action]:
            raise IllegalMove(f"action {action} is not legal now: choose one whose action_mask is 1")
        if action < len(self._plain):
            return self._plain[action]
        kept, bid = divmod(action - len(self._plain), len(self._reroll_bids))
        return Reroll(self._keeps(view)[kept], self._reroll_bids[bid])

    def _faces(self, dice: Dice) -> list[float]:
        return [dice.count(face) / self._cup for face in FACES]

    def _offered_mask(self, offer: Offer) -> NDArray[np.int8]:
        mask = np.zeros(len(self._plain), np.int8)
        mask[[self._place[wager] for wager in offer.raises()]] = 1
        mask[-2:] = "liar" in offer.can, "exact" in offer.can or "accept" in offer.can
        return mask

    def _keeps(self, view: View) -> dict[int, Dice]:
        return _keeps(hidden_dice(view), 0 if self._common else 1)


layout_of = lru_cache(maxsize=16)(Layout)


@lru_cache(maxsize=1024)
def _keeps(dice: Dice, fewest: int) -> dict[int, Dice]:
    """What a reroll may keep, by the bits of the dice's places. Of equal dice, the first are kept."""
    numbers: dict[Dice, int] = {}
    for bits in range(fewest, 2 ** len(dice) - 1):
        numbers.setdefault(tuple(die for place, die in enumerate(dice) if bits >> place & 1), bits)
    return {bits: keep for keep, bits in numbers.items()}
