import subprocess
import sys

import pytest

from arena.bots.solver.best_response import best_response
from arena.bots.solver.equilibrium import solve
from arena.bots.solver.round import Round
from arena.bots.solver.scope import CLASSIC
from arena.bots.solver.strategy import Table, solved
from arena.core.game.presets import parse_rules


def bounds(table, counts):
    """What a table's opener is sure to gain, and the most that any opener can gain against it."""
    low = -best_response(Round(CLASSIC, counts), table.chances, opens=False)
    return low, best_response(Round(CLASSIC, counts[::-1]), table.chances, opens=True)


@pytest.mark.parametrize(("counts", "value"), [((1, 1), -7 / 327), ((2, 1), 7 / 27), ((1, 2), -5 / 54)])
def test_the_values_are_those_published_in_snyd(counts, value):
    """thomasahle/snyd solved these by linear programming, for wild ones that cannot be bid."""
    _, found = solve(Round(parse_rules("classic,bid_ones=false"), counts), memory=2, steps=200)
    assert found == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize("counts", [(1, 1), (2, 1), (1, 2)])
def test_a_best_response_gains_little_from_the_shipped_tables_in_either_seat(counts):
    low, high = bounds(solved(counts)[1], counts)
    assert 0 <= high - low <= 0.03


def test_a_small_round_solved_again_is_as_good_as_the_shipped_one_and_survives_saving(tmp_path):
    table, value = solve(Round(CLASSIC, (1, 1)), memory=3, steps=150)
    table.save(tmp_path / "1v1.npz")
    shipped = bounds(solved((1, 1))[1], (1, 1))
    assert value == pytest.approx(sum(shipped) / 2, abs=0.01)
    assert bounds(Table.load(tmp_path / "1v1.npz"), (1, 1)) == bounds(table, (1, 1))
    assert bounds(table, (1, 1)) == pytest.approx(shipped, abs=0.03)


@pytest.mark.slow
def test_the_documented_command_makes_the_shipped_table_again(tmp_path):
    command = [sys.executable, "-m", "arena.solver", "2v1", "--out", tmp_path]
    assert "2v1: the opener gains +0.25" in subprocess.check_output(command, text=True)
    again = bounds(Table.load(tmp_path / "2v1.npz"), (2, 1))
    assert again == pytest.approx(bounds(solved((2, 1))[1], (2, 1)), abs=0.005)
