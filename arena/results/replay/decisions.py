"""Logged matches as decisions: what a seat knew, what it did, the hidden truth, and what came of it."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.dice import Dice
from arena.core.game.hands import Claim, holds
from arena.core.game.moves import Wager, parse_wager, tally, target
from arena.core.game.odds import chance
from arena.core.game.view import View
from arena.core.record import Record, Step
from arena.core.referee.rerun import LEAVINGS, BadRecord, rerun
from arena.errors import ArenaError
from arena.results.log.read import Warn
from arena.text import plural, printable, shortened

Seats = Callable[[Record], Sequence[int]]

_MOST_NAMED = 5


class Decision(Struct, gc=False):
    """A move or a fault."""

    turn: int
    """Its number in the match, from 1."""
    step: Step
    view: View
    next_view: View
    """What the seat that plays next knew: after a bid, as its turn came."""
    cups: tuple[Dice, ...]
    wager: Wager | None = None
    """The bid, sum or claim that was made."""
    wager_odds: float | None = None
    wager_margin: int = 0
    """On the dice after any reroll that came with it."""

    def margin(self, wager: Wager) -> int:
        """How far the dice went beyond a bid or a sum; negative for a lie. A claim has only 0 or -1."""
        return _margin(wager, self.cups, self.view.wild)


class PlayedRound(Struct):
    """One round, for one seat that was dealt into it."""

    number: int
    seat: int
    counts: tuple[int, ...]
    opened: bool
    decisions: list[Decision]
    lost: bool
    """Whether it lost a die or a counter, or left the match."""
    leaving: Step | None
    steps: list[Step]
    """Those of all seats."""

    @property
    def dice(self) -> int:
        """Or counters, in the common-hand game."""
        return self.counts[self.seat]

    @property
    def seats(self) -> int:
        """How many were dealt in."""
        return len(self.counts) - self.counts.count(0)


def rounds_of(record: Record, seats: Container[int]) -> list[PlayedRound]:
    """By round, then by seat. Raises BadRecord."""
    frames = rerun(record, views=False)
    game = next(frames).game
    rounds, turn = list[PlayedRound](), 0
    for number, logged in enumerate(record.rounds or (), 1):
        own = {
            seat: PlayedRound(
                number, seat, game.counts, seat == game.turn, [], seat == logged.loser, None, logged.moves
            )
            for seat, count in enumerate(game.counts)
            if count and seat in seats
        }
        rounds += own.values()
        for step in logged.moves:
            played, leaves = own.get(step.seat), step.action in LEAVINGS
            turn += not leaves
            if not played or leaves:
                next(frames)
                if played:
                    played.lost, played.leaving = True, step
                continue
            view, cups = game.view(), game.cups
            unmoved = None if step.bid else game.view(game.after[game.turn])
            frame = next(frames)
            decision = Decision(turn, step, view, unmoved or game.view(), cups)
            if step.bid:
                decision.wager = wager = parse_wager(step.bid)
                seen = replace(frame, view=decision.view).judged_view() if step.keep else decision.view
                decision.wager_odds = chance(seen, wager)
                decision.wager_margin = _margin(wager, game.cups, game.wild)
            played.decisions.append(decision)
    next(frames, None)  # This checks the result.
    return rounds


def whole_matches(
    records: Iterable[Record], seats: Seats, warn: Warn
) -> Iterator[tuple[Record, list[PlayedRound]]]:
    """Those that hold, with the rounds of the chosen seats. Raises ArenaError if none does."""
    held = failed = 0
    for record in records:
        try:
            rounds = rounds_of(record, seats(record))
        except BadRecord as error:
            failed += 1
            if failed <= _MOST_NAMED:
                warn(printable(shortened(f"left out {record.match or 'a match'}: {error}")))
        else:
            held += 1
            yield record, rounds
    if failed > _MOST_NAMED:
        warn(f"left out {plural(failed, 'match', 'matches')} in all; arena verify names each")
    if not held:
        raise ArenaError("none of the matches can be replayed")


def _margin(wager: Wager, cups: tuple[Dice, ...], wild: bool) -> int:
    if isinstance(wager, Claim):
        return holds(wager, cups[0]) - 1
    return tally(wager, sum(cups, ()), wild) - target(wager)
