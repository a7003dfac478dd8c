"""house-solver and `arena exploit`: python -m tests.benchmarks.solver [wins|cost|values|gaps|exploit]...

`wins` plays `arena match` from fresh processes. `gaps` takes the longest, at about ten minutes.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from arena.bots.house import bluffer, solver
from arena.bots.player import Player
from arena.bots.solver.best_response import best_response
from arena.bots.solver.equilibrium import solve
from arena.bots.solver.round import Round
from arena.bots.solver.scope import CLASSIC
from arena.bots.solver.strategy import TABLES, solved
from arena.core.game.presets import parse_rules
from arena.core.protocol.names import HOUSE_BOTS, SOLVER
from arena.solver import effort
from arena.tools.exploit.report import interval
from tests.benchmarks.house_reader import SPARRING, Timed
from tests.bots.table import play_match
from tests.support.tools import ARENA

MATCHES = 4000
SAMPLES = Path(__file__).parents[2] / "sample_bots"
TOOLS = {
    ".py": sys.executable,
    ".sh": "bash",
    ".js": "node",
    ".c": "cc",
    ".go": "go",
    ".rs": "rustc",
    ".java": "javac",
}


def report(*words):
    return json.loads(subprocess.check_output([*ARENA, *map(str, words), "--json"]))


def wins():
    samples = [path for path in sorted(SAMPLES.glob("*.*")) if shutil.which(TOOLS[path.suffix])]
    for rival in [*(name for name in HOUSE_BOTS if name != SOLVER), *SPARRING, *samples]:
        played = report("match", SOLVER, rival, f"--matches={MATCHES}", "--fresh-deals", "--jobs=1")
        (won,) = (standing["wins"] for standing in played["standings"] if standing["name"] == SOLVER)
        low, high = interval(won, MATCHES)
        faults = played["faults"] or "none"
        print(f"{Path(rival).name:14} won {won / MATCHES:.1%} ({low:.1%} to {high:.1%}), faults: {faults}")


def cost():
    """Counts parsing, choosing, and reading each table when it is first needed."""
    timed = Timed(solver.play)
    for number in range(1000):
        play_match(CLASSIC, {SOLVER: timed, "rival": Player(bluffer.play)}, number)
    size = sum(path.stat().st_size for path in TABLES.iterdir())
    print(f"{1000 * timed.seconds / timed.moves:.3f} ms of CPU a move; {size / 1e6:.2f} MB of tables")


def values():
    """Beside those of thomasahle/snyd, with the effort that the shipped tables had."""
    for counts, published in {(1, 1): -7 / 327, (2, 1): 7 / 27, (1, 2): -5 / 54}.items():
        _, found = solve(Round(parse_rules("classic,bid_ones=false"), counts), *effort(counts))
        print(f"{counts}: the opener gains {found:+.4f}; published {published:+.4f}")


def gaps():
    """Exact up to three dice in all. Beyond that, the walk stops at unlikely bids, for a lower bound."""
    for counts in [(1, 1), (2, 1), (1, 2), (2, 2), (3, 3), (4, 4), (5, 5)]:
        rarest, policy = {2: 0, 3: 0, 4: 1e-4, 6: 1e-3}.get(sum(counts), 1e-2), solved(counts)[1].chances
        second = best_response(Round(CLASSIC, counts), policy, opens=False, rarest=rarest)
        first = best_response(Round(CLASSIC, counts[::-1]), policy, opens=True, rarest=rarest)
        mean = f"{'at least ' if rarest else ''}{(first + second) / 2:.4f}"
        print(
            f"{counts}: a best response gains {first:+.4f} opening, {second:+.4f} not; exploitability {mean}"
        )


def exploit():
    for bot in ["house-odds", "house-bluffer", SAMPLES / "bot.py", SOLVER, "house-reader"]:
        found = report("exploit", bot)
        print(
            f"{found['bot']:14} lost {found['win_rate']:.1%} ({found['low']:.1%} to {found['high']:.1%}) "
            f"of {found['matches']} matches, after {found['questions']} questions"
        )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (cost, wins, values, gaps, exploit)}
    for name in sys.argv[1:] or parts:
        parts[name]()
