import random
import subprocess
import sys

import numpy as np
import pytest

from arena.core.game.presets import PRESETS
from arena.sim import RulesError, observe
from tests.sim.test_game import change_hidden_dice
from tests.support.tools import need_module


@pytest.fixture
def zoo():
    return need_module("arena.sim.pettingzoo").env


@pytest.fixture
def gym():
    return need_module("arena.sim.gymnasium").env


def same_as_a_bot_sees(seen, info):
    return all(np.array_equal(seen[key], numbers) for key, numbers in observe(info["turn"]).items())


@pytest.mark.parametrize(("seats", "one_round"), [(2, False), (4, False), (3, True)])
@pytest.mark.parametrize("preset", PRESETS)
def test_pettingzoos_own_tests_pass(zoo, preset, seats, one_round):
    checks = need_module("pettingzoo.test")
    checks.api_test(zoo(rules=preset, seats=seats, one_round=one_round))
    checks.seed_test(lambda: zoo(rules=preset, seats=seats, one_round=one_round))


def test_the_human_mode_prints_each_step_and_passes_pettingzoos_test(zoo, gym, capsys):
    for game in (zoo(render_mode="human"), gym(render_mode="human")):
        game.reset(seed=1)
        assert capsys.readouterr().out.startswith("round 1, counts [5, 5]")
    need_module("pettingzoo.test").render_test(zoo)


@pytest.mark.parametrize("opponents", [["house-reader"], ["house-random", "house-bluffer"]])
@pytest.mark.parametrize("preset", PRESETS)
def test_gymnasiums_own_check_passes(gym, preset, opponents):
    need_module("gymnasium.utils.env_checker").check_env(gym(preset, opponents))


@pytest.mark.parametrize("preset", PRESETS)
def test_no_observation_depends_on_a_hidden_die(zoo, preset):
    game, rng, changed = zoo(preset, 3, render_mode="ansi"), random.Random(preset), 0
    game.reset(seed=1)
    while not game._table.engine.over:
        for seat, agent in enumerate(game.possible_agents):
            seen, text = game.observe(agent), game.render()
            changed += change_hidden_dice(game._table.engine, seat, rng)
            assert all(np.array_equal(seen[key], numbers) for key, numbers in game.observe(agent).items())
            assert game.render() == text
        seen, _, over, *_ = game.last()
        game.step(None if over else rng.choice(np.flatnonzero(seen["action_mask"])))
    assert changed > 20


def test_each_agent_is_rewarded_once_by_its_place(zoo):
    game, rewards = zoo("perudo", 3, render_mode="ansi"), []
    game.reset(seed=1)
    for agent in game.agent_iter():
        seen, reward, over, _, info = game.last()
        assert same_as_a_bot_sees(seen, info)
        assert over or not reward
        rewards += [reward] * over
        game.step(None if over else game.action_space(agent).sample(seen["action_mask"]))
    assert sorted(rewards) == [-1, 0, 1]
    assert rewards[0] == -1
    assert "places" in game.render()
    with pytest.raises(RuntimeError, match="call reset"):
        game.step(0)


@pytest.mark.parametrize("one_round", [False, True])
def test_an_agent_that_only_overbids_comes_last(gym, one_round):
    game = gym("plain", ["house-odds", "house-odds"], one_round=one_round)
    for seed in range(5):
        (seen, info), over = game.reset(seed=seed), False
        while not over:
            assert same_as_a_bot_sees(seen, info)
            bids = np.flatnonzero(game.action_masks()[:90])
            seen, reward, over, _, info = game.step(bids[-1])
        assert (reward, info["illegal"]) == (-1, False)
    with pytest.raises(RuntimeError, match="call reset"):
        game.step(0)


def test_an_action_outside_the_mask_loses_the_round_and_says_so(gym, zoo):
    game = gym()
    game.reset(seed=1)
    *_, info = game.step(61)
    assert (info["illegal"], info["turn"].counts) == (True, (4, 5))
    game = zoo()
    game.reset(seed=1)
    agent = game.agent_selection
    game.step(61)
    turn = game.infos[agent]["turn"]
    assert (game.infos[agent]["illegal"], turn.counts[turn.seat]) == (True, 4)


def test_an_opponent_that_listens_hears_the_end_of_an_episode_that_is_cut_short(gym):
    lines = []
    game = gym(opponents=[(lambda turn: turn.raises()[0], lines.append)])
    game.reset()
    game.reset()
    assert [line.verb for line in lines if line.verb in ("MATCH", "END")] == ["MATCH", "END", "MATCH"]


def test_mistakes_are_named_at_once(gym, zoo):
    for seats in (0, 1, 13):
        with pytest.raises(RulesError, match="2 to 12 seats"):
            zoo(seats=seats)
    with pytest.raises(ValueError, match="did you mean house-odds"):
        gym(opponents=["house-odd"])
    with pytest.raises(ValueError, match="render_mode"):
        gym(render_mode="rgb_array")
    for game in (gym(), zoo()):
        with pytest.raises(RuntimeError, match="call reset first"):
            game.step(0)


@pytest.mark.slow
def test_without_the_extra_a_bot_works_and_an_environment_says_what_to_install():
    code = """
import sys
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None
from arena.sim import Game, move_of, observe
print(move_of(Game().turn, observe(Game().turn)["action_mask"].argmax()))
import arena.sim.gymnasium
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "1x1\n"
    assert "extra rl" in done.stderr.splitlines()[-1]
