import random
from collections import Counter

import msgspec
import pytest

from arena.core.game.dice import commitment
from arena.core.game.events import Placed
from arena.core.game.moves import RAISE, Bid, IllegalMove
from arena.core.game.presets import PRESETS
from arena.core.record import Record, Step
from arena.core.referee.recorder import Recorder
from arena.core.referee.rerun import BadRecord, rerun, verify
from tests.support.games import random_record, random_rules


def any_record(number, most_seats):
    """As plain JSON values."""
    rng = random.Random(number)
    players = [f"bot{seat}" for seat in range(2 + number % (most_seats - 1))]
    return msgspec.json.decode(msgspec.json.encode(random_record(random_rules(rng), players, number, 0.04)))


def holds(record):
    try:
        verify(msgspec.convert(record, Record))
    except (BadRecord, msgspec.ValidationError):
        return False
    return True


def slots(node, name=None):
    """Every place in a JSON value: its container, its key, and the name of the field that it is in."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        field = key if isinstance(key, str) else name
        yield node, key, field
        if isinstance(value, dict | list):
            yield from slots(value, field)


def test_every_record_verifies():
    assert all(holds(any_record(number, 12)) for number in range(110))


def test_changing_any_die_seat_or_result_fails():
    tried = Counter()
    facts = {"dice", "keep", "favoured", "found", "loser", "places", "wild", "kind", "seed", "commit", "seat"}
    for number in range(30):
        record = any_record(number, 3)
        for node, key, field in slots(record):
            old = node[key]
            if field not in facts or isinstance(old, list) or node is record["rules"]:
                continue
            if field == "seat" and node["action"] in ("resign", "forfeit"):
                continue  # Any seat may leave at any time.
            if field == "keep":
                new = 7  # Keeping another die that was there may lead to the same cup.
            else:
                new = not old if isinstance(old, bool) else old % 6 + 1 if isinstance(old, int) else old + "0"
            node[key] = new
            assert not holds(record), (number, field, old)
            node[key] = old
            tried[field] += 1
    assert set(tried) == facts


def first_moves(record):
    return record.rounds[0].moves


def long_first_round():
    records = (random_record(PRESETS["classic"], number=number) for number in range(99))
    return next(record for record in records if len(first_moves(record)) > 2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            lambda r: setattr(first_moves(r)[1], "bid", first_moves(r)[0].bid),
            "round 1: seat . could not play BID",
        ),
        (lambda r: setattr(first_moves(r)[0], "bid", "0x4"), "could not play BID 0 4"),
        (lambda r: setattr(first_moves(r)[0], "bid", "lots"), "bid lots is not a move"),
        (lambda r: setattr(first_moves(r)[0], "action", "sum"), "action should be bid"),
        (lambda r: setattr(first_moves(r)[-2], "action", "fault"), "bid should be -"),
        (lambda r: setattr(first_moves(r)[-1], "action", "exact"), "could not play EXACT"),
        (lambda r: setattr(first_moves(r)[-1], "action", "fault"), "should be"),
        (lambda r: first_moves(r).pop(0), "the seat on turn should be"),
        (lambda r: first_moves(r).pop(), "the count at the showdown should be -"),
        (lambda r: first_moves(r).append(Step(0, "resign", 0)), "moves after its end"),
        (lambda r: first_moves(r).insert(0, Step(-1, "resign", 0)), "seat -1 is not playing"),
        (lambda r: r.rounds.pop(), "stops before the match is over"),
        (lambda r: r.rounds.pop(0), "the dice should be"),
        (lambda r: r.rounds.append(r.rounds[-1]), "already over"),
        (lambda r: r.places.reverse(), "the places should be"),
        (lambda r: r.players.append("carol"), "the dice should be"),
        (lambda r: r.players.pop(), "2 to 12 seats"),
        (lambda r: r.rules.update(wild="never"), "wild should be no, but the log has yes"),
        (lambda r: r.rules.update(start_dice="5"), "bad rules"),
        (lambda r: setattr(r, "reason", "resign"), "the reason should be played"),
        (lambda r: [setattr(r, "seed", "1"), setattr(r, "commit", commitment("1"))], "the dice should be"),
        (lambda r: setattr(r, "rounds", None), "only a result"),
    ],
)
def test_a_contradiction_is_named(change, reason):
    record = long_first_round()
    change(record)
    with pytest.raises(BadRecord, match=reason):
        verify(record)


def test_no_malformed_record_crashes_verify():
    junk = [
        None,
        True,
        -1,
        0,
        7,
        10**30,
        0.5,
        "",
        "x",
        "3x",
        "9" * 5000,
        "²",
        "five-6",
        "7",
        "2x2",
        [],
        [[]],
        [9],
        {},
    ]
    junk += [
        "fault",
        "resign",
        "reroll",
        "raise",
        "accept",
        "common",
        [0] * 6,
        {"seat": 0, "action": "bid", "ms": 0},
    ]
    rng, verdicts = random.Random(0), Counter()
    for number in range(40):
        record = any_record(number, 3)
        places = list(slots(record))
        for node, key, _ in rng.choices(places, k=150):
            old, node[key] = node[key], rng.choice(junk)
            verdicts[holds(record)] += 1
            node[key] = old
    assert verdicts[False] > verdicts[True] > 0


def test_frames_hold_each_step_with_what_its_seat_knew():
    record = random_record(PRESETS["classic"])
    first, *frames = rerun(record)
    assert (first.step, first.view, len(first.events)) == (None, None, 1)
    logged = [(step, played.dice[step.seat]) for played in record.rounds for step in played.moves]
    assert [(frame.step, frame.view.dice) for frame in frames] == logged


def test_a_seats_third_fault_forfeits_at_once():
    recorder = Recorder(PRESETS["classic"], 3, "seed")
    seat = recorder.start()[0].opener
    events = [recorder.fault(Step(seat, "fault", 0, reason="timeout")) for _ in range(3)]
    assert [caused[0].counts[seat] for caused in events] == [4, 3, 0]
    assert events[-1][1] == Placed(seat, 3, "forfeit")


def test_an_illegal_move_is_not_written_and_raise_is_written_as_its_bid():
    recorder = Recorder(PRESETS["classic"], 2, "seed")
    seat = recorder.start()[0].opener
    with pytest.raises(IllegalMove):
        recorder.play(Bid(0, 4), 1)
    recorder.play(RAISE, 2)
    assert recorder.rounds[0].moves == [Step(seat, "bid", 2, "1x1")]


def test_a_bid_with_a_reroll_is_judged_by_the_dice_that_it_kept():
    rerolls = 0
    for frame in rerun(random_record(PRESETS["stacked"])):
        if frame.step and frame.step.action == "reroll":
            rerolls += 1
            kept = frame.view.shown[frame.step.seat] + frame.step.keep
            assert frame.judged_view().dice == tuple(sorted(kept))
        elif frame.view:
            assert frame.judged_view() == frame.view
    assert rerolls
