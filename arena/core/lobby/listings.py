"""The commands that only look around. None of them needs a sign-in."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from arena.core.game.presets import format_rules
from arena.core.lobby.client import Client
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.tables import Table
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.messages import EntryRow, HelpRow, LiveRow, PoolRow, RankRow, Status, Trouble, encode
from arena.core.protocol.requests import Command
from arena.text import printable

_cached_line = lru_cache(maxsize=1 << 15)(encode)
"""For the listings that can be long."""
_MOST_LIVE = 100
_HELP = {
    "HELLO": "HELLO NAME [secret=S] [tables=N]: sign in",
    "PLAY": "PLAY [POOL] [matches=N] [vs=NAME,...] [rules=R] [seats=N]: queue for match after match",
    "BID": "BID QUANTITY FACE id=ID: at least so many of all the dice show this face",
    "LIAR": "LIAR id=ID: call the last bid a lie",
    "RAISE": "RAISE id=ID: make the smallest legal raise",
    "EXACT": "EXACT, SUM N, REROLL, ACCEPT and CLAIM HAND: moves of variants; a TURN lists yours in can=",
    "STOP": "STOP: finish your matches and leave the queue",
    "RESIGN": "RESIGN [match=M]: give up a match",
    "QUIT": "QUIT: give up all matches and disconnect",
    "POOLS": "POOLS, WHO, LIVE [POOL], RANK [POOL] and STATUS: look around",
    "WATCH": "WATCH [POOL or MATCH] [matches=N]: follow matches, until UNWATCH",
    "PING": "PING: the server answers PONG",
}


def _help(lobby: Lobby, client: Client, command: Command) -> None:
    for verb, text in _HELP.items():
        client.say(HelpRow(verb, comment=text))


def _pools(lobby: Lobby, client: Client, command: Command) -> None:
    for pool in lobby.pools.values():
        terms = pool.seats, pool.rated, pool.coach, pool.move_ms, pool.clock_bank_ms, pool.rules
        client.say(PoolRow(pool.name, *terms, comment=format_rules(pool.rules)))


def _who(lobby: Lobby, client: Client, command: Command) -> None:
    for other in lobby.entries.values():
        if not other.closed:
            pool = other.request.pool.name if other.request and not other.house else None
            client.outbox.append(_cached_line(EntryRow(lobby.gate.name(other.name), pool, len(other.seats))))


def _newest(lobby: Lobby, pool: str | None) -> Iterator[Table]:
    """The running matches that are public."""
    tables = lobby.tables.by_pool.get(pool, {}) if pool else lobby.tables.live
    return filter(lobby.is_public, reversed(tables.values()))


def _live(lobby: Lobby, client: Client, command: Command) -> None:
    for table in islice(_newest(lobby, command.target and lobby.pool_named(command.target).name), _MOST_LIVE):
        spec, game = table.match.spec, table.match.game
        players = tuple(map(lobby.gate.name, spec.players))
        client.say(LiveRow(table.id, spec.pool.name, players, game.round, tuple(game.counts)))


def _rank(lobby: Lobby, client: Client, command: Command) -> None:
    for row in lobby.gate.standings(lobby.standings.get(lobby.pool_named(command.target).name, ())):
        figures = round(row.rating), round(row.low), round(row.high), row.matches, row.wins, row.provisional
        client.outbox.append(_cached_line(RankRow(row.pool, row.place, row.name, *figures)))


def _status(lobby: Lobby, client: Client, command: Command) -> None:
    for text in map(lobby.gate.text, lobby.troubles.texts()):
        client.say(Trouble(comment=printable(text).encode("ascii", "backslashreplace").decode()))
    client.say(Status(**status(lobby)))


def status(lobby: Lobby) -> dict[str, Any]:
    """How the server is doing. The totals count from its start."""
    tables = lobby.tables
    return {
        "state": "closing" if lobby.closing else "paused" if lobby.paused else "running",
        "connections": len(lobby.clients),
        "entries": len(lobby.entries),
        "live": len(tables.live),
        **{total: tables.totals[total] for total in ("matches", "moves", "timeouts")},
        "stalled_ms": round(lobby.stalled_s * 1000),
    }


def _watch(lobby: Lobby, client: Client, command: Command) -> None:
    target = command.target and command.target.lower()
    if (table := lobby.tables.live.get(target or "")) and lobby.is_public(table):
        lobby.watchers.follow_match(client, table)
    elif target is None or target in lobby.pools:
        pool = lobby.pool_named(target).name
        if not lobby.gate.shows_match(pool, None, ()):
            raise Refusal("not-public", f"the matches of {pool} are not public as they are played")
        lobby.watchers.follow_pool(client, pool, command.matches, _newest(lobby, pool))
    else:
        raise Refusal("unknown-match", f"{quoted(target)} is no pool or running match; see POOLS and LIVE")


def _unwatch(lobby: Lobby, client: Client, command: Command) -> None:
    target = command.target and command.target.lower()
    lobby.watchers.unfollow(client, lobby.pool_named(target).name if target in lobby.pools else target)


LISTINGS: dict[str, Callable[[Lobby, Client, Command], None]] = {
    "HELP": _help,
    "POOLS": _pools,
    "WHO": _who,
    "LIVE": _live,
    "RANK": _rank,
    "STATUS": _status,
    "WATCH": _watch,
    "UNWATCH": _unwatch,
}
