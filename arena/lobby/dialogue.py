"""What each line from a client does."""

import re
from collections.abc import Callable

from arena.errors import did_you_mean
from arena.lobby.client import Client, Identity
from arena.lobby.listings import LISTINGS
from arena.lobby.lobby import Lobby
from arena.lobby.tables import Table
from arena.protocol.errors import Refusal, quoted
from arena.protocol.lines import Line, parse_line
from arena.protocol.moves import MOVE_VERBS, parse_move, plain_move
from arena.protocol.requests import parse_hello, parse_play

_BURST_SECONDS = 10
_LISTED_LINES_PER_LINE = 20
"""A long listing counts as many lines, so that asking is never much cheaper than answering."""
_HTTP = re.compile(r"[A-Z]+ \S+ HTTP/\d")
_TURN_ID = re.compile(r"[0-9]{1,20}")


def receive(lobby: Lobby, client: Client, data: bytes, now: float) -> None:
    """Act on bytes from a client; empty means that no more will come.

    If this leaves `client.hello` set, check that sign-in and call `signed_in` before reading on.
    """
    _run(lobby, client, client.reader.feed(data) if data else client.reader.finish(), now)


def signed_in(lobby: Lobby, client: Client, verdict: Identity | Refusal, now: float) -> None:
    """Settle `client.hello`, and go on with the lines that followed it."""
    if isinstance(verdict, Refusal):
        lobby.dismiss(client, verdict, now)
    elif not client.closed:
        lobby.admit(client, verdict, now)
    held, client.held, client.hello = client.held, [], None
    _run(lobby, client, held, now)


def _run(lobby: Lobby, client: Client, lines: list[str], now: float) -> None:
    if client.closed:
        return
    turns, play = lobby.tables.turns, lobby.tables.play
    pending = iter(lines)
    for text in pending:
        # Nearly every line is a plain move on an open turn.
        head, _, turn_id = text.rpartition(" id=")
        table = turns.get(turn_id)
        if table and table.clients[table.match.game.turn] is client and (move := plain_move(head)):
            play(table, move, now)
            continue
        lobby.start_matches(now)  # As it would have, had this line come in a packet of its own.
        _line(lobby, client, text, now)
        lobby.urgent.add(client)
        if client.hello or client.closed:
            client.held = list(pending)
            break
    else:
        if client.reader.failure:
            lobby.dismiss(client, client.reader.failure, now)
    lobby.start_matches(now)


def _line(lobby: Lobby, client: Client, text: str, now: float) -> None:
    line = parse_line(text)
    table = None if line.verb in ("RESIGN", "QUIT") else _turn_answered(lobby, client, line)
    said = len(client.outbox)
    try:
        if "\ufffd" in "".join([line.verb, *line.args, *line.keys.values()]):
            raise Refusal("bad-encoding", "that line is not valid UTF-8; send plain ASCII")
        if table:
            if line.verb not in MOVE_VERBS:
                can = " or ".join(map(str.upper, table.match.game.offer.can))
                raise Refusal("unknown-verb", f"{quoted(line.verb)} is not a move; send {can}")
            lobby.tables.play(table, parse_move(line), now)
        elif line.verb in _COMMANDS:
            _COMMANDS[line.verb](lobby, client, line, now)
        elif line.verb in LISTINGS:
            LISTINGS[line.verb](lobby, client, line)
            client.say("OK")
        elif not client.identity and _HTTP.match(text):
            advice = "this is the port for bots, not the web site; connect with nc or telnet"
            lobby.dismiss(client, Refusal("not-arena", advice), now)
        elif line.verb or line.keys:
            raise _misplaced(client, line, now)
    except Refusal as refusal:
        client.refused.append((refusal.code, _without_secret(line, text)))
        if table:
            lobby.tables.reject(table, refusal, now)
        else:
            turn_id = line.keys.get("id", "")
            echo = {"id": turn_id} if _TURN_ID.fullmatch(turn_id) else {}
            client.say("ERROR", refusal.advice, code=refusal.code, **echo)
            if line.verb == "PLAY":
                lobby.stop(client)
    if not table:
        _meter(lobby, client, 1 + (len(client.outbox) - said) / _LISTED_LINES_PER_LINE, now)


def _without_secret(line: Line, text: str) -> str:
    return _first_word(line) if "secret" in text.lower() or line.verb == "HELLO" else text


def _first_word(line: Line) -> str:
    """The verb, less any value: a `HELLO` broken over two lines has `secret=S` in its place."""
    return line.verb.partition("=")[0]


