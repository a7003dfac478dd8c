"""The most that anybody can win from a known strategy, found by walking every run of bids."""

from collections.abc import Callable

import numpy as np

from arena.bots.solver.round import Floats, History, Ints, Round, standing

Policy = Callable[[History], Floats]
"""The chances of seat 0's moves after these bids, as [move, hand]."""

_BATCH = 1000


def best_response(round_: Round, policy: Policy, *, opens: bool, rarest: float = 0) -> float:
    """Seat 1's mean gain if it knows seat 0's `policy` and remembers every bid. `opens` is about seat 1.

    The walk doubles with each bid that the round allows, so it is only quick up to three dice in all.
    With `rarest`, seat 1 just calls once the bids of seat 0 are that unlikely, which gives a lower bound.
    """
    walk = _Walk(round_, policy, rarest)
    start = walk.our_turn if opens else walk.their_turn
    return float(start([()], round_.priors[0][None])[0] @ round_.priors[1])


class _Walk:
    """Each method takes many histories, with the chance that seat 0 holds each hand and has bid so.

    It returns our gain, weighted by those chances, as [history, our hand].
    """

    def __init__(self, round_: Round, policy: Policy, rarest: float) -> None:
        self._round, self._policy, self._rarest = round_, policy, rarest

    def our_turn(self, histories: list[History], reach: Floats) -> Floats:
        round_ = self._round
        bids = np.array([*map(standing, histories)])
        legal = round_.legal[bids]
        endings = self._end(bids, reach[:, None])
        best: Floats = np.where(legal[:, round_.call :, None], endings, -np.inf).max(axis=1)
        parents, raises = np.nonzero(legal[:, : round_.call] & (reach.sum(axis=1) > self._rarest)[:, None])
        for at in range(0, len(parents), _BATCH):
            some = parents[at : at + _BATCH]
            onward = _extended(histories, some, raises[at : at + _BATCH])
            np.maximum.at(best, some, self.their_turn(onward, reach[some]))
        return best

    def their_turn(self, histories: list[History], reach: Floats) -> Floats:
        call = self._round.call
        moves = np.array([*map(self._policy, histories)]) * reach[:, None]
        total: Floats = -self._end(np.array([*map(standing, histories)]), moves[:, call:]).sum(axis=1)
        parents, raises = np.nonzero(moves[:, :call].any(axis=2))
        if len(parents):
            onward = _extended(histories, parents, raises)
            np.add.at(total, parents, self.our_turn(onward, moves[parents, raises]))
        return total

    def _end(self, bids: Ints, reach: Floats) -> Floats:
        """[history, ending, our hand]: the gain of the seat that ends the round."""
        by_tally = (self._round.endings[bids] @ reach[..., None])[..., 0]
        return np.take_along_axis(by_tally, self._round.tallies[1][bids, None], axis=2)


def _extended(histories: list[History], parents: Ints, bids: Ints) -> list[History]:
    return [(*histories[parent], bid) for parent, bid in zip(parents.tolist(), bids.tolist(), strict=True)]
