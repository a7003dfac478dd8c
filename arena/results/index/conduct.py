"""How each seat played in one match: bluffs, calls, thinking time and faults."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

from arena.core.game.moves import Bid, parse_wager
from arena.core.game.odds import chance, chance_in_hindsight
from arena.core.game.rules import MAX_SEATS, Rules
from arena.core.record import Record, Round, Step
from arena.core.referee.rerun import LEAVINGS, rerun, rules_of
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
    """Return how each seat played. A bare result, or a record whose rounds make no sense, gives zeros."""
    seats = [Conduct() for _ in record.players]
    if not record.rounds or not record.rules or len(seats) > MAX_SEATS:
        return seats
    try:
        _count_moves(seats, record.rounds)
        rules = rules_of(record)
        cups_change = rules.reroll or rules.game == "common"
        for seat in rerun_bluffers(record) if cups_change else _bluffers(record.rounds, rules):
            seats[seat].bluffs += 1
    except (ArenaError, AssertionError, LookupError, ValueError):
        return [Conduct() for _ in seats]
    return seats


def rerun_bluffers(record: Record) -> Iterator[int]:
    """The seat of each bluff, by the engine's own views. It is slow, but right under any rules."""
    for frame in rerun(record):
        if frame.step and frame.step.bid and chance(frame.judged_view(), parse_wager(frame.step.bid)) < 0.5:
            yield frame.step.seat


def _count_moves(seats: list[Conduct], rounds: list[Round]) -> None:
    times: list[list[int]] = [[] for _ in seats]
    for number, played in enumerate(rounds, 1):
        for step in played.moves:
            if step.bid:
                seats[step.seat].bids += 1
            elif (action := step.action) in ("liar", "exact"):
                seats[step.seat].calls += 1
                seats[step.seat].right_calls += played.loser != step.seat
            else:
                if action in ("fault", "forfeit"):
                    seats[step.seat].faults += ((number, step),)
                if action in LEAVINGS:
                    continue
            times[step.seat].append(step.ms)
    for seat, own in zip(seats, times, strict=True):
        if own and not 0 <= min(own) <= max(own) < _LONGEST_MS:
            own[:] = (ms for ms in own if 0 <= ms < _LONGEST_MS)
        seat.turns, seat.thinking_ms, seat.longest_ms = len(own), sum(own), max(own, default=0)


def _bluffers(rounds: list[Round], rules: Rules) -> Iterator[int]:
    """Where cups never change within a round, a bid's odds follow from a few small numbers."""
    for played in rounds:
        cups, wild = played.dice, played.wild
        verdicts = _verdicts(rules, wild, *map(len, cups))
        for step in played.moves:
            if text := step.bid:
                cup = cups[step.seat]
                face = _face(text)
                held = cup.count(face) + (cup.count(1) if wild and face != 1 else 0) if face else sum(cup)
                try:
                    is_bluff = verdicts[text, len(cup), held]
                except KeyError:
                    odds = chance_in_hindsight(rules, wild, cups, step.seat, parse_wager(text))
                    is_bluff = verdicts[text, len(cup), held] = odds < 0.5
                if is_bluff:
                    yield step.seat


@lru_cache(maxsize=4096)
def _verdicts(rules: Rules, wild: bool, *counts: int) -> dict[tuple[str, int, int], bool]:
    """For one kind of round, whether a bid is a bluff, by its text, the bidder's dice and their tally."""
    if len(counts) > MAX_SEATS or max(counts) > rules.start_dice:
        raise ValueError("too many dice")
    return _shared_verdicts(rules, wild, sum(counts), len(counts) - counts.count(0))


@lru_cache(maxsize=512)
def _shared_verdicts(rules: Rules, wild: bool, in_play: int, cups: int) -> dict[tuple[str, int, int], bool]:
    return {}


@lru_cache(maxsize=1024)
def _face(text: str) -> int:
    """0 for a sum."""
    return wager.face if isinstance(wager := parse_wager(text), Bid) else 0
