from random import Random
from types import NoneType, UnionType
from typing import get_args, get_origin

import pytest
from msgspec.structs import fields, replace

from arena.core.game.events import Moved, Revealed, RoundStarted
from arena.core.game.hands import CLAIMS, Claim
from arena.core.game.moves import Action, Bid, Move, Sum
from arena.core.game.offer import Offer
from arena.core.game.presets import PRESETS
from arena.core.game.rules import Rules
from arena.core.protocol.errors import Malformed
from arena.core.protocol.lines import parse_line
from arena.core.protocol.messages import Fault, GameEvent, Message, YourTurn, decode, encode
from arena.core.protocol.moves import MOVE_VERBS, parse_move
from arena.core.protocol.requests import (
    COMMANDS,
    Command,
    Hello,
    Play,
    Reply,
    encode_request,
    parse_command,
    parse_hello,
    parse_play,
)
from tests.support.lobby import Hall, pool


def some(form, rng):
    """A random value of a type."""
    ready = {
        int: lambda: rng.randint(1, 6),
        str: lambda: "".join(rng.choices("abcxyz", k=5)),
        bool: lambda: rng.random() < 0.5,
        NoneType: lambda: None,
        Claim: lambda: rng.choice(CLAIMS),
        Action: lambda: rng.choice(list(Action)),
        Rules: lambda: rng.choice(list(PRESETS.values())),
        Offer: lambda: Offer(("bid", "liar"), tuple(some(int | None, rng) for _ in range(6)), 9),
    }
    if form in ready:
        return ready[form]()
    parts = get_args(form)
    if get_origin(form) is UnionType:
        return some(rng.choice(parts), rng)
    if parts and parts[-1] is ...:
        fewest = parts[0] == tuple[int, ...]  # There is always a cup.
        return tuple(some(parts[0], rng) for _ in range(rng.randint(fewest, 3)))
    if parts:
        return tuple(some(part, rng) for part in parts)
    return form(**{field.name: some(field.type, rng) for field in fields(form)})


@pytest.mark.parametrize("kind", Message.__subclasses__())
def test_every_message_goes_there_and_back_whatever_keys_are_added(kind):
    rng = Random(1)
    for _ in range(200):
        message = some(kind, rng)
        if kind is YourTurn and rng.random() < 0.5:
            name, wager = rng.choice([("sum", Sum), ("common", Claim)])
            offer = Offer(("liar",), some(wager | None, rng), some(wager, rng))
            message = replace(message, kind=name, offer=offer)
        line = encode(message)
        assert decode(line) == decode(line.replace(" ", " novel=1,x =nameless ", 1)) == message


def decode_request(line):
    if line.verb in MOVE_VERBS:
        return Reply(parse_move(line), line.keys.get("id"))
    return {"HELLO": parse_hello, "PLAY": parse_play}.get(line.verb, parse_command)(line)


def test_every_request_goes_there_and_back():
    rng = Random(2)
    requests = [some(kind, rng) for kind in (Hello, Play, Reply) for _ in range(200)]
    seats = [None, 2, 12]
    requests = [replace(each, seats=rng.choice(seats)) if type(each) is Play else each for each in requests]
    requests += [Command(verb, target) for verb in COMMANDS for target in (None, "duel")]
    for request in [*requests, Command("WATCH", "duel", 3)]:
        assert decode_request(parse_line(encode_request(request))) == request
    assert {type(each.move) for each in requests if isinstance(each, Reply)} == set(get_args(Move))


@pytest.mark.parametrize("rules", [*PRESETS, "tavern,start_dice=2,reveal=one-by-one"])
def test_the_servers_cached_text_is_what_the_encoder_writes(rules):
    hall = Hall(pool(rules))
    me, other = hall.join("me"), hall.join("other")
    while mover := me if me.turn else other if other.turn else None:
        mover.move("RAISE" if "raise" in mover.turn.keys["can"] and len(me.text) % 3 else None)
    assert len(me.text) > 10
    assert [encode(decode(line)).rstrip() for line in me.text] == [line.rstrip() for line in me.text]


def test_events_are_the_games_own():
    assert decode("MOVE match=m seat=1 action=reroll bid=3x6 keep=6,6 rerolled=3") == GameEvent(
        "m", Moved(1, "reroll", Bid(3, 6), (6, 6), 3)
    )
    assert decode("ROUND match=m round=2 kind=common wild=no counts=3,3 opener=1 dice=-") == GameEvent(
        "m", RoundStarted(2, "common", False, (3, 3), 1), dice=()
    )
    assert decode("REVEAL match=m cups=1,2/- found=- loser=0 counts=1,0").event == Revealed(
        ((1, 2), ()), None, 0, (1, 0)
    )


def test_an_unknown_verb_is_ignored_and_a_bad_value_is_named():
    assert decode("NEWS about=TURN") is decode("") is None
    assert decode("FAULT reason=timeout seat=1 match=m # late") == Fault("m", 1, "timeout", comment="late")
    with pytest.raises(Malformed, match="FAULT, at seat"):
        decode("FAULT match=m seat=x")
