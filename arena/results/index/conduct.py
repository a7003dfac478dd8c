"""How each seat played in one match: bluffs, calls, thinking time and faults."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

from arena.core.game.moves import Wager, parse_wager, tally
from arena.core.game.odds import chance, chance_in_hindsight
from arena.core.game.rules import MAX_SEATS, Rules
from arena.core.record import Record, Round, Step
from arena.core.referee.rerun import LEAVINGS, rerun
from arena.errors import ArenaError

_LONGEST_MS = 1 << 32


class Counts(msgspec.Struct, gc=False):
    bids: int = 0
    bluffs: int = 0
    """Bids that were less likely true than not, as the bidder saw them."""
    calls: int = 0
    right_calls: int = 0
    turns: int = 0
    thinking_ms: int = 0
    longest_ms: int = 0


class Conduct(Counts):
    faults: tuple[tuple[int, Step], ...] = ()
    """Each fault or forfeit, after its round's number."""


def conduct_of(record: Record) -> list[Conduct]:
    """By seat. A bare result, or a record whose rounds make no sense, gives zeros."""
    seats = [Conduct() for _ in record.players]
    if not record.rounds or not record.rules or len(seats) > MAX_SEATS:
        return seats
    try:
        for number, played in enumerate(record.rounds, 1):
            _count_moves(seats, number, played)
        rules = _rules(msgspec.json.encode(record.rules))
        for seat in (rerun_bluffers if rules.reroll or rules.game == "common" else _bluffers)(record, rules):
            seats[seat].bluffs += 1
    except (ArenaError, AssertionError, LookupError, ValueError):
        return [Conduct() for _ in seats]
    return seats


def rerun_bluffers(record: Record, _: Rules) -> Iterator[int]:
    """The seat of each bluff, by the engine's own views. It is slow, but right under any rules."""
    for frame in rerun(record):
        if frame.step and frame.step.bid and chance(frame.judged_view(), _wager(frame.step.bid)) < 0.5:
            yield frame.step.seat


def _count_moves(seats: list[Conduct], number: int, played: Round) -> None:
    for step in played.moves:
        seat, action, ms = seats[step.seat], step.action, step.ms
        if step.bid:
            seat.bids += 1
        elif action in ("liar", "exact"):
            seat.calls += 1
            seat.right_calls += played.loser != step.seat
        elif action in ("fault", "forfeit"):
            seat.faults += ((number, step),)
        if action not in LEAVINGS and 0 <= ms < _LONGEST_MS:
            seat.turns += 1
            seat.thinking_ms += ms
            if ms > seat.longest_ms:
                seat.longest_ms = ms


def _bluffers(record: Record, rules: Rules) -> Iterator[int]:
    """Where cups never change within a round, a bid's odds follow from a few small numbers."""
    for played in record.rounds or ():
        cups, wild = played.dice, played.wild
        counts = tuple(map(len, cups))
        if len(counts) > MAX_SEATS or max(counts) > rules.start_dice:
            raise ValueError("too many dice")
        verdicts = _verdicts(rules, wild, sum(counts), len(counts) - counts.count(0))
        for step in played.moves:
            if step.bid:
                cup, wager = cups[step.seat], _wager(step.bid)
                key = step.bid, len(cup), tally(wager, cup, wild)
                if key not in verdicts:
                    verdicts[key] = chance_in_hindsight(rules, wild, cups, step.seat, wager) < 0.5
                if verdicts[key]:
                    yield step.seat


@lru_cache(maxsize=512)
def _verdicts(rules: Rules, wild: bool, in_play: int, cups: int) -> dict[tuple[str, int, int], bool]:
    """For one kind of round, whether a bid is a bluff, by its text, the bidder's dice and their tally."""
    return {}


@lru_cache(maxsize=1024)
def _wager(text: str) -> Wager:
    return parse_wager(text)


@lru_cache(maxsize=64)
def _rules(options: bytes) -> Rules:
    return Rules.from_options(msgspec.json.decode(options))
