"""The shipped strategy, and what it plays in a position."""

from functools import cache
from pathlib import Path

from arena.game.moves import Move
from arena.game.view import View
from arena.solver.round import Round
from arena.solver.scope import CLASSIC, ROUNDS, plays_like_classic
from arena.solver.table import Table

TABLES = Path(__file__).with_name("tables")


def file_name(counts: tuple[int, ...]) -> str:
    return f"{counts[0]}v{counts[1]}.npz"


@cache
def solved(counts: tuple[int, ...]) -> tuple[Round, Table]:
    """The opener's dice come first."""
    return Round(CLASSIC, counts), Table.load(TABLES / file_name(counts))


def advice(view: View) -> dict[Move, int]:
    """The percentage of each move that the solver makes, commonest first; empty in an unsolved round."""
    if sum(map(bool, view.counts)) != 2 or not plays_like_classic(view.rules):
        return {}
    own, other = len(view.dice), sum(view.counts) - len(view.dice)
    seat = len(view.history) % 2
    if (counts := (other, own) if seat else (own, other)) not in ROUNDS:
        return {}
    round_, table = solved(counts)
    history = tuple([round_.numbers[bid] for _, bid in view.history])
    moves = table.moves(history, round_.hands[seat][view.dice])
    return {round_.moves[move]: moves[move] for move in sorted(moves, key=lambda move: -moves[move])}
