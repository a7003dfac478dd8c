"""What each of our raises is worth against the next seat: the chance of not losing the round."""

import numpy as np
from msgspec import Struct

from arena.bots.house.reader.features import Seat, Story
from arena.bots.house.reader.grid import Array
from arena.bots.house.reader.habits import Forecast, PlayHabits

_HOPELESS = 1e-4
"""Hands with less than this share of the likeliest one's chance are left out."""
_LONGEST_JUMP = 6
_WILD_BLUFF = 0.02
"""No jump goes to a bid that is less likely than this."""
_MOST_RAISES = 14
"""In a duel, this many raises are searched beyond the rival's reply."""
_WORTH_A_LOOK = 0.015
"""Replies that are rarer than this are only ever called, not raised."""
_UNDECIDED = 0.5
"""The worth of a duel that goes on beyond the search."""
_PASSED_ON = 0.3
"""The risk that a raise which is not called still costs us the round, times the number of opponents."""


class Rival(Struct, frozen=True):
    """The seat that will answer our raise."""

    habits: PlayHabits
    seat: Seat
    story: Story
    belief: Array
    """[H]: the chance that it holds each hand."""


def value_raises(rival: Rival, truth: Array, standing: int, opponents: int) -> tuple[Array, Array]:
    """The numbers of the raises that deserve thought, and their worth.

    `truth` [F, Q, C] is the chance that each bid is true, by the rival's count of its face.
    """
    board = rival.seat.board
    held = np.flatnonzero(rival.belief > _HOPELESS * rival.belief.max())
    belief = rival.belief[held]
    jumps = board.jumps(np.array([standing])).ravel()
    true = (truth @ rival.seat.hands.has.take(held, axis=2)).reshape(len(jumps), -1)
    chance = true @ belief
    bids = np.flatnonzero((jumps == 0) | ((jumps > 0) & (jumps <= _LONGEST_JUMP) & (chance > _WILD_BLUFF)))

    calls = rival.habits.forecast(rival.seat, rival.story, bids, held).calls()
    if opponents > 1:
        return bids, (calls * true[bids] + (1 - calls) * (1 - _PASSED_ON / opponents)) @ belief

    worth = calls * true[bids] + (1 - calls) * _UNDECIDED
    best = np.argsort(-(worth @ belief), kind="stable")[:_MOST_RAISES]
    forecast = rival.habits.forecast(rival.seat, rival.story, bids[best], held)
    raised = _value_replies(rival.seat, forecast, (1 - calls[best]) * belief, truth, bids, worth)
    return bids[best], (calls[best] * true[bids[best]]) @ belief + raised


def _value_replies(
    seat: Seat, forecast: Forecast, reach: Array, truth: Array, bids: Array, worth: Array
) -> Array:
    """[S]: what we win after the rival raises, by then calling or making the best of `bids`.

    `reach` [S, H] is the chance of each hand and a raise, and `worth` [bids, H] that of our next bid.
    """
    faces, quantities = forecast.raises()
    faces *= reach
    by_count = (faces @ forecast.has.swapaxes(1, 2))[:, :, :, None]
    likelihood = (quantities @ by_count)[..., 0]
    value = likelihood - ((quantities * truth[:, None]) @ by_count)[..., 0]

    face, ours, quantity = np.nonzero(likelihood > _WORTH_A_LOOK)
    beliefs = faces[face, ours] * np.take_along_axis(
        quantities[face, ours, quantity], forecast.counts[face], 1
    )
    board = seat.board
    legal = board.lowest[face * board.total + quantity][:, board.face[bids]] <= board.quantity[bids]
    again = (beliefs @ worth.T * legal).max(axis=1)
    value[face, ours, quantity] = np.maximum(value[face, ours, quantity], again)
    total: Array = value.sum(axis=(0, 2))
    return total
