"""The check of an upload refuses what would forfeit in its pool, and nothing else."""

import pytest

from arena.core.game.presets import parse_rules
from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.runtime.check import steps
from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve

BOT = """
import sys, time
print("HELLO bot\\nPLAY", flush=True)
turns = 0
for line in sys.stdin:
    verb, *pairs = line.partition(" #")[0].split()
    if verb == "TURN":
        turn, turns = dict(pair.split("=") for pair in pairs), turns + 1
        move = "LIAR" if "liar" in turn["can"] else "RAISE"
        {}
        print(move, "id=" + turn["id"], flush=True)
"""


async def verdict(folder, statement, rules="classic", **terms):
    (folder / "bot.py").write_text(BOT.format(statement))
    program = await prepare(resolve("bot.py", folder), folder)
    try:
        await steps.check_upload(program, Pool(name="duel", rules=parse_rules(rules), **terms))
    except ArenaError as error:
        return str(error)
    return "accepted"


async def test_a_crash_with_a_full_cup_is_refused_with_its_traceback(tmp_path, capsys):
    assert "exited with status 1" in await verdict(tmp_path, "assert len(turn['dice']) < 9, 'five dice'")
    assert "AssertionError: five dice" in capsys.readouterr().out


async def test_a_bot_that_is_written_for_just_the_pools_terms_is_accepted(tmp_path):
    statement = "assert turns > 1 or (turn['counts'], turn['move_ms']) == ('4,4,4', '777')"
    assert await verdict(tmp_path, statement, "start_dice=4", seats=3, move_ms=777) == "accepted"


async def test_a_bot_that_spends_its_bank_and_is_still_late_is_refused(tmp_path):
    words = await verdict(tmp_path, "time.sleep(0.06)", move_ms=10, bank_ms=60)
    assert "it forfeits a match by 3 faults: a reply took" in words
    assert words.endswith("when it had 10 ms left")


@pytest.mark.parametrize(
    ("mistake", "remark"),
    [
        pytest.param("time.sleep(0.6)", "a reply took", marks=pytest.mark.slow),
        ("move = 'BID 99 6'", "the server refused 'BID 99 6"),
    ],
)
async def test_one_mistake_is_only_remarked_on(tmp_path, capsys, mistake, remark):
    assert await verdict(tmp_path, f"if turns == 2: {mistake}", move_ms=500, bank_ms=0) == "accepted"
    assert f"replies failed: {remark}" in capsys.readouterr().out


@pytest.mark.parametrize("rules", ["classic", "start_dice=1"])
async def test_a_bot_with_no_legal_move_is_refused_however_soon_it_is_out(tmp_path, rules):
    assert "the server refused 'BID 99 6" in await verdict(tmp_path, "move = 'BID 99 6'", rules)


async def test_a_bot_that_thinks_within_its_time_is_not_made_to_finish(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(steps, "_ENOUGH_S", 0.1)
    assert await verdict(tmp_path, "time.sleep(0.05); assert turns < 5") == "accepted"
    assert "of the 1000 ms that a move has in duel" in capsys.readouterr().out
