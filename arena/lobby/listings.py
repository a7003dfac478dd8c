"""The commands that only look around. None of them needs a sign-in."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from arena.game.presets import format_rules
from arena.lobby.client import Client
from arena.lobby.lobby import Lobby
from arena.lobby.tables import Table
from arena.protocol.errors import Refusal, quoted
from arena.protocol.lines import Line, format_line, format_value, with_comment
from arena.protocol.names import is_house
from arena.protocol.play import rules_text
from arena.protocol.requests import count
from arena.ratings.standing import Standing
from arena.text import printable

_MOST_LIVE = 100
_HELP = {
    "HELLO": "HELLO NAME [secret=S] [tables=N]: sign in",
    "PLAY": "PLAY [POOL] [matches=N] [vs=NAME,...]: queue for match after match",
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


def _help(lobby: Lobby, client: Client, line: Line) -> None:
    for verb, text in _HELP.items():
        client.say("HELP", text, verb=verb)


def _pools(lobby: Lobby, client: Client, line: Line) -> None:
    for pool in lobby.pools.values():
        terms = format_line(
            "POOL",
            name=pool.name,
            seats=pool.seats,
            rated=pool.rated,
            coach=pool.coach,
            move_ms=pool.move_ms,
            bank_ms=None if pool.move_ms is None else pool.bank_ms,
        )
        client.outbox.append(
            with_comment(f"{terms[:-1]} {rules_text(pool.rules)}\n", format_rules(pool.rules))
        )


def _who(lobby: Lobby, client: Client, line: Line) -> None:
    for other in lobby.entries.values():
        if not other.closed:
            pool = other.request.pool.name if other.request and not is_house(other.name) else None
            client.outbox.append(f"ENTRY name={other.name} pool={pool or '-'} playing={len(other.seats)}\n")


def _newest(lobby: Lobby, pool: str | None) -> Iterator[Table]:
    return reversed((lobby.tables.by_pool.get(pool, {}) if pool else lobby.tables.live).values())


def _live(lobby: Lobby, client: Client, line: Line) -> None:
    wanted = lobby.pool_named(line.args[0]).name if line.args else None
    for table in islice(_newest(lobby, wanted), _MOST_LIVE):
        billing, game = table.match.billing, table.match.game
        keys = {
            "pool": billing.pool.name,
            "players": billing.players,
            "round": game.round,
            "counts": game.counts,
        }
        client.say("LIVE", match=table.id, **keys)


def _rank(lobby: Lobby, client: Client, line: Line) -> None:
    pool = lobby.pool_named(line.args[0] if line.args else None)
    for place, row in enumerate(lobby.standings.get(pool.name, ()), 1):
        client.outbox.append(_rank_line(place, row))


@lru_cache(maxsize=1 << 15)
def _rank_line(place: int, row: Standing) -> str:
    return (
        f"RANK pool={row.pool} place={place} name={row.name} rating={row.rating:.0f} low={row.low:.0f} "
        f"high={row.high:.0f} matches={row.matches} wins={row.wins} "
        f"provisional={format_value(row.provisional)}\n"
    )


def _status(lobby: Lobby, client: Client, line: Line) -> None:
    for text in lobby.troubles.texts():
        client.say("TROUBLE", printable(text).encode("ascii", "backslashreplace").decode())
    client.say("STATUS", **status(lobby))


def status(lobby: Lobby) -> dict[str, object]:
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


def _watch(lobby: Lobby, client: Client, line: Line) -> None:
    target = line.args[0].lower() if line.args else None
    if target in lobby.tables.live and target is not None:
        lobby.gallery.follow_match(client, lobby.tables.live[target])
    elif target is None or target in lobby.pools:
        pool = lobby.pool_named(target).name
        lobby.gallery.follow_pool(client, pool, count(line, "matches"), _newest(lobby, pool))
    else:
        raise Refusal("unknown-match", f"{quoted(target)} is no pool or running match; see POOLS and LIVE")


def _unwatch(lobby: Lobby, client: Client, line: Line) -> None:
    target = line.args[0].lower() if line.args else None
    lobby.gallery.unfollow(client, lobby.pool_named(target).name if target in lobby.pools else target)


LISTINGS: dict[str, Callable[[Lobby, Client, Line], None]] = {
    "HELP": _help,
    "POOLS": _pools,
    "WHO": _who,
    "LIVE": _live,
    "RANK": _rank,
    "STATUS": _status,
    "WATCH": _watch,
    "UNWATCH": _unwatch,
}
