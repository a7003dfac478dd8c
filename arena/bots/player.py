"""From the server's lines to a strategy's replies. No I/O, but for warnings."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from inspect import iscoroutinefunction
from time import monotonic
from typing import TypeGuard

from arena.bots.client.session import Heard, Refused, Session, Signup
from arena.bots.turn import Turn
from arena.core.game.moves import Move
from arena.core.protocol.lines import Line, parse_line
from arena.core.protocol.messages import Error, MatchStarted, Message, YourTurn, decode, prefixes, read_fields
from arena.core.protocol.moves import reply_line
from arena.text import warn

Strategy = Callable[[Turn], Move]
AsyncStrategy = Callable[[Turn], Awaitable[Move]]
Listener = Callable[[Line], object]

_MAX_HOLD = 0.01
"""Seconds for which a reply may wait for others to share its write: its clock is running."""
_TURN, _MATCH = prefixes(YourTurn, MatchStarted)


class Player:
    def __init__(self, strategy: Strategy, on_line: Listener | None = None, session: Session | None = None):
        self._strategy = strategy
        self._on_line = on_line
        self._session = session or Session(Signup("bot"))
        self._explained = False

    def replies(self, lines: Iterable[str]) -> Iterator[str]:
        """`answer`, for lines that come through no driver."""
        return self.answer(self._session.follow(lines))

    def answer(self, heard: Heard) -> Iterator[str]:
        """What to write back: in one piece, unless the strategy is slow."""
        held, due = "", monotonic() + _MAX_HOLD
        for text, message in heard:
            if turn := hear(self._session, self._on_line, text, message):
                held += reply_line(require_move(self._strategy(turn)), turn.id)
                if (now := monotonic()) > due:
                    yield held
                    held, due = "", now + _MAX_HOLD
            elif message and isinstance(message, Error) and message.code == "late":
                self._explain_lateness()
        if held:
            yield held

    def _explain_lateness(self) -> None:
        if self._session.signup.tables > 1 and not self._explained:
            self._explained = True
            warn("the tables are answered one by one; if your bot mostly waits, pass threads=True to `run`")


def hear(session: Session, on_line: Listener | None, text: str, message: Message | None) -> Turn | None:
    """The turn that a line opens. Any other line goes to the listener."""
    if text.startswith(_TURN) and (line := parse_line(text)).verb == _TURN:
        fields = read_fields(YourTurn, line)
        match = session.matches[fields["match"]]
        return Turn(players=match.players, rules=match.rules, **fields)
    if message is None and text.startswith(_MATCH):
        decode(text)  # Says what is wrong with it.
    elif message and isinstance(message, Error):
        warn(str(Refused(message)))
    if on_line and (line := parse_line(text)).verb:
        on_line(line)
    return None


def is_async(strategy: Strategy | AsyncStrategy) -> TypeGuard[AsyncStrategy]:
    return iscoroutinefunction(strategy) or iscoroutinefunction(type(strategy).__call__)


def require_move(move: object) -> Move:
    if not isinstance(move, Move):
        advice = ": make it an `async def` that awaits this" if isinstance(move, Awaitable) else ""
        raise TypeError(f"a bot must return a move, such as Bid(3, 4) or LIAR, not {move!r}{advice}")
    return move
