"""Every line that a client sends, typed: `encode_request` spells one, and `parse_*` read them."""

import re

from msgspec import Struct

from arena.core.game.moves import Move
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.lines import Line
from arena.core.protocol.moves import format_move, reply_line
from arena.core.protocol.names import NAME_RULE, is_entry

MAX_TABLES = 256
LOOK_UPS = frozenset({"POOLS", "WHO", "LIVE", "RANK", "STATUS"})
COMMANDS = LOOK_UPS | {"STOP", "RESIGN", "QUIT", "PING", "HELP", "WATCH", "UNWATCH"}
_MAX_MATCHES = 999_999_999
_COUNT = re.compile(r"[0-9]{1,9}")


class Hello(Struct, frozen=True):
    name: str
    secret: str | None = None
    tables: int = 1

    def __repr__(self) -> str:
        return f"Hello({self.name!r})"  # A secret must never reach a log or a traceback.


class Play(Struct, frozen=True):
    pool: str | None = None
    matches: int | None = None
    vs: tuple[str, ...] = ()


class Reply(Struct, frozen=True):
    move: Move
    id: str | None = None


class Command(Struct, frozen=True):
    verb: str
    """One of COMMANDS."""
    target: str | None = None
    """The pool or the match that it is about."""
    matches: int | None = None


def encode_request(request: Hello | Play | Reply | Command) -> str:
    """The line, with its newline."""
    match request:
        case Hello(name, secret, tables):
            return _line("HELLO", name, secret=secret, tables=tables)
        case Play(pool, matches, vs):
            return _line("PLAY", pool, matches=matches, vs=",".join(vs))
        case Reply(move, turn_id):
            return reply_line(move, turn_id) if turn_id else f"{format_move(move)}\n"
        case Command("RESIGN", target):
            return _line("RESIGN", None, match=target)
    return _line(request.verb, request.target, matches=request.matches)


def _line(verb: str, argument: str | None, **keys: object) -> str:
    words = [verb, argument, *(f"{key}={value}" for key, value in keys.items() if value)]
    return " ".join(filter(None, words)) + "\n"


def parse_hello(line: Line) -> Hello:
    """Raises Refusal. Its advice never quotes anything but the name: the rest might be a secret."""
    if len(line.args) != 1:
        raise Refusal("bad-syntax", "send HELLO NAME, with one word for the name; a secret goes in secret=S")
    if not is_entry(line.args[0]):
        raise Refusal("bad-name", f"a name is {NAME_RULE}, and may end in @ and a version, such as alice@v2")
    secret = line.keys.get("secret")
    return Hello(
        line.args[0], secret if secret not in ("", "-") else None, _count(line, "tables", MAX_TABLES) or 1
    )


def parse_play(line: Line) -> Play:
    """Raises Refusal."""
    if len(line.args) > 1:
        raise Refusal("bad-syntax", "send PLAY POOL, and add matches=N to stop after N matches")
    vs = tuple(line.keys["vs"].split(",")) if "vs" in line.keys else ()
    for name in vs:
        if not is_entry(name):
            raise Refusal("bad-name", f"vs takes names between commas, and {quoted(name)} is not a name")
    return Play(line.args[0] if line.args else line.keys.get("pool"), _count(line, "matches"), vs)


def parse_command(line: Line) -> Command:
    """Raises Refusal."""
    named = line.keys.get("match") if line.verb == "RESIGN" else None
    matches = _count(line, "matches") if line.verb == "WATCH" else None
    return Command(line.verb, named or next(iter(line.args), None), matches)


def _count(line: Line, key: str, most: int = _MAX_MATCHES) -> int | None:
    """An optional key that counts from 1. Raises Refusal."""
    if key not in line.keys:
        return None
    if not _COUNT.fullmatch(line.keys[key]) or not 1 <= int(line.keys[key]) <= most:
        raise Refusal("bad-syntax", f"{key} must be a whole number from 1 to {most}")
    return int(line.keys[key])
