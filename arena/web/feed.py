"""One running match: a watcher's lines in, server-sent events out, made once for all its spectators."""

import zlib
from collections.abc import Mapping

import msgspec
import trio
from msgspec.structs import replace

from arena.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.game.moves import parse_wager
from arena.game.odds import chance
from arena.game.offer import Offer
from arena.game.view import View
from arena.protocol.lines import Line, parse_cups, parse_numbers
from arena.protocol.play import parse_rule_keys
from arena.records.schema import Step
from arena.web.scenes import Scene, Stage, playbill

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

    def __init__(self, keys: Mapping[str, str]) -> None:
        """`keys` are those of the `MATCH` line."""
        self.match, self.pool = keys["match"], keys["pool"]
        players = keys["players"].split(",")
        self._rules = parse_rule_keys(keys)
        self.events = Events()
        self.events.append(server_sent("match", playbill(self.match, self.pool, players, self._rules)))
        self.grown = trio.Event()
        self.over = False
        self.audience = 0
        self.touched = trio.current_time()
        """When it began, ended, or was last wanted while running."""
        self._stage = Stage(players)
        self._moves: list[Moved] = []
        """Of this round."""

    def hear(self, line: Line) -> None:
        keys = line.keys
        if line.verb == "FAULT":
            self._add("scene", self._stage.fault(Step(int(keys["seat"]), "fault", 0, reason=keys["reason"])))
        elif line.verb == "END":
            self._add("scene", self._stage.end(parse_numbers(keys["places"])))
            self._finish("over")
        elif line.verb == "ERROR":
            self.abandon()
        elif event := _event(line):
            scene = self._stage.show(event)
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
        cups = reveal.shown
        table = View(
            rules=self._rules,
            seat=0,
            kind=reveal.kind,
            wild=reveal.wild,
            counts=tuple(map(len, cups)),
            dice=(),
            history=(),
            offer=Offer((), None, 0),
        )
        return [
            chance(replace(table, seat=move.seat, dice=cups[move.seat]), move.bid)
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


def _event(line: Line) -> Event | None:
    """The inverse of `event_line`."""
    keys = line.keys

    def number(key: str) -> int | None:
        return int(keys[key]) if keys.get(key, "").isdigit() else None

    match line.verb:
        case "ROUND":
            wild, counts = keys["wild"] == "yes", parse_numbers(keys["counts"])
            return RoundStarted(int(keys["round"]), keys["kind"], wild, counts, int(keys["opener"]))
        case "MOVE":
            bid = parse_wager(keys["bid"]) if "bid" in keys else None
            shown = parse_numbers(keys["keep"]) if "keep" in keys else None
            return Moved(int(keys["seat"]), keys["action"], bid, shown, number("rerolled"))
        case "SHOW":
            return DieShown(number("seat"), int(keys["die"]), number("found"))
        case "REVEAL":
            found = keys["found"] if keys["found"][0].isalpha() else number("found")
            return Revealed(parse_cups(keys["cups"]), found, number("loser"), parse_numbers(keys["counts"]))
        case "LEFT":
            return Placed(int(keys["seat"]), int(keys["place"]), keys["reason"])
    return None
