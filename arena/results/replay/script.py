"""The lines that one seat was sent, made again by taking the logged steps through the real referee."""

import re
from collections.abc import Iterator
from itertools import count, takewhile

from msgspec import Struct

from arena.core.game.rules import Rules
from arena.core.protocol.names import is_entry
from arena.core.record import Record, Step, TimeControl
from arena.core.referee.match import STRIKES_TO_FAULT, Match
from arena.core.referee.pool import MatchSpec, Pool
from arena.core.referee.rerun import LEAVINGS, logged_move, replay
from arena.errors import ArenaError

_WORD = re.compile(r"[\w.@-]{1,100}", re.ASCII)
_LONGEST_MS = 1 << 40


class Cue(Struct, frozen=True):
    """Lines for the seat, up to a turn that it has to answer."""

    text: str
    turn_id: str
    frame: int
    """The number, among the frames of `rerun`, of what the seat did."""
    seconds: float
    """The time that the turn allowed."""


class Script(Struct, frozen=True):
    pool: str
    match: str
    name: str
    cues: list[Cue]
    ending: str
    """The lines after the seat's last turn."""


def script_for(record: Record, seat: int) -> Script:
    """Raises ArenaError for a record that does not hold."""
    spec = _spec(record)
    match, outbox, cues = Match(spec, map(str, count(1))), list[str](), []
    match.announcer.seat(seat, outbox)
    steps = record.steps()
    absent = [step.seat for step in takewhile(_is_absence, steps)]
    now = 0.0
    match.start(now, absent)
    for frame, step in enumerate(steps[len(absent) :], len(absent) + 1):
        if match.game.places[seat]:
            match.announcer.out(seat)
        if step.seat == seat and step.action not in LEAVINGS:
            cues.append(Cue("".join(outbox), match.turn_id, frame, match.deadline - now))
            outbox.clear()
        now += (min(max(step.ms, 0), _LONGEST_MS) + 0.1) / 1000  # The referee rounds times down.
        _take(match, step, now, outbox)
    match.announcer.end()
    return Script(spec.pool.name, spec.match, record.players[seat], cues, "".join(outbox))


def _is_absence(step: Step) -> bool:
    return (step.action, step.reason) == ("forfeit", "absent")


def _take(match: Match, step: Step, now: float, outbox: list[str]) -> None:
    if step.action in LEAVINGS:
        match.leave(step.seat, step.action, step.reason, now)
    elif step.action != "fault":
        match.play(logged_move(step), now, now)
    elif step.reason == "timeout" and match.spec.pool.move_ms is not None:
        match.time_out(now)
    else:
        sent = len(outbox)
        for _ in range(STRIKES_TO_FAULT - 1):
            match.strike("", now, now)
        del outbox[sent:]  # The log does not keep the illegal moves, so their turn is asked only once.
        match.strike("", now, now)


def _spec(record: Record) -> MatchSpec:
    for _ in replay(record):
        pass
    assert record.rules is not None
    assert record.seed is not None
    match, pool, clock = record.match or "replay", record.pool or "replay", record.clock or TimeControl()
    if unfit := next(_unfit(record, [match, pool, record.seed], clock), None):
        raise ArenaError(f"cannot send this match to a bot: {unfit} has no place in a protocol line")
    terms = Pool(
        name=pool,
        seats=len(record.players),
        rules=Rules.from_options(record.rules),
        move_ms=clock.move_ms,
        bank_ms=clock.bank_ms or 0,
        rated=record.rated is not False,
    )
    players = tuple(record.players)
    return MatchSpec(match=match, pool=terms, players=players, seed=record.seed, started="", deal=record.deal)


def _unfit(record: Record, words: list[str], clock: TimeControl) -> Iterator[str]:
    """A log is anybody's text, and a newline in it would put words in the server's mouth."""
    yield from (f"the name {name!r}" for name in record.players if not is_entry(name))
    yield from (repr(word) for word in words if not _WORD.fullmatch(word))
    yield from ("its clock" for ms in (clock.move_ms, clock.bank_ms) if not 0 <= (ms or 0) <= _LONGEST_MS)
