import random
import shlex
import sys
from itertools import count

import pytest

from arena.cli.options import read_bot
from arena.core.game.moves import LIAR
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.lines import parse_line
from arena.core.referee.match import Match
from arena.core.referee.pool import MatchSpec, Pool
from arena.errors import ArenaError, UsageError
from arena.results.replay.script import script_for
from arena.runtime.programs.resolving import resolve
from arena.tools.compare import compare, differences
from tests.support.games import random_move, random_record, random_rules

RAISER = """
import socket, sys
if sys.argv[1:]:
    sys.stdin = sys.stdout = socket.create_connection((sys.argv[1], sys.argv[2])).makefile("rw")
print("HELLO me\\nPLAY", flush=True)
print("thinking", file=sys.stderr)
for verb, *words in map(str.split, sys.stdin):
    keys = dict(word.split("=") for word in words)
    if verb == "TURN":
        print("RAISE" if "raise" in keys["can"] else "LIAR", "id=" + keys["id"], flush=True)
    if verb == "DONE":
        break
"""


def python(source, *words):
    return shlex.join([sys.executable, "-c", source, *words])


def live_match(rules, seats, act):
    """A match played on the referee: its record, and all that seat 0 was sent."""
    players = ("alice", "bob", "carol", "dave")[:seats]
    pool = Pool(name="duel", seats=seats, rules=rules, bank_ms=10**7)
    match = Match(
        MatchSpec(match="m1", pool=pool, players=players, seed="5eed", started=""), map(str, count(1))
    )
    sent, now = [], 0
    match.announcer.seat(0, sent)
    match.start(now)
    while not match.game.over:
        if match.game.places[0]:
            match.announcer.out(0)
        now = act(match, now)
    match.announcer.end()
    return match.record(), "".join(sent)


def raising(match, now):
    offer = match.game.offer
    match.play(offer.smallest_raise() if "raise" in offer.can else LIAR, now, now)
    return now


@pytest.mark.parametrize("number", range(30))
def test_a_bot_is_sent_the_very_lines_that_its_seat_was(number):
    rng = random.Random(number)

    def act(match, now):
        game, luck, now = match.game, rng.random(), now + rng.choice([0, 0.25, 1.5])
        if luck < 0.02:
            match.time_out(now)
        elif luck < 0.04 and game.turn != 0:
            for _ in range(3):
                match.strike("junk", now, now)
        elif luck < 0.05:
            match.leave(
                rng.choice([s for s, place in enumerate(game.places) if not place]), "resign", None, now
            )
        else:
            match.play(random_move(game.view(), rng), now, now)
        return now

    record, sent = live_match(random_rules(rng), rng.randint(2, 4), act)
    script = script_for(record, 0)
    assert "".join(cue.text for cue in script.cues) + script.ending == sent
    assert all(f"TURN id={cue.turn_id} " in cue.text for cue in script.cues)


@pytest.mark.parametrize(
    ("rules", "words"), [("tavern,start_dice=2", ()), ("common-hand", ("{host}", "{port}"))]
)
def test_a_bot_that_says_raise_agrees_with_the_bids_that_it_stood_for(rules, words):
    record, sent = live_match(parse_rules(rules), 2, raising)
    warnings = []
    *passages, verdict = compare(record, resolve(f"alice={python(RAISER, *words)}"), None, warnings.append)
    assert verdict == f"alice plays the same on all alice's {sent.count('TURN ')} turns."
    assert "> now" not in "".join(passages)
    assert warnings == ["alice wrote to stderr:\nthinking"]


def test_differences_are_marked_where_they_happen():
    *passages, verdict = compare(
        random_record(parse_rules("start_dice=2")), resolve("house-odds"), "0", print
    )
    assert "  alice bids two 2s\n> now house-odds calls it a lie, and is right" in passages
    assert verdict == "house-odds plays differently on 5 of alice's 5 turns."


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("bid 1x6", None),
        ("RAISE", "bids one 2"),
        ("LIAR", "calls it a lie, and is wrong"),
        ("BID 1 1", "sends an illegal BID: a bid on face 1 needs a quantity from 2 to 4"),
        ("BID six", "sends an illegal BID: send BID QUANTITY FACE, such as BID 3 4 for three fours"),
        ("FOLD", "sends 'FOLD', which is not a move"),
        ("RESIGN", "resigns"),
    ],
)
def test_a_reply_is_judged_by_the_engine(reply, words):
    record = random_record(parse_rules("start_dice=2"))  # Bob holds 1 5 and bids one 1; alice bids one 6.
    assert differences(record, {2: parse_line(reply)}).get(2) == words


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise SystemExit(3)", r"exited with status 3 before it said HELLO"),
        ("print('x' * 5000)", "exited with status 0 before it said HELLO"),
    ],
)
def test_a_broken_bot_is_an_error_that_says_why(source, reason):
    with pytest.raises(ArenaError, match=reason):
        list(compare(random_record(PRESETS["classic"]), resolve(python(source)), "alice", print))


def test_a_tcp_bot_that_exits_is_not_waited_for():
    bot = read_bot([python("exit(3)", "{port}")], startup_s=3600, sandbox=False)
    with pytest.raises(ArenaError, match=r"did not connect to .* \(exited with status 3\)"):
        list(compare(random_record(PRESETS["classic"]), bot, "alice", print))


@pytest.mark.slow
def test_a_silent_bot_is_asked_whether_it_flushes():
    bot = read_bot([python("import time; time.sleep(60)")], startup_s=0.1, sandbox=False)
    with pytest.raises(ArenaError, match=r"did not say HELLO within 0\.1 s: flush"):
        list(compare(random_record(PRESETS["classic"]), bot, "alice", print))


def test_a_bot_without_a_seat_of_its_name_must_be_given_one():
    with pytest.raises(UsageError, match="give --as"):
        list(compare(random_record(PRESETS["classic"]), resolve("house-odds"), None, print))


@pytest.mark.parametrize("fields", [{"players": ["alice", "x\nBYE"]}, {"pool": "a b"}, {"match": "m\nDONE"}])
def test_a_logs_text_cannot_become_protocol_lines(fields):
    with pytest.raises(ArenaError, match="no place in a protocol line"):
        script_for(random_record(PRESETS["classic"], **fields), 0)
