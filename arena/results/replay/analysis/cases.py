"""The moves of a round that may belong to a costly habit, each with the move that was open in its place."""

from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from arena.bots.house.odds import smallest_raises
from arena.core.game.explain import say
from arena.core.game.moves import Wager, parse_wager
from arena.core.game.odds import chance
from arena.core.game.view import View
from arena.core.narration.words import describe_fault, percent
from arena.core.record import Step
from arena.results.replay.analysis.costs import BANDS, Other, Raise, band, class_of
from arena.results.replay.decisions import Decision, PlayedRound

Kind = Literal["calls-early", "calls-late", "overbids", "opens-high", "exact-calls", "readable", "faults"]
CaseKind = Kind | Literal["read-on-purpose"]

LONG_SHOT = 0.35
_NEEDLESS_DOUBT = 0.8
"""Where it called a bid with such odds, a true raise is taken to leave the round no worse than even."""
_NEEDLESS_RISK = 0.3
"""How far a long shot's odds must fall short of the likeliest raise's, for it to be an overbid."""


class Case(Struct, gc=False):
    kind: CaseKind
    decision: Decision | None
    """None for leaving the match."""
    lost: int
    other: Other
    clarity: float
    """How well it would serve as the habit's example."""
    tell: Callable[[], str]
    """What the player did. Few cases are ever put into words."""
    thresholds: range = range(1)
    """For a habit of calling: the bands that, as the line between a call and a raise, change this move."""


def cases_of(played: PlayedRound) -> Iterator[Case]:
    """A round has each kind once at most for each threshold, since the first other move would end it anew."""
    lowest_passed, has_overbid = BANDS - 1, False
    for decision in played.decisions:
        view, action = decision.view, decision.step.action
        if action == "fault":
            yield _fault(played, decision.step, decision)
            continue
        if view.bid and "liar" in view.can:
            odds = chance(view, view.bid)
            if action in ("liar", "exact"):
                yield from _call(played, decision, view.bid, odds)
            elif band(odds) < lowest_passed:
                yield _passed(played, decision, view.bid, odds, lowest_passed)
                lowest_passed = band(odds)
        if not has_overbid and (case := _overbid(played, decision)):
            has_overbid = True
            yield case
    if played.leaving:
        yield _fault(played, played.leaving, None)
    else:
        yield from _read_by_opponent(played)


def likeliest_raise(view: View) -> Wager | None:
    return max(smallest_raises(view), key=lambda wager: chance(view, wager), default=None)


def _raise(decision: Decision, wager: Wager) -> Raise:
    return Raise(class_of(wager, decision.margin(wager), decision.next_view))


def _call(played: PlayedRound, decision: Decision, bid: Wager, odds: float) -> Iterator[Case]:
    is_exact, best = decision.step.action == "exact", likeliest_raise(decision.view)
    other: Other
    if is_exact and (odds < 0.5 or not best):
        other, better = float(decision.margin(bid) >= 0), None
        works = not other
    elif best:
        other, better = _raise(decision, best), best
        if (works := other.like.margin >= 0) and odds >= _NEEDLESS_DOUBT:
            # Its own bids say little here, as it would lose after them by the very same habit.
            other = Raise(other.like, 1 / played.seats)
    else:
        return

    def tell() -> str:
        instead = f" A raise to {say(better)} would have been true." if better else " It was a lie."
        deed = f"called {say(bid)}{' exact' * is_exact}, a bid with odds of {percent(odds)}, and lost."
        return deed + instead * works

    if is_exact:
        regained = not played.lost and played.dice < decision.view.rules.start_dice
        yield Case("exact-calls", decision, played.lost - regained, other, works, tell)
    else:
        yield Case("calls-early", decision, played.lost, other, odds + works, tell, range(1, band(odds) + 1))


def _passed(played: PlayedRound, decision: Decision, bid: Wager, odds: float, lowest_passed: int) -> Case:
    def tell() -> str:
        return f"let {say(bid)} pass, a lie with odds of {percent(odds)}, and lost the round."

    is_true, thresholds = decision.margin(bid) >= 0, range(band(odds) + 1, lowest_passed + 1)
    return Case("calls-late", decision, played.lost, float(is_true), -odds - 2 * is_true, tell, thresholds)


def _overbid(played: PlayedRound, decision: Decision) -> Case | None:
    """A bid with a reroll is a gamble on new dice, which its odds do not show."""
    wager, odds = decision.wager, decision.wager_odds
    if wager is None or odds is None or odds >= LONG_SHOT or decision.step.keep:
        return None
    best = likeliest_raise(decision.view)
    if best is None or (best_odds := chance(decision.view, best)) - odds < _NEEDLESS_RISK:
        return None

    def tell() -> str:
        deed = f"bid {say(wager)} at odds of {percent(odds)}, and lost the round."
        return f"{deed} It could have bid {say(best)}, at {percent(best_odds)}."

    other = _raise(decision, best)
    clarity = best_odds - odds + (other.like.margin >= 0) + (played.steps[-2] is decision.step)
    return Case(
        "overbids" if decision.view.bid else "opens-high", decision, played.lost, other, clarity, tell
    )


def _fault(played: PlayedRound, step: Step, decision: Decision | None) -> Case:
    """Played out, the dice that it gave up would have gone no more often than anybody's."""
    dice = 1 if decision else played.dice
    return Case(
        "faults", decision, dice, dice / played.seats, bool(decision), lambda: f"{describe_fault(step)}."
    )


def _read_by_opponent(played: PlayedRound) -> Iterator[Case]:
    """A showdown that an opponent risked against the odds of its own dice, after the player had bid.

    Had the player's bids told nothing, the opponent would have won it just as often as those odds say.
    At a larger table, it may have read somebody else. Only if it had a likelier move does this show
    that it reads bids at all.
    """
    bids = [decision for decision in played.decisions if decision.wager]
    if played.seats > 2 or not bids or played.steps[-1].action != "liar":
        return
    first, theirs, (bid, _) = bids[0], bids[-1].next_view, played.steps[-2:]
    if not first.wager or not bid.bid or theirs.shown or theirs.kind != "normal":
        return
    said, wager, was_called = first.wager, parse_wager(bid.bid), bid.seat == played.seat
    odds = chance(theirs, wager)
    if (right := 1 - odds if was_called else odds) >= 0.5:
        return

    def tell() -> str:
        reply = f"{'called' if was_called else 'bid'} {say(wager)}"
        return f"bid {say(said)}. An opponent then {reply} on a chance of {percent(right)}, and was right."

    yield Case("readable", first, played.lost, round(right, 2), -right, tell)
    if was_called or odds < chance(theirs, likeliest_raise(theirs) or wager):
        yield Case("read-on-purpose", first, played.lost, round(right, 2), -right, tell)
