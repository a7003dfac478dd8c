"""Where a bot would now play differently from a logged seat."""

from collections.abc import Iterator
from itertools import islice

import trio

from arena.errors import UsageError
from arena.game.events import Moved, Revealed
from arena.game.moves import IllegalMove, Reroll
from arena.narration.words import describe_move
from arena.processes import Program
from arena.protocol.errors import Refusal, quoted
from arena.protocol.lines import Line
from arena.protocol.moves import MOVE_VERBS, parse_move
from arena.records.read import Warn
from arena.records.schema import Record
from arena.referee.rerun import rerun
from arena.replay.replay_to_bot import replay_to_bot
from arena.replay.script import script_for
from arena.replay.search import find_seat, list_seats, seats_of
from arena.replay.story import story
from arena.text import plural, printable


def compare(
    record: Record, program: Program, who: str | None, warn: Warn, *, odds: bool = False
) -> Iterator[str]:
    """The story as a seat saw it, with each turn that the bot would play differently marked.

    The seat is `who`, or else the one with the bot's name.
    """
    if who is None and not seats_of(record, program.name):
        raise UsageError(f"give --as, to say which seat {program.name} takes: {list_seats(record)}")
    seat = find_seat(record, program.name if who is None else who)
    replies = trio.run(replay_to_bot, program, script_for(record, seat), warn)
    changes = {frame: difference(record, frame, reply) for frame, reply in replies.items()}
    asides = {frame: f"now {program.name} {change}" for frame, change in changes.items() if change}
    yield from story(record, seat, odds=odds, asides=asides)
    verdict = f"differently on {len(asides)} of" if asides else "the same on all"
    yield printable(
        f"{program.name} plays {verdict} {record.players[seat]}'s {plural(len(replies), 'turn')}."
    )


def difference(record: Record, frame: int, reply: Line) -> str | None:
    """What the reply does in place of that frame's step; None if it comes to the same."""
    if reply.verb in ("RESIGN", "QUIT"):
        return "resigns"
    if reply.verb not in MOVE_VERBS:
        return f"sends {quoted(reply.verb)}, which is not a move"
    # The engine judges the reply on a game of its own, run as far as this turn.
    game = next(islice(rerun(record, views=False), frame - 1, None)).game
    step = record.steps()[frame - 1]
    try:
        move = parse_move(reply)
        moved, *events = game.play(move)
    except (Refusal, IllegalMove) as error:
        return f"sends an illegal {reply.verb}: {error}"
    assert isinstance(moved, Moved)
    keep = tuple(sorted(move.keep)) if isinstance(move, Reroll) else None
    if (moved.action, moved.bid and str(moved.bid), keep) == (step.action, step.bid, step.keep):
        return None
    losers = [event.loser for event in events if isinstance(event, Revealed)]
    return describe_move(moved, keep) + (
        "" if not losers else ", and is wrong" if moved.seat in losers else ", and is right"
    )
