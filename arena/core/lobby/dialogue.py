"""What each line from a client does."""

import re
from collections.abc import Callable

from arena.core.lobby.client import Client, Identity
from arena.core.lobby.limits import Meter
from arena.core.lobby.listings import LISTINGS
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.tables import Table
from arena.core.narration.typed import typed_move
from arena.core.protocol.errors import BadReply, Refusal, quoted
from arena.core.protocol.lines import Line, parse_line
from arena.core.protocol.messages import Error, Ok, Pong
from arena.core.protocol.moves import MOVE_VERBS, format_move, parse_move, plain_move
from arena.core.protocol.requests import parse_command, parse_hello, parse_play
from arena.core.protocol.stdout import StdoutReader
from arena.core.protocol.usage import USED, parse_usage
from arena.core.referee.match import GRACE_S
from arena.errors import did_you_mean

_HINTED_LINES = 20
"""A client that has just sent more than this gets no "did you mean", which is slow to work out."""
_LISTED_LINES_PER_LINE = 20
"""A long listing counts as many lines, so that asking is never much cheaper than answering."""
_HTTP = re.compile(r"[A-Z]+ \S+ HTTP/\d")
_TURN_ID = re.compile(r"[0-9]{1,20}")


def receive(lobby: Lobby, client: Client, data: bytes, arrived: float, now: float) -> None:
    """Act on bytes from a client. A reply is judged by when it `arrived`, however long it has waited here.

    If this leaves `client.hello` set, check that sign-in and call `signed_in`.
    """
    if lines := client.reader.feed(data):
        client.reads += 1
        if client.timer and (usages := client.timer.heard(lines, now - arrived)):
            lobby.tables.account(client, usages, arrived)
    elif isinstance(client.reader, StdoutReader) and client.reader.bad_reply:
        client.bad_reply[client.reader.bad_reply] = now
    _run(lobby, client, lines, arrived, now)


def end_of_input(lobby: Lobby, client: Client, now: float) -> None:
    """Unless a sign-in is waiting, this disconnects the client."""
    _run(lobby, client, client.reader.finish(), now, now)
    if not client.hello:
        lobby.disconnect(client, now)


def signed_in(lobby: Lobby, client: Client, verdict: Identity | Refusal, now: float) -> None:
    """Settle `client.hello`, and go on with the lines that followed it."""
    if isinstance(verdict, Refusal):
        lobby.dismiss(client, verdict, now)
    elif not client.closed:
        lobby.admit(client, verdict, now)
    held, client.held, client.hello = client.held, [], None
    _run(lobby, client, held, now, now)


def _run(lobby: Lobby, client: Client, lines: list[str], arrived: float, now: float) -> None:
    tables = lobby.tables
    for text in lines:
        if client.closed:
            return
        # Nearly every line is a plain move on an open turn, in time.
        head, _, turn_id = text.rpartition(" id=")
        table = tables.turns.get(turn_id)
        if (
            table
            and table.clients[table.match.game.turn] is client
            and arrived <= table.match.deadline
            and (move := plain_move(head))
        ):
            tables.play(table, move, arrived, now)
        elif text.startswith(USED) and client.relayed:
            tables.account(client, [parse_usage(text)], arrived)
        elif client.hello:
            client.held.append(text)
            if len(client.held) > lobby.limits.lines_per_second * Meter.BURST_S:
                _drop_for_flooding(lobby, client, now)
        else:
            lobby.start_matches(now)  # As it would have, had this line come in a packet of its own.
            _line(lobby, client, text, arrived, now)
    if client.reader.failure and not client.hello:
        lobby.dismiss(client, client.reader.failure, now)
    lobby.start_matches(now)


def _line(lobby: Lobby, client: Client, text: str, arrived: float, now: float) -> None:
    line = _spelt_out(lobby, client, parse_line(text))
    table = None if line.verb in ("RESIGN", "QUIT") else _turn_answered(lobby, client, line)
    if table and arrived > table.match.deadline + GRACE_S:
        line.keys["id"] = (
            table.match.turn_id
        )  # In a coached pool it has none, and would answer the next turn.
        lobby.tables.time_out(table, now)
        table = None
    stranger = not client.trusted and (not client.identity or client.identity.guest)
    by_address = stranger and not table and line.verb not in ("HELLO", "PLAY")
    if by_address and lobby.charge_address(client.address, 0, now):
        advice = "too many lines come from your address without an account; sign in first"
        lobby.dismiss(client, Refusal("flood", advice), now)
        return
    lobby.watchers.catch_up(client)
    lobby.urgent.add(client)
    said = len(client.outbox)
    try:
        if "\ufffd" in "".join([line.verb, *line.args, *line.keys.values()]):
            raise Refusal("bad-encoding", "that line is not valid UTF-8; send plain ASCII")
        if table:
            if line.verb not in MOVE_VERBS:
                can = " or ".join(map(str.upper, table.match.game.offer.can))
                raise Refusal("unknown-verb", f"{quoted(line.verb)} is not a move; send {can}")
            lobby.tables.play(table, parse_move(line), arrived, now)
        elif line.verb in _COMMANDS:
            _COMMANDS[line.verb](lobby, client, line, now)
        elif line.verb in LISTINGS:
            LISTINGS[line.verb](lobby, client, parse_command(line))
            client.say(Ok())
        elif not client.identity and _HTTP.match(text):
            advice = "this is the port for bots, not the web site; connect with nc or telnet"
            lobby.dismiss(client, Refusal("not-arena", advice), now)
        elif line.verb or line.keys:
            raise _misplaced(lobby, client, line, arrived, now)
    except Refusal as refusal:
        client.refused.append((refusal.code, _without_secret(line, text)))
        if table:
            lobby.tables.reject(table, refusal, arrived, now)
        else:
            turn_id = line.keys.get("id", "")
            client.say(
                Error(refusal.code, turn_id if _TURN_ID.fullmatch(turn_id) else None, comment=refusal.advice)
            )
            if line.verb == "PLAY":
                lobby.stop(client)
    if not table:
        rate = lobby.limits.lines_per_second
        # However long its answer, one request is no flood.
        cost = min(1 + (len(client.outbox) - said) / _LISTED_LINES_PER_LINE, rate * Meter.BURST_S / 2)
        if by_address:
            lobby.charge_address(client.address, cost, now)
        if client.lines.charge(cost, rate, now):
            _drop_for_flooding(lobby, client, now)


