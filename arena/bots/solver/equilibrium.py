"""Finds a near-equilibrium of one round by self-play. docs/internals/solver.md explains the method.

A state is the last few bids. For each state, one matrix over both hands holds the chance of getting there
on the way forward through the round, and the opener's gain from there on the way back.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from arena.bots.solver.round import Floats, History, Round, standing
from arena.bots.solver.strategy import Table, states_of

_STEP_SIZE = 3.0
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 0.1, 0.004
"""A move worth this much less than another tends to be played e times less often."""
_TINY = 1e-36
_LOWEST_LOGIT = -16.0
"""No move's chance falls to zero, so that every state has a belief about the hands that reach it."""


def solve(round_: Round, memory: int, steps: int) -> tuple[Table, float]:
    """A strategy for both seats that remembers `memory` bids, and the opener's mean gain under it.

    Seat 0 opens. Any later bid must beat any earlier one, as under `raise=standard`.
    """
    play = _SelfPlay(round_, memory)
    values = []
    for step, temperature in enumerate(np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, steps)):
        # The strategies circle the equilibrium, so the answer is their mean over the second half.
        counted = step >= steps // 2
        value = play.step(float(temperature), counted)
        if counted:
            values.append(value)
    return Table.pack(play.bids, memory, round_.call, play.mean_strategy()), float(np.mean(values))


def _bids_worth_making(round_: Round) -> int:
    """How many of the lowest bids. Those above, such as eight of ten dice, are true under once in 250."""
    dice = sum(round_.counts)
    return len(round_.bids) // dice * min(dice, (dice + 5) // 2)


class _Group:
    """The states of one seat that differ only in the bid that its next move will make it forget.

    They lead to the same states, so one matrix product moves them all. Its arrays are [move, hand, state],
    where the moves are the raises and then, if there is a bid, the call.
    """

    def __init__(self, round_: Round, seat: int, kept: History, states: slice, onward: list[int]) -> None:
        self.seat, self.states, self.onward = seat, states, np.array(onward, np.intp)
        self.standing = standing(kept)
        shape = len(onward) + bool(kept), len(round_.hands[seat]), states.stop - states.start
        self.logits = np.zeros(shape, np.float32)
        self.strategy = np.full(shape, 1 / shape[0], np.float32)
        self.total = np.zeros(shape, np.float32)

    def improve(self, gains: Floats, temperature: float) -> None:
        """One step of mirror descent."""
        self.logits += _STEP_SIZE * gains
        self.logits /= 1 + _STEP_SIZE * temperature
        self.logits -= self.logits.max(axis=0)
        np.maximum(self.logits, _LOWEST_LOGIT, out=self.logits)
        np.exp(self.logits, out=self.strategy)
        self.strategy /= self.strategy.sum(axis=0)


class _SelfPlay:
    def __init__(self, round_: Round, memory: int) -> None:
        self._round = round_
        self.bids = _bids_worth_making(round_)
        states = states_of(self.bids, memory)
        self._groups = []
        for kept, members in groupby(states, key=lambda state: state[1 - memory :]):
            numbers = [states[state] for state in members]
            onward = [states[(*kept, bid)] for bid in range(standing(kept) + 1, self.bids)]
            span = slice(numbers[0], numbers[-1] + 1)
            self._groups += [_Group(round_, seat, kept, span, onward) for seat in (0, 1)]
        sizes = [len(hands) for hands in round_.hands]
        self._matrices = [
            np.zeros((len(states), sizes[seat], sizes[1 - seat]), np.float32) for seat in (0, 1)
        ]
        """By the seat on turn, [state, its hand, the other hand]."""
        calls = np.array([round_.ending_gains(bid)[0] for bid in range(self.bids)])
        self._calls = [calls.swapaxes(1, 2).copy(), -calls]
        """By the seat that calls, the opener's gain as [bid, the caller's hand, the other hand]."""

    def step(self, temperature: float, counted: bool) -> float:
        """Improve both seats' strategies, and return the opener's mean gain."""
        first, second = self._round.priors
        self._matrices[0][0], self._matrices[1][0] = np.outer(first, second), 0
        for group in self._groups:
            self._forward(group)
        for group in reversed(self._groups):
            self._back(group, temperature, counted)
        return float(first @ self._matrices[0][0] @ second)

    def mean_strategy(self) -> Iterator[tuple[int, Floats]]:
        """For each group in turn, its seat and the chances as [state, hand, move], over every move."""
        for group in self._groups:
            reached = group.total.any(axis=0)
            # Nothing reaches, say, the opener's turn after one bid. A single move there packs smallest.
            group.total[-1][~reached] = 1
            chances = (group.total / group.total.sum(axis=0)).T
            wide = np.zeros((*chances.shape[:2], self._round.call + 1), np.float32)
            wide[..., [*range(group.standing + 1, self.bids), self._round.call][: chances.shape[2]]] = chances
            yield group.seat, wide

    def _forward(self, group: _Group) -> None:
        reach = self._matrices[group.seat][group.states]
        onward = group.strategy[: len(group.onward)].swapaxes(0, 1) @ reach.swapaxes(0, 1)
        self._matrices[1 - group.seat][group.onward] = onward.transpose(1, 2, 0)

    def _back(self, group: _Group, temperature: float, counted: bool) -> None:
        here = self._matrices[group.seat][group.states]
        outcomes = np.empty((len(group.logits), *here.shape[1:]), np.float32)
        outcomes[: len(group.onward)] = self._matrices[1 - group.seat][group.onward].swapaxes(1, 2)
        if group.standing >= 0:
            outcomes[-1] = self._calls[group.seat][group.standing]
        reach = (here @ np.ones(here.shape[2], np.float32)).T
        gains = np.empty_like(group.logits)
        np.matmul(outcomes.swapaxes(0, 1), here.transpose(1, 2, 0), out=gains.swapaxes(0, 1))
        gains /= (reach + _TINY) * (-1 if group.seat else 1)
        group.improve(gains, temperature)
        if counted:
            group.total += group.strategy * reach
        # Earlier moves are judged against the improved later ones, which keeps large steps stable.
        np.matmul(group.strategy.transpose(1, 2, 0), outcomes.swapaxes(0, 1), out=here.swapaxes(0, 1))
