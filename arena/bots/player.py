"""From the server's lines to a strategy's replies. No I/O, but for warnings."""

from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from arena.bots.turn import Turn
from arena.client.session import Heard, Refused, Session, Signup
from arena.game.moves import Move
from arena.protocol.lines import Line, parse_line
from arena.protocol.messages import Error, MatchStarted, YourTurn, decode, prefixes, read_fields
from arena.protocol.moves import reply_line
from arena.text import warn

Strategy = Callable[[Turn], Move]
Listener = Callable[[Line], object]

_MAX_HOLD = 0.01
"""Seconds for which a reply may wait for others to share its write: its clock is running."""
_TURN, _MATCH = prefixes(YourTurn, MatchStarted)


class Player:
    def __init__(self, strategy: Strategy, on_line: Listener | None = None, session: Session | None = None):
        self._strategy = strategy
        self._on_line = on_line
        self._session = session or Session(Signup("bot"))

    def replies(self, lines: Iterable[str]) -> Iterator[str]:
        """`answer`, for lines that come through no driver."""
        return self.answer(self._session.follow(lines))

    def answer(self, heard: Heard) -> Iterator[str]:
        """What to write back: in one piece, unless the strategy is slow."""
        held, due = "", monotonic() + _MAX_HOLD
        for text, message in heard:
            if text.startswith(_TURN) and (line := parse_line(text)).verb == _TURN:
                held += self._move(line)
                if (now := monotonic()) > due:
                    yield held
                    held, due = "", now + _MAX_HOLD
                continue
            if message is None and text.startswith(_MATCH):
                decode(text)  # Says what is wrong with it.
            elif message and isinstance(message, Error):
                warn(str(Refused(message)))
            if self._on_line and (line := parse_line(text)).verb:
                self._on_line(line)
        if held:
            yield held

    def _move(self, line: Line) -> str:
        fields = read_fields(YourTurn, line)
        match = self._session.matches[fields["match"]]
        turn = Turn(players=match.players, rules=match.rules, **fields)
        move = self._strategy(turn)
        if not isinstance(move, Move):
            raise TypeError(f"a bot must return a move, such as Bid(3, 4) or LIAR, not {move!r}")
        return reply_line(move, turn.id)
