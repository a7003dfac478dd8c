"""The engine as a bot's author holds it: turns out, moves in."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import index
from typing import Self

from msgspec.structs import asdict

from arena.bots.player import require_move
from arena.bots.turn import Turn
from arena.core.game import new_game
from arena.core.game.dice import Dice
from arena.core.game.game import Game as Engine
from arena.core.game.moves import IllegalMove, Move
from arena.core.game.presets import parse_rules
from arena.core.game.rules import MAX_SEATS, Rules, RulesError
from arena.core.game.view import View
from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import parse_line
from arena.core.protocol.moves import format_move, parse_move

Seed = int | str | None
Cups = Sequence[Iterable[int] | None]

PLAYERS = tuple(f"player_{seat}" for seat in range(MAX_SEATS))


class Game:
    """One match, with no clock. A seed deals the same dice as it does on the server.

    To start at a position, give any of: `cups`, each seat's dice, with None for a cup that the seed should
    roll; `counts`, how many dice each seat has; and the `moves` of the round so far, from its `opener` on.
    Raises RulesError or IllegalMove for rules or a position that cannot be.
    """

    __slots__ = ("_engine", "_match", "_moves", "_players", "over", "turn")

    turn: Turn
    """What the seat on turn knows. Once the game is over, it offers no move."""
    over: bool

    def __init__(
        self,
        rules: str | Rules = "classic",
        seats: int | None = None,
        seed: Seed = None,
        *,
        cups: Cups | None = None,
        counts: Sequence[int] | None = None,
        moves: Iterable[Move] = (),
        opener: int | None = None,
        round_number: int = 1,
        palifico: bool = False,
        one_round: bool = False,
    ) -> None:
        rules = read_rules(rules)
        dice = None if cups is None else _dice(cups)
        counts = None if counts is None else [*map(index, counts)]
        if seats is None:
            seats = len(counts or (rules.game == "single" and dice) or ()) or 2
        engine = new_game(rules, seats, seed_text(seed))
        if (dice, counts, moves, opener, round_number, palifico) == (None, None, (), None, 1, False):
            engine.start()
        else:
            engine.start_at(
                dice,
                map(as_sent, moves),
                counts=counts,
                opener=None if opener is None else index(opener),
                round_number=round_number,
                palifico=palifico,
            )
        engine.one_round = one_round
        self._begin(engine, turn_of(engine.view(), "0", "sim", PLAYERS[:seats]))

    @classmethod
    def from_turn(
        cls, turn: Turn, cups: Cups | None = None, seed: Seed = None, *, one_round: bool = False
    ) -> Self:
        """The game in which this is the turn. `cups` is a guess at the dice, and the seed rolls the rest."""
        if not turn.can:
            raise RulesError("a game cannot start from a turn that offers no move")
        engine = new_game(turn.rules, len(turn.counts), seed_text(seed))
        engine.start_as_seen(turn)
        if cups is not None:
            engine.set_cups(_dice(cups))
            if (dice := engine.sights[turn.seat].dice) != turn.dice:
                raise RulesError(f"seat {turn.seat} can see that it holds {turn.dice}, not {dice}")
        engine.one_round = one_round
        game = cls.__new__(cls)
        game._begin(engine, turn)
        return game

    def play(self, move: Move) -> None:
        """Move for the seat on turn. Raises IllegalMove, and then nothing has changed."""
        # All of a search or of training passes through here, so it calls as little as it can.
        try:
            move = _remembered(move)
        except TypeError:  # A reroll that keeps a list cannot be looked up.
            move = as_sent(move)
        engine = self._engine
        engine.play(move)
        self._moves += 1
        self.over = engine.over
        sight = engine.sights[engine.turn]
        self.turn = Turn(
            sight.kind,
            sight.wild,
            sight.counts,
            sight.dice,
            sight.shown,
            sight.favoured,
            sight.rerolled,
            rules=engine.rules,
            seat=engine.turn,
            history=tuple(engine.history),
            offer=engine.offer,
            id=f"{self._moves}",
            match=self._match,
            players=self._players,
            move_ms=None,
            bank_ms=None,
        )

    def copy(self) -> Self:
        """A game that goes its own way from here. The same moves bring it the same dice."""
        twin = object.__new__(type(self))
        twin._begin(self._engine.copy(), self.turn)
        twin._moves = self._moves
        return twin

    __copy__ = copy

    @property
    def places(self) -> tuple[int, ...]:
        """By seat: 1 for the winner, and 0 for a seat that is still playing."""
        return tuple(self._engine.places)

    @property
    def cups(self) -> tuple[Dice, ...]:
        """The hidden truth: each seat's dice, or the one common cup."""
        return self._engine.cups

    @property
    def counts(self) -> tuple[int, ...]:
        """Each seat's number of dice or counters, after any loss that ended the game."""
        return self._engine.counts

    def _begin(self, engine: Engine, turn: Turn) -> None:
        self._engine, self._match, self._players, self._moves = engine, turn.match, turn.players, 0
        self.turn, self.over = turn, engine.over


def turn_of(view: View, turn_id: str, match: str, players: tuple[str, ...]) -> Turn:
    return Turn(**asdict(view), id=turn_id, match=match, players=players, move_ms=None, bank_ms=None)


def as_sent(move: Move) -> Move:
    """The move as the server would read it, whatever kinds of number it was made of. Raises IllegalMove."""
    with suppress(Refusal, IndexError):  # The second is for a claim that has no name.
        return parse_move(parse_line(format_move(require_move(move))))
    raise IllegalMove(f"{move!r} is not a move in any game")


_remembered = lru_cache(maxsize=4096)(as_sent)


_parse_rules = lru_cache(maxsize=64)(parse_rules)


def read_rules(rules: str | Rules) -> Rules:
    if isinstance(rules, str):
        return _parse_rules(rules)
    if not isinstance(rules, Rules):
        raise RulesError(f"give the rules as text, such as 'perudo,start_dice=3', not {rules!r}")
    return rules


def seed_text(seed: Seed) -> str:
    return os.urandom(16).hex() if seed is None else str(seed)


def _dice(cups: Cups) -> list[Dice | None]:
    try:
        return [None if cup is None else tuple(map(index, cup)) for cup in cups]
    except TypeError:
        raise RulesError(f"cups is a list of cups, such as [(1, 4, 4), (2, 6)], not {cups!r}") from None
