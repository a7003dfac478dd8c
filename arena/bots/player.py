"""From the server's lines to a strategy's replies. No I/O, but for warnings."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from time import monotonic

from arena.bots.endings import complaint, match_over
from arena.bots.turn import Turn
from arena.game.moves import Move
from arena.game.rules import Rules
from arena.protocol.lines import Line, parse_line
from arena.protocol.moves import format_move
from arena.protocol.play import parse_rule_keys, view_fields
from arena.stderr import warn

Strategy = Callable[[Turn], Move]
Listener = Callable[[Line], object]

_MAX_HOLD = 0.01
"""Seconds for which a reply may wait for others to share its write: its clock is running."""
_NEEDED = ("MATCH", "END", "OUT", "ERROR", "WELCOME")
_move_text = lru_cache(maxsize=1024)(format_move)


class Player:
    def __init__(self, strategy: Strategy, on_line: Listener | None = None) -> None:
        self._strategy = strategy
        self._on_line = on_line
        self._matches: dict[str, tuple[Rules, tuple[str, ...]]] = {}

    def replies(self, lines: list[str]) -> Iterator[str]:
        """What to write in answer to these lines: in one piece, unless the strategy is slow."""
        held, due = "", monotonic() + _MAX_HOLD
        for text in lines:
            if text.startswith("TURN "):
                held += self._answer(parse_line(text).keys)
                if (now := monotonic()) > due:
                    yield held
                    held, due = "", now + _MAX_HOLD
            elif self._on_line or text.startswith(_NEEDED):
                self._hear(parse_line(text))
        if held:
            yield held

    def _answer(self, keys: dict[str, str]) -> str:
        rules, players = self._matches[keys["match"]]
        move_ms, bank_ms = keys["move_ms"], keys["bank_ms"]
        turn = Turn(
            id=keys["id"],
            match=keys["match"],
            players=players,
            rules=rules,
            move_ms=None if move_ms == "-" else int(move_ms),
            bank_ms=None if bank_ms == "-" else int(bank_ms),
            **view_fields(keys),
        )
        move = self._strategy(turn)
        if not isinstance(move, Move):
            raise TypeError(f"a bot must return a move, such as Bid(3, 4) or LIAR, not {move!r}")
        try:
            return f"{_move_text(move)} id={turn.id}\n"
        except TypeError:  # A reroll that keeps a list cannot be looked up.
            return f"{format_move(move)} id={turn.id}\n"

    def _hear(self, line: Line) -> None:
        keys = line.keys
        match line.verb:
            case "MATCH":
                self._matches[keys["match"]] = parse_rule_keys(keys), tuple(keys["players"].split(","))
            case "WELCOME":  # Matches that survived a lost connection are announced again.
                self._matches.clear()
            case "ERROR":
                warn(complaint(line))
        if over := match_over(line):
            self._matches.pop(over, None)
        if self._on_line and line.verb:
            self._on_line(line)
