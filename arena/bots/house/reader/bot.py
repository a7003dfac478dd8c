"""Follows house-reader's matches, remembers its opponents, and chooses its moves."""

from functools import lru_cache
from math import exp

import numpy as np

from arena.bots.house import bluffer, odds
from arena.bots.house.random_play import luck
from arena.bots.house.reader.features import Seat, Story, seat_of
from arena.bots.house.reader.grid import Board, add_spreads, board_of, face_counts, fresh_spread
from arena.bots.house.reader.habits import PlayHabits
from arena.bots.house.reader.search import Rival, value_raises
from arena.bots.turn import Turn
from arena.core.game.dice import Dice
from arena.core.game.events import Event, Moved, Placed, Revealed, RoundStarted
from arena.core.game.moves import EXACT, LIAR, Bid, Move
from arena.core.game.rules import FACES, Rules
from arena.core.protocol.lines import Line
from arena.core.protocol.messages import GameEvent, MatchStarted, Welcome, decode, match_ended

MOST_OPPONENTS = 1000
"""Beyond this many, the one met longest ago is forgotten."""
_LARGEST_CUP = 6
"""Larger cups make too many hands to weigh in the time."""
_MOST_LESSONS = 6
"""The moves learnt from at one reveal. This and the next two keep large tables quick."""
_CROWD = 5
"""With this many opponents there may be a reveal for each of our moves, so we take a third as many."""
_LATEST_CLUES = 2
"""The bids weighed at one turn, besides that of the seat after ours."""
_DOUBT = 0.02
"""No bid rules a hand out: each keeps this share of the likeliest hand's chance of making it."""
_TEMPERATURE = 0.03
"""A move worth this much less than another is played e times less often."""


class Reader:
    def __init__(self) -> None:
        self._habits = lru_cache(MOST_OPPONENTS)(lambda name, rules: PlayHabits())
        self._matches: dict[str, _Match] = {}

    def play(self, turn: Turn) -> Move:
        if turn.kind == "common":
            return bluffer.play(turn)
        current = self._matches[turn.match].round
        if current is None:
            return odds.play(turn)
        values = current.value_moves(turn)
        best = max(values.values())
        weights = [exp((value - best) / _TEMPERATURE) for value in values.values()]
        return luck(turn).choices(list(values), weights)[0]

    def hear(self, line: Line) -> None:
        match message := decode(line):
            case GameEvent() if message.match in self._matches:
                self._matches[message.match].hear(message.event)
            case MatchStarted(players=players, rules=rules):
                others = ((seat, name) for seat, name in enumerate(players) if seat != message.seat)
                habits = {seat: self._habits(name.lower(), rules) for seat, name in others}
                self._matches[message.match] = _Match(rules, habits)
            case Welcome():
                self._matches.clear()
            case _ if over := match_ended(message):
                self._matches.pop(over, None)


class _Match:
    def __init__(self, rules: Rules, opponents: dict[int, PlayHabits]) -> None:
        self._rules = rules
        self._opponents = opponents
        self.round: _Round | None = None
        """None in a round that there is no model for."""

    def hear(self, event: Event) -> None:
        match event:
            case Moved(seat, "bid" | "liar", Bid() | None as bid) if self.round:
                self.round.moves.append((seat, bid))
            case RoundStarted(_, "normal" | "palifico" as kind, wild, counts) if (
                not self._rules.reroll and max(counts) <= _LARGEST_CUP
            ):
                self.round = _Round(board_of(self._rules, kind, wild, sum(counts)), counts, self._opponents)
            case RoundStarted():
                self.round = None
            case Revealed(cups) if self.round:
                self.round.learn(cups)
            case Placed(seat):
                self._opponents.pop(seat, None)


