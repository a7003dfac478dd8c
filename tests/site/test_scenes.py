import base64
import gzip
import json
import random
from itertools import pairwise

import msgspec
import pytest
from msgspec.structs import replace

from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.messages import decode
from arena.core.referee.rerun import rerun
from arena.results.replay.advice import advice_at
from arena.results.replay.script import script_for
from arena.site.feed import Events, Feed
from arena.site.replay import replay_of, scenes_of
from tests.site.samples import NAMES, VARIANTS
from tests.support.games import longest_record, random_record, random_rules


def live_scenes(record):
    """From the real referee's lines to the winner, who hears the whole match."""
    script = script_for(record, record.places.index(1))
    text = "".join(cue.text for cue in script.cues) + script.ending
    first, *lines = map(decode, text.splitlines())
    feed = Feed(first)
    for line in lines:
        feed.hear(line)
    assert feed.over
    events = []
    while batch := feed.events.after(len(events)):
        events += batch
    return [json.loads(event.partition(b"data: ")[2]) for event in events[1:-1]]


@pytest.mark.parametrize("number", range(25))
async def test_a_live_match_is_its_replay_without_the_hidden_parts(number):
    rng = random.Random(number)
    record = random_record(random_rules(rng), NAMES[: rng.randint(2, 5)], number, 0.06)
    replayed = list(scenes_of(record))
    for live, scene in zip(live_scenes(record), replayed, strict=True):
        if (hindsight := live.pop("hindsight", None)) is not None:
            assert hindsight == [
                bid.odds for bid in replayed if (bid.type, bid.round) == ("bid", scene.round)
            ]
        public = replace(scene, cups=None, looking=None, odds=None, ms=None, solver=None)
        if scene.type == "leave":  # Watchers are not told why a seat left.
            public.text = live["text"]
        assert live == json.loads(msgspec.json.encode(public))


@pytest.mark.parametrize("name", VARIANTS)
def test_the_scenes_keep_step_with_the_engine(name):
    record = VARIANTS[name]
    scenes = list(scenes_of(record))
    movers = [frame.step.seat for frame in rerun(record) if frame.view]
    moves = ("bid", "liar", "exact", "accept", "reroll", "fault")
    assert [scenes[at - 1].turn for at, scene in enumerate(scenes) if scene.type in moves] == movers
    assert [scene.cups for scene in scenes if scene.type == "deal"] == [
        played.dice for played in record.rounds
    ]
    for place, known in zip(record.places, scenes[-2].places, strict=True):
        assert known == (0 if place == 1 else place)


def test_odds_are_those_of_the_bidders_own_cup():
    record = random_record(replace(PRESETS["plain"], start_dice=1), number=1)
    _, bid, *_ = list(scenes_of(record))
    (face,), (own,) = bid.bid.dice, record.rounds[0].dice[bid.seat]
    assert bid.odds == {0: 1, 1: 1 / 6, 2: 0}[bid.bid.number - (own == face)]


def test_one_by_one_turns_up_each_die_once_even_after_a_reroll():
    scenes = list(scenes_of(VARIANTS["slow-reveal"]))
    assert any(scene.rerolled for scene in scenes)
    for before, scene in pairwise(scenes):
        if scene.type == "reveal":
            assert (before.type, before.shown) == ("show", scene.shown)


def test_the_common_cup_is_seen_only_by_a_seat_that_has_looked():
    scenes = list(scenes_of(VARIANTS["common-hand"]))
    claims = [(before, scene) for before, scene in pairwise(scenes) if scene.type == "bid"]
    assert {scene.looking is None for _, scene in claims} == {True, False}
    for before, scene in claims:
        if before.type != "leave":
            assert scene.looking == (None if before.type == "bid" else scene.seat)


def test_a_spectator_can_go_on_from_any_event():
    events, added = Events(), []
    for number in range(450):
        added.append(b"%d" % number)
        events.append(added[-1])
        assert events.after(len(added)) == []
    for count in range(450):
        batch = events.after(count)
        assert batch[0] == added[count]
        assert batch == added[count : count + len(batch)]


def test_a_long_match_is_packed_in_its_page_and_whole_in_its_json():
    record = longest_record(parse_rules("classic,start_dice=2"), 12)
    replay = replay_of(record)
    text = b"".join(replay.json())
    assert json.loads(text)["scenes"] == json.loads(msgspec.json.encode(list(scenes_of(record))))
    assert gzip.decompress(base64.b64decode(replay.for_page())) == text
    assert len(replay.for_page()) < len(text) / 10


def test_only_a_solved_duel_has_the_solvers_advice_and_it_is_for_the_movers_dice():
    record = VARIANTS["classic"]
    moves = [frame for frame in rerun(record) if frame.view and frame.step.action != "fault"]
    advised = [[each.percent for each in scene.solver] for scene in scenes_of(record) if scene.solver]
    assert advised == [[*advice_at(frame).values()] for frame in moves]
    assert not any(scene.solver for name in ("plain", "twelve") for scene in scenes_of(VARIANTS[name]))
