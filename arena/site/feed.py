"""One running match: a watcher's messages in, server-sent events out, made once for all its spectators."""

import zlib

import msgspec
import trio

from arena.core.game.events import Moved, Revealed
from arena.core.game.odds import chance_in_hindsight
from arena.core.protocol.messages import End, Error, Fault, GameEvent, MatchStarted, Message
from arena.core.record import Step
from arena.site.scenes import Scene, SceneMaker, match_header

_EVENTS_IN_A_BLOCK = 200


def server_sent(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(data))


class Events:
    """All of a match's events so far. The older ones are packed, or a long match would take tens of MB."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._latest: list[bytes] = []

    def __len__(self) -> int:
        return len(self._packed) * _EVENTS_IN_A_BLOCK + len(self._latest)

    def append(self, event: bytes) -> None:
        if len(self._latest) == _EVENTS_IN_A_BLOCK:
            self._packed.append(zlib.compress(b"\0".join(self._latest)))  # JSON has no zero byte.
            self._latest = []
        self._latest.append(event)

    def after(self, count: int) -> list[bytes]:
        """Those that follow the first `count`, to the end of their block."""
        block, skipped = divmod(count, _EVENTS_IN_A_BLOCK)
        if block < len(self._packed):
            return zlib.decompress(self._packed[block]).split(b"\0")[skipped:]
        return self._latest[count - len(self._packed) * _EVENTS_IN_A_BLOCK :]


class Feed:
    """A spectator is only a position in `events`, so a slow one has no buffer to fill."""

    def __init__(self, started: MatchStarted) -> None:
        self.match, self.pool, self._rules = started.match, started.pool, started.rules
        self.events = Events()
        self.events.append(
            server_sent("match", match_header(self.match, self.pool, started.players, self._rules))
        )
        self.grown = trio.Event()
        self.over = False
        self.audience = 0
        self.touched = trio.current_time()
        """When it began, ended, or was last wanted while running."""
        self._maker = SceneMaker(started.players)
        self._moves: list[Moved] = []
        """Of this round."""

    def hear(self, message: Message) -> None:
        match message:
            case Fault(seat=seat, reason=reason):
                self._add("scene", self._maker.show(Step(seat, "fault", 0, reason=reason)))
            case End(places=places):
                self._add("scene", self._maker.end(places))
                self._finish("over")
            case Error():
                self.abandon()
            case GameEvent(event=event):
                scene = self._maker.show(event)
                if isinstance(event, Moved):
                    self._moves.append(event)
                elif isinstance(event, Revealed):
                    scene.hindsight, self._moves = self._hindsight(scene), []
                self._add("scene", scene)

    def touch(self) -> None:
        if not self.over:
            self.touched = trio.current_time()

    def abandon(self) -> None:
        self._finish("gone")

    def _hindsight(self, reveal: Scene) -> list[float] | None:
        """Open cups tell what odds each bidder saw, unless they have changed since."""
        if reveal.kind == "common" or any(move.rerolled for move in self._moves):
            return None
        return [
            chance_in_hindsight(self._rules, reveal.wild, reveal.shown, move.seat, move.bid)
            for move in self._moves
            if move.bid
        ]

    def _finish(self, how: str) -> None:
        self.over, self.touched = True, trio.current_time()
        self._add(how, self.match)

    def _add(self, name: str, data: object) -> None:
        self.events.append(server_sent(name, data))
        self.grown.set()
        self.grown = trio.Event()