class _Round:
    def __init__(self, board: Board, counts: tuple[int, ...], opponents: dict[int, PlayHabits]) -> None:
        self._board = board
        self._opponents = opponents
        self._seats: dict[int, Seat] = {
            seat: seat_of(board, counts[seat]) for seat in opponents if counts[seat]
        }
        self._beliefs = {number: seat.hands.prior for number, seat in self._seats.items()}
        self._weighed = 0
        """How many of the moves the beliefs take in."""
        self.moves: list[tuple[int, Bid | None]] = []

    def learn(self, cups: tuple[Dice, ...]) -> None:
        lessons = self._opponents_moves(0)
        most = _MOST_LESSONS if len(self._seats) < _CROWD else _MOST_LESSONS // 3
        # Sampled at an even stride: taking the last few would make calls seem commoner than they are.
        stride = len(lessons) // (most + 1) + 1
        for index, mover, bid in lessons[sum(map(sum, cups)) % stride :: stride]:
            seat = self._seats[mover]
            move = self._board.number(bid) if bid else None
            self._opponents[mover].learn(
                seat, *self._before(index, mover), seat.hands.number[cups[mover]], move
            )

    def value_moves(self, turn: Turn) -> dict[Move, float]:
        """The chance that each move worth a thought leads to a good end of the round."""
        self._update_beliefs()
        board = self._board
        playing = [seat for seat in self._seats if seat in self._opponents]
        after = min(playing, key=lambda seat: (seat - turn.seat) % len(turn.counts))
        spreads = {seat: self._seats[seat].hands.has @ belief for seat, belief in self._beliefs.items()}
        rivals, others = spreads.pop(after), fresh_spread(board.weights, board.wild, 0)
        for spread in spreads.values():
            others = add_spreads(others, spread)
        known = face_counts(board.wild, turn.dice)[:, None] + np.arange(rivals.shape[1])
        truth = board.at_least(others, known).astype(np.float32)

        standing = self._before(len(self.moves), turn.seat)[1]
        values: dict[Move, float] = {}
        if "bid" in turn.can:
            story = self._story(len(self.moves), after)
            rival = Rival(self._opponents[after], self._seats[after], story, self._beliefs[after])
            bids, worth = value_raises(rival, truth, standing, len(playing))
            values.update(zip([board.bids[bid] for bid in bids], worth.tolist(), strict=True))
        if isinstance(turn.bid, Bid):
            face, quantity = turn.bid.face - 1, turn.bid.quantity
            met, exceeded = np.append(truth[face, quantity - 1 :] @ rivals[face], 0)[:2].tolist()
            values[LIAR] = 1 - met
            if "exact" in turn.can:
                values[EXACT] = (met - exceeded) * _exact_reward(turn, len(playing))
        return values

    def _update_beliefs(self) -> None:
        clues = self._opponents_moves(self._weighed)
        self._weighed = len(self.moves)
        for index, mover, bid in clues[:1] + clues[1:][-_LATEST_CLUES:]:
            habits, seat = self._opponents[mover], self._seats[mover]
            chance = habits.likelihood(seat, *self._before(index, mover), self._board.number(bid))
            belief = self._beliefs[mover] * (chance + _DOUBT * chance.max() + 1e-20)
            self._beliefs[mover] = belief / belief.sum()

    def _opponents_moves(self, start: int) -> list[tuple[int, int, Bid | None]]:
        moves = enumerate(self.moves[start:], start)
        return [(index, mover, bid) for index, (mover, bid) in moves if mover in self._opponents]

    def _before(self, index: int, mover: int) -> tuple[Story, int]:
        """What the maker of a move had heard, and the number of the bid that it faced."""
        standing = self.moves[index - 1][1] if index else None
        return self._story(max(index - 1, 0), mover), self._board.number(standing)

    def _story(self, length: int, listener: int) -> Story:
        own, others = [0] * len(FACES), [0] * len(FACES)
        for mover, bid in self.moves[:length]:
            if bid:
                (own if mover == listener else others)[bid.face - 1] += 1
        return Story(np.array(own), np.array(others), length)


def _exact_reward(turn: Turn, opponents: int) -> float:
    """The worth of a right exact call, where losing a die is 0 and an opponent losing one is 1."""
    unharmed = opponents / (opponents + 1)
    return 2 * unharmed if len(turn.dice) < turn.rules.start_dice else unharmed
