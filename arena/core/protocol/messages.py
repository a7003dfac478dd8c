"""Every line that the server sends, as a typed message: `encode` spells one, and `decode` reads it.

A message's tag is its verb, and its fields are its keys, in order. A key that has a default is left out
while it holds that default. `requests.py` has the client's lines.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from msgspec import NODEFAULT, Struct
from msgspec.structs import fields

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.core.game.hands import Claim
from arena.core.game.moves import Sum, Wager, parse_wager
from arena.core.game.offer import Offer
from arena.core.game.presets import option_value
from arena.core.game.rules import DEFAULTS, Rules
from arena.core.game.view import View
from arena.core.protocol.errors import Malformed
from arena.core.protocol.lines import Line, format_value, parse_line, with_comment
from arena.errors import ArenaError


class Message(Struct, frozen=True, kw_only=True):
    comment: str = ""


class Greeting(Message, tag="ARENA", frozen=True):
    protocol: int
    pools: tuple[str, ...]


class Welcome(Message, tag="WELCOME", frozen=True):
    name: str
    tables: int = 1
    guest: bool = False


class Queued(Message, tag="QUEUED", frozen=True):
    pool: str
    waiting: str | None = None


class MatchStarted(Message, tag="MATCH", frozen=True):
    match: str
    pool: str
    rated: bool
    seat: int | None
    """None for a watcher."""
    players: tuple[str, ...]
    move_ms: int | None
    bank_ms: int | None
    commit: str
    rules: Rules
    resumed: bool = False


class GameEvent(Message, frozen=True):
    """`ROUND`, `MOVE`, `SHOW`, `REVEAL` or `LEFT`. Only a seat's own `ROUND` has `dice`."""

    match: str
    event: Event
    dice: Dice | None = None
    favoured: int | None = None


class YourTurn(Message, tag="TURN", frozen=True, kw_only=True):
    """The line's `bid` repeats the end of `history`."""

    id: str
    match: str
    seat: int
    kind: str
    wild: bool
    counts: tuple[int, ...]
    dice: Dice
    favoured: int | None = None
    shown: tuple[Dice, ...] | None = None
    rerolled: tuple[int, ...] | None = None
    history: tuple[tuple[int, Wager], ...]
    offer: Offer
    move_ms: int | None
    bank_ms: int | None

    def view(self, rules: Rules) -> View:
        seen = (name for name in View.__struct_fields__ if name != "rules")
        return View(rules=rules, **{name: getattr(self, name) for name in seen})


class Fault(Message, tag="FAULT", frozen=True):
    match: str
    seat: int
    reason: str


class Out(Message, tag="OUT", frozen=True):
    match: str
    place: int


class End(Message, tag="END", frozen=True):
    match: str
    places: tuple[int, ...]
    reason: str
    seed: str | None


class Note(Message, tag="NOTE", frozen=True):
    match: str


class Error(Message, tag="ERROR", frozen=True):
    code: str
    id: str | None = None
    match: str | None = None
    """The match that the server's own failure has made void."""


class Bye(Message, tag="BYE", frozen=True):
    code: str


class Done(Message, tag="DONE", frozen=True): ...


class Ok(Message, tag="OK", frozen=True): ...


class Pong(Message, tag="PONG", frozen=True): ...


class Trouble(Message, tag="TROUBLE", frozen=True): ...


class HelpRow(Message, tag="HELP", frozen=True):
    verb: str


class PoolRow(Message, tag="POOL", frozen=True):
    name: str
    seats: int
    rated: bool
    coach: bool
    move_ms: int | None
    bank_ms: int | None
    rules: Rules


class EntryRow(Message, tag="ENTRY", frozen=True):
    name: str
    pool: str | None
    playing: int


class LiveRow(Message, tag="LIVE", frozen=True):
    match: str
    pool: str
    players: tuple[str, ...]
    round: int
    counts: tuple[int, ...]


class RankRow(Message, tag="RANK", frozen=True):
    pool: str
    place: int
    name: str
    rating: int
    low: int
    high: int
    matches: int
    wins: int
    provisional: bool


class Status(Message, tag="STATUS", frozen=True):
    state: str
    connections: int
    entries: int
    live: int
    matches: int
    moves: int
    timeouts: int
    stalled_ms: int


_EVENTS = {RoundStarted: "ROUND", Moved: "MOVE", DieShown: "SHOW", Revealed: "REVEAL", Placed: "LEFT"}
_VERBS = {kind: kind.__struct_config__.tag for kind in Message.__subclasses__()} | _EVENTS
_KINDS = {verb: kind for kind, verb in _VERBS.items() if verb}
_KEYS: dict[tuple[type, str], str] = {(RoundStarted, "number"): "round", (Moved, "shown"): "keep"}


def encode(message: Message) -> str:
    """The line, with its newline."""
    verb = _VERBS[type(message.event if isinstance(message, GameEvent) else message)]
    return with_comment(f"{verb}{keys_text(message)}\n", message.comment)


