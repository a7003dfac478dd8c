"""Reading a seat's lines to a bot, to find where it would play differently from the log."""

from collections.abc import Iterator, Mapping

import trio

from arena.core.game.events import Moved, Revealed
from arena.core.game.game import Game
from arena.core.game.moves import IllegalMove, Reroll
from arena.core.narration.words import describe_move
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.lines import Line
from arena.core.protocol.moves import MOVE_VERBS, parse_move
from arena.core.record import Record, Step
from arena.core.referee.rerun import rerun
from arena.errors import UsageError
from arena.results.log.read import Warn
from arena.results.replay.script import Script, script_for
from arena.results.replay.search import find_seat, list_seats, seats_of
from arena.results.replay.story import story
from arena.runtime.programs.building import prepared
from arena.runtime.programs.program import Program
from arena.runtime.running.bot import run_bot
from arena.text import plural, printable
from arena.tools.interview import Interview

PATIENCE_S = 10.0
"""The least that a bot gets for any reply: the question is what it plays, not how fast."""


def compare(
    record: Record, program: Program, who: str | None, warn: Warn, *, odds: bool = False, solver: bool = False
) -> Iterator[str]:
    """The story as a seat saw it, with each turn that the bot would play differently marked.

    The seat is `who`, or else the one with the bot's name.
    """
    if who is None and not seats_of(record, program.name):
        raise UsageError(f"give --as, to say which seat {program.name} takes: {list_seats(record)}")
    seat = find_seat(record, program.name if who is None else who)
    replies = trio.run(replay_to_bot, program, script_for(record, seat), warn)
    asides = {frame: f"now {program.name} {change}" for frame, change in differences(record, replies).items()}
    yield from story(record, seat, odds=odds, solver=solver, asides=asides)
    verdict = f"differently on {len(asides)} of" if asides else "the same on all"
    yield printable(
        f"{program.name} plays {verdict} {record.players[seat]}'s {plural(len(replies), 'turn')}."
    )


def differences(record: Record, replies: Mapping[int, Line]) -> dict[int, str]:
    """By frame, what each reply does in place of the logged step, unless it comes to the same."""
    turns = enumerate(zip(record.steps(), rerun(record, views=False), strict=False), 1)
    return {
        frame: change
        for frame, (step, before) in turns
        if frame in replies and (change := _difference(before.game.copy(), step, replies[frame]))
    }


def _difference(game: Game, step: Step, reply: Line) -> str | None:
    if reply.verb in ("RESIGN", "QUIT"):
        return "resigns"
    if reply.verb not in MOVE_VERBS:
        return f"sends {quoted(reply.verb)}, which is not a move"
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


async def replay_to_bot(program: Program, script: Script, warn: Warn) -> dict[int, Line]:
    """The bot's reply to each cue, by frame. Its stderr goes to `warn`. Raises ArenaError."""
    async with prepared(program) as program, run_bot(program) as bot:
        try:
            return await _converse(Interview(bot), script)
        finally:
            await bot.last_status()
            if bot.process.stderr and not program.show_stderr:
                warn(f"{program.name} wrote to stderr:\n{bot.process.stderr}")


async def _converse(interview: Interview, script: Script) -> dict[int, Line]:
    await interview.open(script.pool, script.name)
    replies = {}
    for cue in script.cues:
        answered = await interview.ask(cue.text, {cue.turn_id: script.match}, max(cue.seconds, PATIENCE_S))
        replies[cue.frame] = answered[cue.turn_id]
    await interview.close(script.ending)
    return replies
