"""Every line that a client sends, typed: `encode_request` spells one, and `parse_*` read them."""

import re

from msgspec import Struct

from arena.core.game.moves import Move
from arena.core.game.presets import format_rules, parse_rules
from arena.core.game.rules import MAX_SEATS, MIN_SEATS, Rules, RulesError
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
    guest: bool = False
    """It wants no account, and the server is to name it."""

    def __repr__(self) -> str:
        return f"Hello({self.name!r})"  # A secret must never reach a log or a traceback.


class Play(Struct, frozen=True):
    pool: str | None = None
    matches: int | None = None
    vs: tuple[str, ...] = ()
    rules: Rules | None = None
    seats: int | None = None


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
        case Hello(name, secret, tables, guest):
            return _line("HELLO", name, secret=secret, tables=tables, guest=guest and "yes")
        case Play(pool, matches, vs, rules, seats):
            chosen = rules and format_rules(rules)
            return _line("PLAY", pool, matches=matches, vs=",".join(vs), rules=chosen, seats=seats)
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
    secret, tables = line.keys.get("secret"), _count(line, "tables", MAX_TABLES) or 1
    return Hello(
        line.args[0], None if secret in ("", "-") else secret, tables, line.keys.get("guest") == "yes"
    )


def parse_play(line: Line) -> Play:
    """Raises Refusal."""
    if len(line.args) > 1:
        raise Refusal("bad-syntax", "send PLAY POOL, and add matches=N to stop after N matches")
    vs = tuple(line.keys["vs"].split(",")) if "vs" in line.keys else ()
    for name in vs:
        if not is_entry(name):
            raise Refusal("bad-name", f"vs takes names between commas, and {quoted(name)} is not a name")
    try:
        rules = parse_rules(line.keys["rules"]) if "rules" in line.keys else None
    except RulesError as error:
        raise Refusal("bad-syntax", str(error)[:200].encode("unicode_escape").decode()) from None
    pool, seats = (
        line.args[0] if line.args else line.keys.get("pool"),
        _count(line, "seats", MAX_SEATS, MIN_SEATS),
    )
    return Play(pool, _count(line, "matches"), vs, rules, seats)


def parse_command(line: Line) -> Command:
    """Raises Refusal."""
    named = line.keys.get("match") if line.verb == "RESIGN" else None
    matches = _count(line, "matches") if line.verb == "WATCH" else None
    return Command(line.verb, named or next(iter(line.args), None), matches)


def _count(line: Line, key: str, most: int = _MAX_MATCHES, least: int = 1) -> int | None:
    """An optional key that is a count. Raises Refusal."""
    if key not in line.keys:
        return None
    if not _COUNT.fullmatch(line.keys[key]) or not least <= int(line.keys[key]) <= most:
        raise Refusal("bad-syntax", f"{key} must be a whole number from {least} to {most}")
    return int(line.keys[key])
