"""Reading a seat's lines to a bot, to find where it would play differently from the log."""

from collections.abc import Iterator, Mapping

import trio

from arena.errors import ArenaError, UsageError
from arena.game.events import Moved, Revealed
from arena.game.game import Game
from arena.game.moves import IllegalMove, Reroll
from arena.narration.words import describe_move
from arena.processes.attaching import Attached, attach
from arena.processes.building import prepared
from arena.processes.program import Program
from arena.protocol.errors import Refusal, quoted
from arena.protocol.lines import VERSION, Line, parse_line
from arena.protocol.messages import Done, Greeting, Pong, Queued, Welcome, encode
from arena.protocol.moves import MOVE_VERBS, parse_move
from arena.records.read import Warn
from arena.records.schema import Record, Step
from arena.referee.rerun import rerun
from arena.replay.script import Script, script_for
from arena.replay.search import find_seat, list_seats, seats_of
from arena.replay.story import story
from arena.text import plural, printable

PATIENCE_S = 10.0
"""The least that a bot gets for any reply: the question is what it plays, not how fast."""
_FAREWELL_S = 1.0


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
    asides = {frame: f"now {program.name} {change}" for frame, change in differences(record, replies).items()}
    yield from story(record, seat, odds=odds, asides=asides)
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
    async with prepared(program) as program, attach(program) as bot:
        try:
            return await _converse(bot, script)
        finally:
            await bot.last_status()
            if bot.process.stderr:
                warn(f"{program.name} wrote to stderr:\n{bot.process.stderr}")


async def _converse(bot: Attached, script: Script) -> dict[int, Line]:
    if not await bot.connect():
        raise ArenaError(f"{bot.program.name} did not connect ({bot.process.status})")
    for message, verb in ((Greeting(VERSION, (script.pool,)), "HELLO"), (Welcome(script.name), "PLAY")):
        await _ask(bot, encode(message), verb, bot.program.startup_s)
    replies, text = {}, encode(Queued(script.pool))
    for cue in script.cues:
        what, seconds = f"reply with id={cue.turn_id}", max(cue.seconds, PATIENCE_S)
        replies[cue.frame] = await _ask(bot, text + cue.text, what, seconds, cue.turn_id)
        text = ""
    with trio.move_on_after(_FAREWELL_S):
        await bot.send(text + script.ending + encode(Done()))
    return replies


async def _ask(bot: Attached, text: str, what: str, seconds: float, turn_id: str = "") -> Line:
    """The reply to a turn; or with no turn, the next line whose verb is `what`."""
    name, stray = bot.program.name, ""
    with trio.move_on_after(seconds):
        await bot.send(text)
        while (heard := await bot.next_line()) is not None:
            line = parse_line(heard)
            replied = line.keys.get("id") == turn_id or line.verb in ("RESIGN", "QUIT")
            if replied if turn_id else line.verb == what:
                return line
            if line.verb == "PING":
                await bot.send(encode(Pong()))
            stray = heard.strip() or stray
        if bot.reader.failure:
            raise ArenaError(f"{name} sent what cannot be read: {bot.reader.failure.advice}")
        raise ArenaError(f"{name} sent no {what} before its output ended ({await bot.last_status()})")
    hint = f"its last line was: {printable(stray)}" if stray else "does it flush after each line?"
    raise ArenaError(f"{name} sent no {what} within {round(seconds, 1):g} s; {hint}")