def _spelt_out(lobby: Lobby, client: Client, line: Line) -> Line:
    """In a coached pool, a move may be typed as in `arena play`: `3 4` is `BID 3 4`."""
    table = None if line.verb.lower() in _VERBS else _coached_table(lobby, client)
    words = [line.verb, *line.args, *(["keep", line.keys["keep"]] if "keep" in line.keys else [])]
    if table and (move := typed_move(" ".join(words), table.match.game.kind)):
        return parse_line(format_move(move) + (f" id={line.keys['id']}" if "id" in line.keys else ""))
    return line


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
    table = _coached_table(lobby, client) if line.verb in MOVE_VERBS else None
    return table if table and table.awaits(client) else None


def _coached_table(lobby: Lobby, client: Client) -> Table | None:
    """Its only match, if moves need no `id` there."""
    table = lobby.tables.seats_of(client)[0][0] if len(client.seats) == 1 else None
    return table if table and table.match.spec.pool.coach else None


def _misplaced(lobby: Lobby, client: Client, line: Line, arrived: float, now: float) -> Refusal:
    """Why a line that is no command answers no open turn."""
    if line.verb not in MOVE_VERBS:
        hint = did_you_mean(line.verb[:40], _VERBS) if client.lines.debt < _HINTED_LINES else ""
        hint = f"{hint} " if hint else "" if client.identity else "start with HELLO yourname; "
        return Refusal(
            "unknown-verb", f"{quoted(_first_word(line))} is not a command; {hint}HELP lists them all"
        )
    if "id" in line.keys:
        turn_id = line.keys["id"]
        if not (_TURN_ID.fullmatch(turn_id) and int(turn_id) <= client.unanswered and client.unanswered):
            client.bad_reply[BadReply.WRONG_ID] = now
        elif timeout := client.overdue.pop(turn_id, None):
            client.bad_reply[BadReply.LATE] = now
            return Refusal("late", f"{timeout.came(arrived)}, so it was not played; wait for the next TURN")
        return Refusal("late", "that id is not an open turn of yours; answer each TURN once, with its own id")
    if not client.seats:
        first = "PLAY" if client.identity else "HELLO yourname, then PLAY"
        return Refusal("missing-id", f"you are not in a match; send {first}, and wait for a TURN")
    if _coached_table(lobby, client):
        return Refusal("late", "it is not your turn; wait for the next TURN")
    client.bad_reply[BadReply.NO_ID] = now
    return Refusal("missing-id", "end each move with the id of the TURN that it answers, such as LIAR id=812")


def _drop_for_flooding(lobby: Lobby, client: Client, now: float) -> None:
    if not client.trusted:
        rate = lobby.limits.lines_per_second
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
    seats = lobby.tables.seats_of(client)
    if named := parse_command(line).target:
        seats = [(table, seat) for table, seat in seats if table.id == named.lower()]
    elif "id" in line.keys:
        seats = [(table, seat) for table, seat in seats if table is lobby.tables.turns.get(line.keys["id"])]
    if not seats:
        raise Refusal("unknown-match", "you are in no such match")
    if len(seats) > 1:
        raise Refusal("bad-syntax", "you are in several matches; send RESIGN match=M")
    lobby.tables.leave(*seats[0], "resign", None, now)


def _quit(lobby: Lobby, client: Client, line: Line, now: float) -> None:
    if not client.relayed:
        lobby.give_up(client, "resign", None, now)
    lobby.dismiss(client, Refusal("quit", "goodbye"), now)


_COMMANDS: dict[str, Callable[[Lobby, Client, Line, float], None]] = {
    "HELLO": _hello,
    "PLAY": _play,
    "STOP": lambda lobby, client, line, now: lobby.stop(client),
    "RESIGN": _resign,
    "QUIT": _quit,
    "PING": lambda lobby, client, line, now: client.say(Pong()),
}
_VERBS = [verb.lower() for verb in (*_COMMANDS, *LISTINGS, *sorted(MOVE_VERBS))]
