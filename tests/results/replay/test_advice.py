import re

import pytest

from arena.bots.solver.strategy import advice
from arena.core.game.presets import PRESETS
from arena.core.referee.rerun import logged_move, rerun
from arena.errors import UsageError
from arena.results.replay.advice import advice_at
from arena.results.replay.story import story
from tests.support.games import random_record
from tests.support.logs import text_of
from tests.support.tools import arena

DUEL = random_record(PRESETS["classic"], number=1)


def percents(text):
    lines = [line for line in text.splitlines() if "Solver:" in line]
    return [[*map(int, re.findall(r"(\d+)%", line))] for line in lines]


@pytest.mark.parametrize("seat", [None, 0, 1])
def test_advice_is_given_at_the_turns_of_those_whose_dice_the_reader_knows(seat):
    views = [frame.view for frame in rerun(DUEL) if frame.view and seat in (None, frame.view.seat)]
    told = "\n".join(story(DUEL, seat, solver=True))
    for shown, view in zip(percents(told), views, strict=True):
        commonest = [*advice(view).values()][:4]
        assert (shown[: len(commonest)], sum(shown)) == (commonest, 100)


def test_the_move_that_was_made_is_always_listed():
    frames = [frame for frame in rerun(DUEL) if frame.view]
    shares = [advice_at(frame)[logged_move(frame.step)] for frame in frames]
    assert shares == [advice(frame.view).get(logged_move(frame.step), 0) for frame in frames]
    assert 0 in shares


def test_the_command_gives_advice_only_on_request():
    log = text_of([DUEL]).decode()
    told = arena("replay", "-", "--solver", input=log).stdout
    assert re.search(r"\n    Solver: call \d+%, \w+ \ds \d+%", told)
    assert "Solver" not in "".join(story(DUEL))


@pytest.mark.parametrize(("preset", "players"), [("perudo", "ab"), ("classic", "abc")])
def test_a_match_that_is_not_solved_is_refused_before_anything_is_told(preset, players):
    with pytest.raises(UsageError, match=f"this match has {len(players)} seats under {preset}"):
        next(story(random_record(PRESETS[preset], players), solver=True))