def _turn_answered(lobby: Lobby, client: Client, line: Line) -> Table | None:
    """The table whose open turn this line answers."""
    if "id" in line.keys:
        table = lobby.tables.turns.get(line.keys["id"])
        return table if table and table.on_turn is client else None
    if line.verb in MOVE_VERBS and len(client.seats) == 1:
        (table,) = client.seats
        if table.match.billing.pool.coach and not table.match.game.over and table.on_turn is client:
            return table
    return None


def _misplaced(client: Client, line: Line, now: float) -> Refusal:
    """Why a line that is no command answers no open turn."""
    if line.verb not in MOVE_VERBS:
        verbs = [verb.lower() for verb in (*_COMMANDS, *LISTINGS, *sorted(MOVE_VERBS))]
        hint = did_you_mean(line.verb[:40], verbs)
        hint = f"{hint} " if hint else "" if client.identity else "start with HELLO yourname; "
        return Refusal(
            "unknown-verb", f"{quoted(_first_word(line))} is not a command; {hint}HELP lists them all"
        )
    if "id" in line.keys:
        if client.overdue and client.overdue[0] == line.keys["id"]:
            _, step, deadline = client.overdue
            client.overdue = None
            step.detail = f"the reply came {round((now - deadline) * 1000)} ms after the deadline"
            return Refusal("late", f"{step.detail}, so it was not played; wait for the next TURN")
        return Refusal("late", "that id is not an open turn of yours; answer each TURN once, with its own id")
    if not client.seats:
        first = "PLAY" if client.identity else "HELLO yourname, then PLAY"
        return Refusal("missing-id", f"you are not in a match; send {first}, and wait for a TURN")
    if len(client.seats) == 1 and next(iter(client.seats)).match.billing.pool.coach:
        return Refusal("late", "it is not your turn; wait for the next TURN")
    return Refusal("missing-id", "end each move with the id of the TURN that it answers, such as LIAR id=812")


def _meter(lobby: Lobby, client: Client, cost: float, now: float) -> None:
    """Charge a line against the client's rate, and drop the client if it has flooded."""
    rate = lobby.limits.lines_per_second
    burst = rate * _BURST_SECONDS
    # However long its answer, one request is no flood.
    client.line_debt = max(client.line_debt - (now - client.heard) * rate, 0) + min(cost, burst / 2)
    client.heard = now
    if client.line_debt > burst and not client.trusted:
        advice = (
            f"apart from one reply to each TURN, send at most {rate} lines a second; never answer an ERROR"
        )
        lobby.dismiss(client, Refusal("flood", advice), now)


def _hello(lobby: Lobby, client: Client, line: Line, now: float) -> None:
    if client.identity:
        raise Refusal("signed-in", f"you are {client.name} already; send PLAY, or reconnect to change name")
    try:
        client.hello = parse_hello(line)
    except Refusal as refusal:
        lobby.dismiss(client, refusal, now)


def _play(lobby: Lobby, client: Client, line: Line, now: float) -> None:
    if not client.identity:
        raise Refusal("not-signed-in", "send HELLO yourname first")
    lobby.queue(client, client.identity.play or parse_play(line), now)


def _resign(lobby: Lobby, client: Client, line: Line, now: float) -> None:
    tables = list(client.seats)
    if named := line.keys.get("match") or "".join(line.args[:1]):
        tables = [table for table in tables if table.id == named.lower()]
    elif "id" in line.keys:
        tables = [table for table in tables if table is lobby.tables.turns.get(line.keys["id"])]
    if not tables:
        raise Refusal("unknown-match", "you are in no such match")
    if len(tables) > 1:
        raise Refusal("bad-syntax", "you are in several matches; send RESIGN match=M")
    lobby.tables.leave(tables[0], client.seats[tables[0]], "resign", None, now)


def _quit(lobby: Lobby, client: Client, line: Line, now: float) -> None:
    lobby.give_up(client, "resign", None, now)
    lobby.dismiss(client, Refusal("quit", "goodbye"), now)


_COMMANDS: dict[str, Callable[[Lobby, Client, Line, float], None]] = {
    "HELLO": _hello,
    "PLAY": _play,
    "STOP": lambda lobby, client, line, now: lobby.stop(client),
    "RESIGN": _resign,
    "QUIT": _quit,
    "PING": lambda lobby, client, line, now: client.say("PONG"),
}
