"""The simulator against a real server, as the library hears it over TCP."""

import random
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from arena.bots import run
from arena.core.game.presets import PRESETS
from arena.sim import Game
from arena.sim.matches import Entrant, Table
from tests.support.games import random_move
from tests.support.serving import serving

SEATS = 3
CONFIG = "".join(f'[pools.{name}]\nrules = "{name}"\nseats = {SEATS}\nmove_ms = 60000\n' for name in PRESETS)
SEEDED = """
import itertools
from arena.cli import main
from arena.runtime.server import new_match

numbers = itertools.count()
new_match.new_seed = lambda: f"{next(numbers):064}"
main()
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("sim"), config=CONFIG, command=[sys.executable, "-c", SEEDED]) as it:
        yield it


def position(turn):
    """Without what only a server has: its ids, its names and its clock."""
    return replace(turn, id="", match="", players=(), move_ms=None, bank_ms=None)


def story(lines):
    ignored = ("match", "pool", "rated", "players", "move_ms", "bank_ms")
    return [
        (line.verb, {key: text for key, text in line.keys.items() if key not in ignored}) for line in lines
    ]


def test_turns_and_lines_equal_those_that_the_library_reads_from_a_server(served):
    for preset in PRESETS:
        turns, lines = play_on(served, preset)
        records = [record for record in served.records() if record.pool == preset]
        assert len(records) == 4
        for record in records:
            game, heard = Game(preset, SEATS, record.seed), [[] for _ in range(SEATS)]
            table = Table(PRESETS[preset], [Entrant("", None, each.append) for each in heard], record.seed)
            for turn, move in turns[record.match]:
                assert position(game.turn) == position(table.turn(turn.seat)) == position(turn)
                game.play(move)
                table.play(move)
            assert (game.over, list(game.places)) == (True, record.places)
            for name, simulated in zip(record.players, heard, strict=True):
                assert story(simulated) == story(lines[name, record.match])


def play_on(served, pool):
    """By match, each turn with its move; and by name and match, the other lines."""
    turns, lines = defaultdict(list), defaultdict(list)

    def play(turn):
        move = random_move(turn, random.Random(str(position(turn))))
        turns[turn.match].append((turn, move))
        return move

    def bot(name):
        def listen(line):
            lines[name, line.keys.get("match")].append(line)

        run(
            play, on_line=listen, host="127.0.0.1", port=served.port, name=name, pool=pool, matches=4, argv=[]
        )

    with ThreadPoolExecutor(SEATS) as threads:
        list(threads.map(bot, [f"{pool}-{number}" for number in range(SEATS)]))
    return turns, lines
