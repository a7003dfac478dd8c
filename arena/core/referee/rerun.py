"""Playing a record again through the real engine: the one source for replays and for `verify`."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.dice import Dice, commitment
from arena.core.game.events import Event
from arena.core.game.game import Game
from arena.core.game.moves import Action, Bid, IllegalMove, Move, Reroll, parse_wager
from arena.core.game.rules import Rules, RulesError
from arena.core.game.view import View
from arena.core.protocol.lines import format_value
from arena.core.protocol.moves import format_move
from arena.core.record import Record, Round, Step
from arena.core.referee.recorder import Recorder
from arena.errors import ArenaError

LEAVINGS = ("resign", "forfeit")


class BadRecord(ArenaError):
    """A record that its rules or its seed contradict."""


class Frame(Struct, frozen=True, gc=False):
    """One step of a record, and what came of it."""

    step: Step | None
    """None in the first frame, which only deals."""
    view: View | None
    """What the seat knew when it moved or faulted."""
    events: list[Event]
    game: Game
    """The engine just after the step. It moves on with the next frame."""

    def judged_view(self) -> View:
        """The view by which a move's odds go. A bid with a reroll can count only on the dice that it kept."""
        assert self.view is not None
        if self.step and self.step.keep and (shown := self.game.sights[self.view.seat].shown):
            return replace(self.view, dice=shown[self.view.seat])
        return self.view


def verify(record: Record) -> None:
    """Raise BadRecord unless the dice, the moves and the result all follow from the rules and the seed."""
    for _ in rerun(record, views=False):
        pass


def replay(record: Record) -> Iterator[Frame]:
    """`rerun` for one match that a person asked for, so its BadRecord names the match."""
    try:
        yield from rerun(record)
    except BadRecord as error:
        raise BadRecord(f"cannot replay {record.match or 'the match'}: {error}") from None


def rerun(record: Record, *, views: bool = True) -> Iterator[Frame]:
    """The match frame by frame. Raises BadRecord where it stops holding."""
    if not record.rules or record.seed is None or not record.rounds:
        raise BadRecord("it is only a result, without the rules, seed and rounds of a whole match")
    if commitment(record.seed) != record.commit:
        raise BadRecord("its seed does not hash to its commit")
    try:
        recorder = Recorder(rules_of(record), len(record.players), record.seed)
    except RulesError as error:
        raise BadRecord(str(error)) from None
    game = recorder.game
    _same("the favoured faces", record.favoured, game.favoured)
    yield Frame(None, None, recorder.start(), game)
    for number, logged in enumerate(record.rounds, 1):
        try:
            yield from _rerun_round(recorder, number, logged, views)
        except (BadRecord, IllegalMove) as error:
            raise BadRecord(f"round {number}: {error}") from None
    if not game.over:
        raise BadRecord("it stops before the match is over")
    _same("the places", record.places, game.places)
    _same("the reason", record.reason, game.reason)


def rules_of(record: Record) -> Rules:
    """The rules that a record names. Raises RulesError."""
    return _decoded_rules(msgspec.json.encode(record.rules or {}))


def logged_move(step: Step) -> Move:
    """The move of a step that is neither a fault nor a leaving. Raises BadRecord."""
    return _move(step.action, step.bid, step.keep)


@lru_cache(maxsize=64)
def _decoded_rules(options: bytes) -> Rules:
    return Rules.from_options(msgspec.json.decode(options))


@lru_cache(maxsize=4096)
def _move(action: str, bid: str | None, keep: Dice | None) -> Move:
    try:
        wager = None if bid is None else parse_wager(bid)
        if action == "reroll":
            return Reroll(keep or (), wager if isinstance(wager, Bid) else None)
        return wager or Action(action)
    except ValueError:
        raise BadRecord(f"{action} {format_value(bid)} is not a move") from None


def _rerun_round(recorder: Recorder, number: int, logged: Round, views: bool) -> Iterator[Frame]:
    game = recorder.game
    if game.over or game.round != number:
        raise BadRecord("the match is already over" if game.over else "the round before it never ended")
    real = recorder.rounds[-1]
    if (logged.dice, logged.kind, logged.wild) != (real.dice, real.kind, real.wild):
        _same("the dice", logged.dice, real.dice)
        _same("the kind", logged.kind, real.kind)
        _same("wild", logged.wild, real.wild)
    for step in logged.moves:
        if game.over or game.round != number:
            raise BadRecord("it has moves after its end")
        view = game.view() if views and step.action not in LEAVINGS else None
        events = _take(recorder, step)
        if step != real.moves[-1]:
            for field in ("action", "bid", "keep", "dice"):
                _same(f"the move's {field}", getattr(step, field), getattr(real.moves[-1], field))
        yield Frame(step, view, events, game)
    _same("the count at the showdown", logged.found, real.found)
    _same("the loser", logged.loser, real.loser)


def _take(recorder: Recorder, step: Step) -> list[Event]:
    action = step.action
    if action in LEAVINGS:
        return recorder.leave(Step(step.seat, action, step.ms))
    if step.seat != recorder.game.turn:
        _same("the seat on turn", step.seat, recorder.game.turn)
    if action == "fault":
        return recorder.fault(Step(step.seat, action, step.ms))
    move = _move(action, step.bid, step.keep)
    try:
        return recorder.play(move, step.ms)
    except IllegalMove as error:
        raise BadRecord(f"seat {step.seat} could not play {format_move(move)}: {error}") from None


def _same(what: str, logged: object, real: object) -> None:
    if logged != real:
        raise BadRecord(f"{what} should be {format_value(real)}, but the log has {format_value(logged)}")
