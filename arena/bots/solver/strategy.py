"""The shipped strategy, and what it plays in a position."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arena.bots.solver.round import ENDINGS, Floats, History, Ints, Round, standing
from arena.bots.solver.scope import CLASSIC, ROUNDS, plays_like_classic
from arena.core.game.moves import Move
from arena.core.game.view import View

Bytes = NDArray[np.uint8]

PERCENT = 100
_RAREST = 0.005
"""A move that is rarer than this is left out: it is more likely a trace of the search than a plan."""
TABLES = Path(__file__).with_name("tables")


@cache
def states_of(bids: int, memory: int) -> dict[History, int]:
    """Every run of up to `memory` rising bids, numbered in order of its last bid, then the one before."""
    runs = [run for length in range(memory + 1) for run in combinations(range(bids), length)]
    return {run: number for number, run in enumerate(sorted(runs, key=lambda run: run[::-1]))}


class Table:
    """For each seat, state and hand, in that order, a short list of moves with their percentages."""

    def __init__(self, shape: Ints, moves: Bytes, percents: Bytes) -> None:
        self._bids, self._memory, self._call, *self._hands = shape.tolist()
        self._states = states_of(self._bids, self._memory)
        self._shape, self._moves, self._percents = shape, moves, percents
        # The percentages of a state add up to a hundred for each hand, which shows where the next begins.
        hands = np.repeat(self._hands, len(self._states))
        ends = percents.cumsum(dtype=np.int32).searchsorted(PERCENT * hands.cumsum(dtype=np.int32)) + 1
        self._starts = np.append(0, ends)

    @classmethod
    def pack(cls, bids: int, memory: int, call: int, blocks: Iterable[tuple[int, Floats]]) -> Self:
        """From each seat's chances as [state, hand, move], a few states at a time and in order."""
        moves: list[list[Bytes]] = [[], []]
        percents: list[list[Bytes]] = [[], []]
        hands = [0, 0]
        for seat, chances in blocks:
            kept = np.where(chances < np.minimum(_RAREST, chances.max(axis=2, keepdims=True)), 0, chances)
            running = kept.cumsum(axis=2)
            rounded = np.diff(np.rint(PERCENT * running / running[..., -1:]), prepend=0)
            moves[seat].append(rounded.nonzero()[2].astype(np.uint8))
            percents[seat].append(rounded[rounded > 0].astype(np.uint8))
            hands[seat] = chances.shape[1]
        shape = np.array([bids, memory, call, *hands])
        return cls(shape, np.concatenate(moves[0] + moves[1]), np.concatenate(percents[0] + percents[1]))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            shape, moves, percents = arrays.values()
        last = percents == 0
        percents[last] = PERCENT - np.diff(percents.cumsum(dtype=np.uint8)[last], prepend=np.uint8(0))
        return cls(shape, moves, percents)

    def save(self, path: Path) -> None:
        """The last percentage of a list follows from the others, and packs smaller as a zero."""
        last = self._percents.cumsum() % PERCENT == 0
        with path.open("wb") as file:
            np.savez_compressed(file, self._shape, self._moves, self._percents * ~last)

    def moves(self, history: History, hand: int) -> dict[int, int]:
        """The percentage of each move, for the seat on turn."""
        moves, hands, percents = self._entries(history)
        held = hands == hand
        return dict(zip(moves[held].tolist(), percents[held].tolist(), strict=True))

    def chances(self, history: History) -> Floats:
        """[move, hand], for the seat on turn."""
        moves, hands, percents = self._entries(history)
        chances = np.zeros((self._call + ENDINGS, hands[-1] + 1), np.float32)
        chances[moves, hands] = percents / PERCENT
        return chances

    def _entries(self, history: History) -> tuple[Bytes, Ints, Bytes]:
        seat = len(history) % 2
        if standing(history) >= self._bids:
            ones = np.ones(self._hands[seat], np.uint8)
            return ones * np.uint8(self._call), np.arange(len(ones)), ones * np.uint8(PERCENT)
        state = seat * len(self._states) + self._states[history[-self._memory :]]
        span = slice(self._starts[state], self._starts[state + 1])
        percents = self._percents[span]
        return self._moves[span], (percents.cumsum(dtype=np.intp) - 1) // PERCENT, percents


def file_name(counts: tuple[int, ...]) -> str:
    return f"{counts[0]}v{counts[1]}.npz"


@cache
def solved(counts: tuple[int, ...]) -> tuple[Round, Table]:
    """The opener's dice come first."""
    return Round(CLASSIC, counts), Table.load(TABLES / file_name(counts))


def advice(view: View) -> dict[Move, int]:
    """The percentage of each move that the solver makes, commonest first; empty in an unsolved round."""
    if sum(map(bool, view.counts)) != 2 or not plays_like_classic(view.rules):
        return {}
    own, other = len(view.dice), sum(view.counts) - len(view.dice)
    seat = len(view.history) % 2
    if (counts := (other, own) if seat else (own, other)) not in ROUNDS:
        return {}
    round_, table = solved(counts)
    history = tuple([round_.numbers[bid] for _, bid in view.history])
    moves = table.moves(history, round_.hands[seat][view.dice])
    return {round_.moves[move]: moves[move] for move in sorted(moves, key=lambda move: -moves[move])}