def decode(line: Line | str) -> Message | None:
    """None for an unknown verb. Unknown keys are ignored, and a missing one is `-`. Raises Malformed."""
    if isinstance(line, str):
        line = parse_line(line)
    if (kind := _KINDS.get(line.verb)) is None:
        return None
    values = read_fields(kind, line)
    if kind in _EVENTS:
        kind, values = GameEvent, read_fields(GameEvent, line) | {"event": kind(**values)}
    message: Message = kind(**values, comment=line.comment)
    return message


def prefixes(*kinds: type[Message]) -> tuple[str, ...]:
    """For `str.startswith`, so that a reader can pass over other lines without decoding them."""
    return tuple(str(_VERBS[kind]) for kind in kinds)


def match_ended(message: Message | None) -> str | None:
    """The match that this ends for its reader, if any."""
    return message.match if isinstance(message, End | Out | Error) else None


def keys_text(part: Struct) -> str:
    """The keys of a message, or of a part of one, each after a space."""
    return "".join(_pairs(part))


def read_fields(kind: type, line: Line) -> dict[str, Any]:
    """The arguments for a message or an event. Raises Malformed."""
    keys, values = line.keys, {}
    try:
        for name, key, parse, required in _readers(kind):
            if key in keys:
                values[name] = parse(keys[key])
            elif required:
                values[name] = parse("-" if key else keys)
    except (ValueError, LookupError, ArenaError) as error:
        raise Malformed(line.verb, key or name, error) from None
    return values


def _pairs(part: Struct) -> Iterator[str]:
    for name, key, _, default in _layout(type(part)):
        value = getattr(part, name)
        if name == "rules":
            yield f" {rules_text(value)}"
        elif name in ("event", "offer"):
            yield from _pairs(value)
        elif name == "history":
            said = [f"{seat}:{wager}" for seat, wager in value]
            yield f" bid={value[-1][1] if value else '-'} history={format_value(said)}"
        elif default is NODEFAULT or value != default:
            yield f" {key}={format_value(value)}"


@cache
def _layout(kind: type[Struct]) -> list[tuple[str, str, Any, Any]]:
    named = (field for field in fields(kind) if field.name != "comment")
    return [(each.name, _KEYS.get((kind, each.name), each.name), each.type, each.default) for each in named]


@cache
def _readers(kind: type[Struct]) -> list[tuple[str, str | None, Callable[[Any], Any], bool]]:
    """A field that takes several keys has no key of its own, and its parser is given them all."""
    return [
        (name, None, _PARTS[name], True)
        if name in _PARTS
        else (name, key, _parser(form, dash=default is NODEFAULT), default is NODEFAULT)
        for name, key, form, default in _layout(kind)
        if name != "event"
    ]


def _parser(form: Any, *, dash: bool = True) -> Callable[[str], Any]:
    """Without `dash`, None is said by leaving the key out, and so `-` is an empty list."""
    if form in (str, int):
        return form  # type: ignore[no-any-return]
    if form is bool:
        return "yes".__eq__
    if form == tuple[int, Wager]:
        return lru_cache(4096)(lambda text: (int(text.partition(":")[0]), parse_wager(text.split(":")[1])))
    parts = [part for part in get_args(form) if part is not NoneType]
    if get_origin(form) is not UnionType:
        item, separator = _parser(parts[0]), "/" if parts[0] == Dice else ","
        empty = ((),) if parts[0] == Dice else ()
        return lru_cache(4096)(lambda text: empty if text == "-" else tuple(map(item, text.split(separator))))
    parse = _parser(parts[0]) if len(parts) == 1 else parse_wager if Claim in parts else _number_or_word
    return lru_cache(1024)(lambda text: None if text == "-" and dash else parse(text))


def _number_or_word(text: str) -> int | str:
    return int(text) if text.isdigit() else text


@lru_cache(maxsize=256)
def rules_text(rules: Rules) -> str:
    return " ".join(f"{key}={format_value(value)}" for key, value in rules.options().items())


def parse_rule_keys(keys: Mapping[str, str]) -> Rules:
    return _parse_rules(*map(keys.get, DEFAULTS))


@lru_cache(maxsize=64)
def _parse_rules(*values: str | None) -> Rules:
    options = zip(DEFAULTS, values, strict=True)
    return Rules.from_options({key: option_value(key, value) for key, value in options if value is not None})


@lru_cache(maxsize=4096)
def _parse_offer(kind: str, can: str, low: str, top: str) -> Offer:
    verbs = tuple(can.split(","))
    if kind == "sum":
        return Offer(verbs, None if low == "-" else Sum(int(low)), Sum(int(top)))
    if kind == "common":
        return Offer(verbs, None if low == "-" else Claim.parse(low), Claim.parse(top))
    return Offer(verbs, tuple(None if n == "-" else int(n) for n in low.split(",")), int(top))


_PARTS: dict[str, Callable[[Mapping[str, str]], object]] = {
    "rules": parse_rule_keys,
    "offer": lambda keys: _parse_offer(keys["kind"], keys["can"], keys["min"], keys["max"]),
}
