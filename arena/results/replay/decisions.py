"""Logged matches as decisions: what a seat knew, what it did, the hidden truth, and what came of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.dice import Dice
from arena.core.game.hands import Claim, holds
from arena.core.game.moves import Bid, Wager, target
from arena.core.game.odds import Odds, odds_of
from arena.core.game.offer import Offer
from arena.core.game.rules import Rules
from arena.core.game.view import Sight
from arena.core.record import Record, Step
from arena.core.referee.rerun import LEAVINGS, BadRecord, rerun
from arena.errors import ArenaError
from arena.results.log.read import Warn
from arena.text import plural, printable, shortened

Seats = Callable[[Record], Sequence[int]]

_MOST_NAMED = 5


class Table(Struct, gc=False):
    """The table between one change of its dice and the next."""

    cups: tuple[Dice, ...]
    dice: Dice
    """Those of all the cups together."""
    wild: bool
    sights: list[Sight]
    odds: list[Odds]
    """By seat, like `sights`."""

    def margin(self, wager: Wager) -> int:
        """How far the dice go beyond a bid or a sum; negative for a lie. A claim has only 0 or -1."""
        dice = self.dice
        if type(wager) is Bid:  # As `tally` has it. This runs for every move.
            face = wager.face
            return dice.count(face) + (dice.count(1) if self.wild and face != 1 else 0) - wager.quantity
        return holds(wager, dice) - 1 if isinstance(wager, Claim) else sum(dice) - target(wager)


class Decision(Struct, gc=False):
    """A move or a fault."""

    turn: int
    """Its number in the match, from 1."""
    step: Step
    table: Table
    """As the move found it."""
    offer: Offer
    odds: Odds
    """As its seat saw them."""
    next_odds: Odds
    """As the seat that plays next saw them: after a bid, as its turn came."""
    standing: "Decision | None"
    """The one that made the standing bid."""
    wager: Wager | None = None
    """The bid, sum or claim that was made."""
    wager_odds: float = 0
    wager_margin: int = 0
    """On the dice after any reroll that came with it."""

    @property
    def sight(self) -> Sight:
        return self.table.sights[self.step.seat]

    @property
    def bid(self) -> Wager | None:
        """The standing one."""
        return self.standing.wager if self.standing else None


class PlayedRound(Struct, gc=False):
    """One round, for one seat that was dealt into it."""

    rules: Rules
    number: int
    kind: str
    counts: tuple[int, ...]
    seats: int
    """How many were dealt in."""
    seat: int
    dice: int
    """Or counters, in the common-hand game."""
    opened: bool
    lost: bool
    """Whether it lost a die or a counter, or left the match."""
    leaving: Step | None
    decisions: list[Decision]
    all_decisions: list[Decision]
    """Those of every seat."""


def rounds_of(record: Record, seats: Sequence[int]) -> list[PlayedRound]:
    """By round, then by seat. Raises BadRecord."""
    frames = rerun(record, views=False)
    game = next(frames).game
    rules, rounds, turn = game.rules, list[PlayedRound](), 0

    def look() -> Table:
        odds = [odds_of(rules, seat, sight) for seat, sight in enumerate(game.sights)]
        return Table(game.cups, sum(game.cups, ()), game.wild, game.sights, odds)

    for number, logged in enumerate(record.rounds or (), 1):
        counts, opener, table = game.counts, game.turn, look()
        decisions, leavings, standing = list[Decision](), dict[int, Step](), None
        for step in logged.moves:
            offer, seat, before, follower = game.offer, step.seat, table, game.after[game.turn]
            next(frames)
            if game.sights is not table.sights and game.round == number:
                table = look()
            if step.action in LEAVINGS:
                leavings[seat] = step
                continue
            turn += 1
            odds = before.odds[seat]
            if step.bid:
                wager = game.history[-1][1]
                judged = _odds_with_reroll(rules, seat, table) if step.keep else odds
                standing = Decision(
                    turn, step, before, offer, odds, table.odds[follower], standing,
                    wager, judged[wager], table.margin(wager),
                )  # fmt: skip
                decisions.append(standing)
            else:
                decisions.append(Decision(turn, step, before, offer, odds, before.odds[follower], standing))
        for seat in seats:
            if counts[seat]:
                rounds.append(PlayedRound(
                    rules, number, logged.kind, counts, len(counts) - counts.count(0),
                    seat, counts[seat], seat == opener, seat == logged.loser or seat in leavings,
                    leavings.get(seat), [each for each in decisions if each.step.seat == seat], decisions,
                ))  # fmt: skip
    next(frames, None)  # This checks the result.
    return rounds


class LeftOut(Struct):
    """The matches that do not hold."""

    count: int = 0
    causes: list[str] = []
    """Of the first few."""

    def add(self, record: Record, error: BadRecord) -> None:
        self.count += 1
        if self.count <= _MOST_NAMED:
            self.causes.append(printable(shortened(f"left out {record.match or 'a match'}: {error}")))

    def report(self, warn: Warn, *, any_held: bool) -> None:
        """Raises ArenaError unless some other match held."""
        for cause in self.causes[:_MOST_NAMED]:
            warn(cause)
        if self.count > _MOST_NAMED:
            warn(f"left out {plural(self.count, 'match', 'matches')} in all; arena verify names each")
        if not any_held:
            raise ArenaError("none of the matches can be replayed")


def whole_matches(
    records: Iterable[Record], seats: Seats, warn: Warn
) -> Iterator[tuple[Record, list[PlayedRound]]]:
    """Those that hold, with the rounds of the chosen seats. Raises ArenaError if none does."""
    left_out, any_held = LeftOut(), False
    for record in records:
        try:
            rounds = rounds_of(record, seats(record))
        except BadRecord as error:
            left_out.add(record, error)
        else:
            any_held = True
            yield record, rounds
    left_out.report(warn, any_held=any_held)


def _odds_with_reroll(rules: Rules, seat: int, after: Table) -> Odds:
    """A bid with a reroll can count only on the dice that are then on show."""
    sight = after.sights[seat]
    return odds_of(rules, seat, replace(sight, dice=sight.shown[seat] if sight.shown else ()))
