import random
import re

import pytest
from msgspec.structs import replace

from arena.core.game.presets import PRESETS, parse_rules
from arena.core.record import Step
from arena.core.referee.rerun import BadRecord
from arena.results.replay.story import story
from tests.support.games import random_record, random_rules


def told(record, seat=None, **options):
    return "\n".join(story(record, seat, **options))


def test_a_round_is_told_with_its_dice_odds_and_outcome():
    text = told(random_record(parse_rules("start_dice=2")), odds=True)
    assert text.endswith(
        "Round 2: ones are wild\n"
        "    alice  [6]\n"
        "    bob    [2 2]\n"
        "  alice bids one 5  (56% for alice)\n"
        "  bob calls it a lie  (one 5: 33% for bob)\n"
        "  The dice make no 5s.\n"
        "  alice loses a die and has none left.\n"
        "\n"
        "bob wins in 2 rounds, ahead of alice."
    )


def test_any_match_is_told_to_its_end_from_any_seat():
    everything = ""
    for number in range(40):
        rng = random.Random(number)
        players = [f"bot{seat}" for seat in range(rng.randint(2, 4))]
        record = random_record(random_rules(rng), players, number, mishaps=0.12 * (number % 2))
        for seat in (None, rng.randrange(len(players))):
            passages = list(story(record, seat, odds=True))
            assert len(passages) == 1 + sum(len(played.moves) for played in record.rounds)
            assert f"{players[record.places.index(1)]} wins in {len(record.rounds)} round" in passages[-1]
            everything += "\n".join(passages)
    for phrase in (
        "palifico",
        "a sum of",
        "Exactly right",
        "One by one",
        "keeps",
        "shows",
        "a bluff",
        "resigns",
    ):
        assert phrase in everything
    for phrase in ("runs out of time", "That is 3 faults", "disconnects and forfeits", "is out, in place"):
        assert phrase in everything


@pytest.mark.parametrize("number", range(5))
def test_a_seat_is_told_nothing_of_other_cups_before_the_call(number):
    text = told(random_record(PRESETS["stacked"], number=number), 0, odds=True)
    assert "bob's favours" not in text
    assert "for bob" not in text
    for before, after in (part.split("calls it a lie") for part in text.split("\nRound ")[1:]):
        assert re.findall(r"(\w+) +\[", after) == ["bob"]
        assert set(re.findall(r"(\w+) +\[", before)) == {"alice"}


@pytest.mark.parametrize("number", range(5))
def test_a_seat_sees_the_common_cup_only_while_it_holds_it(number):
    lines = told(random_record(PRESETS["common-hand"], number=number), 0, odds=True).splitlines()
    assert any("[" in line for line in lines)
    assert any(line.startswith("  bob") for line in lines)
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        if "[" in line:
            assert "calls it a lie" in before or after.startswith("  alice")
        if line.startswith("  bob"):
            assert not re.search("keeps|bluff|true", line)


def test_a_logs_text_cannot_drive_the_terminal():
    evil = "\x1b[2J\nRound 9\u202e"
    record = random_record(PRESETS["classic"], ["alice", evil], match=evil, pool=evil, started=evil)
    record.rounds[0].moves[:] = [Step(0, "resign", 0, detail=evil)]
    record = replace(record, rounds=[replace(record.rounds[0], found=None, loser=None)])
    lines = told(replace(record, places=[2, 1], reason="resign")).split("\n")
    assert all(line.isprintable() and not line.startswith("Round 9") for line in lines)
    assert "  alice resigns (\\x1b[2J\\nRound 9\\u202e)" in lines


def test_a_story_stops_where_its_record_does_not_hold():
    record = random_record(PRESETS["classic"])
    record.rounds[1].wild = False
    with pytest.raises(BadRecord, match="cannot replay m00000000000: round 2: wild should be yes"):
        told(record)
