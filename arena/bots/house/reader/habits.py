"""One opponent's habits: the chance of each of its moves for each hand that it might hold.

Calling is a logistic model and raising a softmax, both learnt online from the hands that reveals show.
"""

import numpy as np

from arena.bots.house.reader.features import SIZE, Seat, Story, first_guess
from arena.bots.house.reader.grid import FACE_AXIS, Array

_FIRST_GUESS = first_guess()
_STEP = 0.4
_CAUTION = 0.5
"""Damps the first steps, so that one reveal does not overturn the first guess."""
_MEMORY = 100.0
"""Steps shrink with experience only down to this point, so that a changed opponent is learnt anew."""
_LIMIT = 7.0
"""Bounds each weight, which keeps every sum of them within the range of float32's exp."""
_TINY = 1e-37
"""Keeps 0 / 0 away where nothing is legal."""


class Forecast:
    """What a seat will do facing each of the `standing` bids, holding each of the hands numbered `held`."""

    def __init__(self, weights: Array, seat: Seat, story: Story, standing: Array, held: Array) -> None:
        self._weights, self._seat, self._story = weights, seat, story
        self._standing, self._held = standing, held
        self.has = seat.hands.has.take(held, axis=2)
        self.counts = seat.hands.counts.take(held, axis=1)
        self._ways_out = seat.ways_out(standing, self.has)
        self._best_way_out = self._ways_out.max(axis=0)
        self._stage = seat.stage(standing, story)

    def calls(self) -> Array:
        """[S, H]: the chance of a call."""
        seat, standing = self._seat, self._standing
        if not self._stage:
            return np.zeros((1, len(self._held)), np.float32)
        counts = self.counts[seat.board.face[standing]]
        self._call = seat.call(standing, self._story)
        self._call_or_raise = seat.call_or_raise(standing, counts, self._best_way_out)
        score = self._weights.take(self._call).sum(axis=0)[np.arange(len(standing))[:, None], counts]
        calls: Array = 1 / (1 + np.exp(-score - self._weights.take(self._call_or_raise)))
        calls[seat.board.top[standing]] = 1
        return calls

    def raises(self) -> tuple[Array, Array]:
        """If it raises: the chance of each face [F, S, H], then of each quantity of it [F, S, Q, C]."""
        seat, standing, stage, weights = self._seat, self._standing, self._stage, self._weights
        jumps = seat.board.jumps(standing)
        self._public = seat.public(standing, stage, jumps)
        self._echo = seat.echo(standing, self._story)
        self._favourite = seat.favourite(stage).take(self._held, axis=1)
        self._likeliest = self._ways_out == self._best_way_out

        public = np.exp(sum(map(weights.take, self._public))) * (jumps >= 0)
        private = np.exp(weights.take(seat.private(stage)).sum(axis=0))
        quantities = public.swapaxes(0, 1)[:, :, :, None] * private[:, None]
        totals = public.swapaxes(0, 1) @ private
        faces = (totals * np.exp(weights.take(self._echo))) @ self.has
        faces *= np.exp(weights.take(self._favourite))[:, None]
        faces *= self._likeliest * np.expm1(weights[seat.likeliest(stage)]) + 1
        faces /= faces.sum(axis=0) + _TINY
        return faces, quantities / (totals[:, :, None] + _TINY)

    def gradient(self, bid: int | None) -> Array:
        """For one standing bid and hand: the change of weights that makes this raise, or a call, likelier."""
        seat, counts = self._seat, self.counts[:, 0]
        gradient = np.zeros(SIZE)
        if self._stage:
            miss = (bid is None) - self.calls()[0, 0]
            gradient[self._call[:, 0, counts[seat.board.face[self._standing[0]]]]] = miss
            gradient[self._call_or_raise] = miss
        if bid is None:
            return gradient
        faces, quantities = self.raises()
        misses = -faces[:, 0] * quantities[FACE_AXIS, 0, :, counts]
        misses[divmod(bid, seat.board.total)] += 1
        private = seat.private(self._stage)[:, FACE_AXIS, :, counts].swapaxes(0, 1)
        by_bid = np.concatenate([private, *self._public])
        gradient += np.bincount(by_bid.ravel(), np.concatenate([misses] * len(by_bid)).ravel(), SIZE)
        by_face = misses.sum(axis=1)
        np.add.at(gradient, self._echo[FACE_AXIS, 0, counts], by_face)
        np.add.at(gradient, self._favourite[:, 0], by_face)
        gradient[seat.likeliest(self._stage)] += by_face @ self._likeliest[:, 0, 0]
        return gradient


class PlayHabits:
    def __init__(self) -> None:
        self._weights = _FIRST_GUESS.copy()
        self._experience = np.full(SIZE, _CAUTION, np.float32)

    def forecast(self, seat: Seat, story: Story, standing: Array, held: Array) -> Forecast:
        return Forecast(self._weights, seat, story, standing, held)

    def likelihood(self, seat: Seat, story: Story, standing: int, bid: int) -> Array:
        """[H]: the chance that each hand makes this raise."""
        forecast = self.forecast(seat, story, np.array([standing]), np.arange(len(seat.hands.prior)))
        faces, quantities = forecast.raises()
        face, quantity = divmod(bid, seat.board.total)
        chance: Array = faces[face, 0] * quantities[face, 0, quantity, forecast.counts[face]]
        chance *= 1 - forecast.calls()[0]
        return chance

    def learn(self, seat: Seat, story: Story, standing: int, hand: int, bid: int | None) -> None:
        """One AdaGrad step towards a move that was seen: a raise, or with None a call."""
        gradient = self.forecast(seat, story, np.array([standing]), np.array([hand])).gradient(bid)
        moved = np.flatnonzero(gradient != 0)
        gradient = gradient[moved]
        self._experience[moved] = experience = np.minimum(self._experience[moved] + gradient**2, _MEMORY)
        weights = self._weights[moved] + _STEP * gradient / np.sqrt(experience)
        self._weights[moved] = np.minimum(np.maximum(weights, -_LIMIT), _LIMIT)
