import re
from random import Random

import pytest

from arena.core.game.presets import PRESETS
from arena.core.referee.rerun import verify
from tests.support.lobby import Hall, pool

every_preset = pytest.mark.parametrize("preset", PRESETS)


def play(preset, seats, choose, **options):
    hall = Hall(pool(preset, seats=seats, **options))
    peers = [hall.join(f"bot{seat}") for seat in range(seats)]
    while mover := next((peer for peer in peers if peer.turn), None):
        mover.send(choose(mover.turns.popitem()[1]))
    (record,) = hall.records
    verify(record)
    assert record.reason == "played"
    for peer in peers:
        assert peer.heard("ERROR") == peer.heard("FAULT") == []
        assert len(peer.heard("OUT") + peer.heard("END")) == 1
        assert peer.text[-1] == "DONE"
    return record


@every_preset
@pytest.mark.parametrize("seats", [2, 5])
def test_a_bot_that_knows_only_can_raise_and_liar_finishes(preset, seats):
    rng = Random(3)

    def choose(turn):
        known = [verb for verb in turn.keys["can"].split(",") if verb in ("raise", "liar")]
        return f"{rng.choice(known)} id={turn.keys['id']}"

    assert sorted(play(preset, seats, choose).places) == list(range(1, seats + 1))


@every_preset
def test_a_person_can_play_by_typing_only_what_the_coach_suggests(preset):
    rng, offered, typed = Random(4), set(), set()

    def choose(turn):
        suggestions = re.findall(r"(?:Type|, or) ([A-Z]+.*?) to ", turn.comment)
        can = set(turn.keys["can"].split(",")) - {"raise"}
        assert {text.split()[0].lower() for text in suggestions} == can
        offered.update(can)
        typed.add((text := rng.choice(suggestions)).split()[0].lower())
        return text

    for _ in range(4):
        play(preset, 3, choose, coach=True)
    assert typed == offered
