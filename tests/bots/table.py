"""Matches between bots in one process: the real engine and lines, with no server."""

from itertools import count

from arena.bots import Turn
from arena.core.game import new_game
from arena.core.game.bidding import minimums
from arena.core.game.dice import derive_seed
from arena.core.game.events import RoundStarted
from arena.core.game.moves import parse_wager
from arena.core.game.presets import parse_rules
from arena.core.protocol.lines import Line, format_value, parse_line
from arena.core.protocol.messages import YourTurn, keys_text, read_fields, rules_text
from arena.core.protocol.moves import parse_move
from arena.core.protocol.play import event_line, own_round_line, seat_text

_turn_ids = count(1)


def play_match(rules, players, number=0):
    """Seat `players`, a dict of name to Player, and return the places and every reply without its id."""
    seats = list(players.values())
    game = new_game(rules, len(seats), derive_seed("bots", number))
    match, replies = f"m{number}", []
    head = f"players={','.join(players)} {rules_text(rules)}"
    unread = [[f"MATCH match={match} seat={seat} {head}"] for seat in range(len(seats))]
    events = game.start()
    while True:
        for event in events:
            line = event_line(match, event).rstrip()
            for seat, lines in enumerate(unread):
                dealt = isinstance(event, RoundStarted)
                lines.append(own_round_line(f"{line}\n", game.sights[seat]).rstrip() if dealt else line)
        if game.over:
            break
        seat = game.turn
        lines, unread[seat] = [*unread[seat], turn_line(match, game)], []
        reply = "".join(seats[seat].replies(lines))
        replies.append(reply.partition(" id=")[0])
        events = game.play(parse_move(parse_line(reply)))
    for player, lines in zip(seats, unread, strict=True):
        assert not list(player.replies([*lines, f"END match={match} places={format_value(game.places)}"]))
    return game.places, replies


def turn_of(keys="", rules="classic"):
    """The Turn for a `TURN` line with these keys. The rest are those of a duel's first round."""
    rules = parse_rules(rules)
    start = "id=1 match=m seat=0 kind=normal wild=yes counts=5,5 dice=1,3,3,5,6 history=- can=bid,raise,liar"
    given = parse_line(f"TURN {start} {keys}").keys
    if given["kind"] == "normal":
        total = sum(map(int, given["counts"].split(",")))
        last = None if given["history"] == "-" else parse_wager(given["history"].rpartition(":")[2])
        given |= {
            "min": format_value(minimums(rules, "normal", given["wild"] == "yes", last, total)),
            "max": total,
        }
    fields = read_fields(YourTurn, Line("TURN", [], {key: str(value) for key, value in given.items()}))
    return Turn(players=("me", "you"), rules=rules, **fields)


def turn_line(match, game):
    history = ",".join(f"{seat}:{wager}" for seat, wager in game.history) or "-"
    return (
        f"TURN id={next(_turn_ids)} {seat_text(match, game.turn, game.sights[game.turn])} "
        f"history={history}{keys_text(game.offer)} move_ms=1000 bank_ms=-"
    )
