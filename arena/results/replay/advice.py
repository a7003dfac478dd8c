"""What the solver would play at the turns of a logged match."""

from arena.bots.solver.scope import is_solved
from arena.core.game.events import Moved
from arena.core.game.explain import say
from arena.core.game.moves import LIAR, Bid, Move
from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules
from arena.core.referee.rerun import Frame
from arena.errors import UsageError
from arena.text import plural

_MOST_MOVES = 4


def check_solved(rules: Rules, seats: int) -> None:
    if not is_solved(rules, seats):
        raise UsageError(
            "--solver knows only duels under classic with up to five dice each, and this match has "
            f"{plural(seats, 'seat')} under {format_rules(rules)}"
        )


def advice_at(frame: Frame) -> dict[Move, int]:
    """The percentages of the solver's commonest moves, and of the move made, from the mover's view alone.

    Empty unless the frame is a turn in a solved match.
    """
    if not frame.view or not is_solved(frame.view.rules, len(frame.view.counts)):
        return {}
    from arena.bots.solver.strategy import advice  # Only this needs numpy.

    percents = advice(frame.view)
    made = [event.bid or LIAR for event in frame.events if isinstance(event, Moved)]
    return {move: percents.get(move, 0) for move in [*percents][:_MOST_MOVES] + made}


def describe_advice(percents: dict[Move, int]) -> str:
    """Such as `three 4s 60%, call 30%, others 10%`."""
    parts = [f"{say(move) if isinstance(move, Bid) else 'call'} {share}%" for move, share in percents.items()]
    rest = 100 - sum(percents.values())
    return ", ".join([*parts, f"others {rest}%"] if rest else parts)
