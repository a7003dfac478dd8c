"""The moves of a round that may belong to a costly habit, each with the move that was open in its place."""

from collections.abc import Callable
from math import inf
from typing import Literal

from msgspec import Struct

from arena.core.game.explain import say
from arena.core.game.moves import Wager
from arena.core.narration.words import describe_fault, percent
from arena.core.record import Step
from arena.results.replay.analysis.costs import BANDS, Other, Raise, band, class_of
from arena.results.replay.decisions import Decision, PlayedRound

Kind = Literal["calls-early", "calls-late", "overbids", "opens-high", "exact-calls", "readable", "faults"]

LONG_SHOT = 0.35
_NEEDLESS_DOUBT = 0.8
"""Where it called a bid with such odds, a true raise is taken to leave the round no worse than even."""
_NEEDLESS_RISK = 0.3
"""How far a long shot's odds must fall short of the likeliest raise's, for it to be an overbid."""


class Case(Struct, gc=False):
    kind: Kind
    decision: Decision | None
    """None for leaving the match."""
    lost: int
    other: Other
    clarity: float
    """How well it would serve as the habit's example."""
    tell: Callable[[], str]
    """What the player did. Few cases are ever put into words."""
    thresholds: tuple[int, int] = (0, 0)
    """For a habit of calling: the first and last threshold, in bands, that would change this move."""


def cases_of(played: PlayedRound) -> list[Case]:
    """A round has each kind once at most for each threshold, since the first other move would end it anew."""
    cases: list[Case | None] = []
    lowest_passed, overbid, first_bid = BANDS - 1, None, None
    for decision in played.decisions:
        action, standing = decision.step.action, decision.standing
        if action == "fault":
            cases.append(_fault(played, decision.step, decision))
        elif standing and standing.wager and "liar" in decision.offer.can:
            odds = decision.odds[standing.wager]
            if action in ("liar", "exact"):
                cases.append(_call(played, decision, standing.wager, odds))
            elif odds * BANDS < lowest_passed:
                cases.append(_passed(played, decision, standing, odds, lowest_passed))
                lowest_passed = band(odds)
        if decision.wager:
            first_bid = first_bid or decision
            if decision.wager_odds < LONG_SHOT and not overbid:
                overbid = _overbid(played, decision, decision.wager)
    if played.leaving:
        cases.append(_fault(played, played.leaving, None))
    elif first_bid and played.seats == 2 and played.kind != "common":
        cases.append(_given_away(played, first_bid))
    return [*filter(None, cases), overbid] if overbid else [*filter(None, cases)]


def likeliest_raise(decision: Decision) -> Wager | None:
    return max(decision.offer.smallest_raises(), key=decision.odds.__getitem__, default=None)


def _raise(played: PlayedRound, decision: Decision, wager: Wager) -> Raise:
    return Raise(class_of(played, decision.table.margin(wager), decision.next_odds[wager]))


def _call(played: PlayedRound, decision: Decision, bid: Wager, odds: float) -> Case | None:
    is_exact, better = decision.step.action == "exact", likeliest_raise(decision)
    other: Other
    if is_exact and (odds < 0.5 or not better):
        other, better = float(decision.table.margin(bid) >= 0), None
        works = not other
    elif better:
        other = _raise(played, decision, better)
        if (works := other.like.margin >= 0) and odds >= _NEEDLESS_DOUBT:
            # Its own bids say little here, as it would lose after them by the very same habit.
            other = Raise(other.like, 1 / played.seats)
    else:
        return None

    def tell() -> str:
        instead = f" A raise to {say(better)} would have been true." if better else " It was a lie."
        deed = f"called {say(bid)}{' exact' * is_exact}, a bid with odds of {percent(odds)}, and lost."
        return deed + instead * works

    if is_exact:
        regained = not played.lost and played.dice < played.rules.start_dice
        return Case("exact-calls", decision, played.lost - regained, other, works, tell)
    return Case("calls-early", decision, played.lost, other, odds + works, tell, (1, band(odds)))


def _passed(played: PlayedRound, decision: Decision, bid: Decision, odds: float, lowest_passed: int) -> Case:
    def tell() -> str:
        assert bid.wager
        return f"let {say(bid.wager)} pass, a lie with odds of {percent(odds)}, and lost the round."

    is_true, thresholds = float(bid.wager_margin >= 0), (band(odds) + 1, lowest_passed)
    return Case("calls-late", decision, played.lost, is_true, -odds - 2 * is_true, tell, thresholds)


def _overbid(played: PlayedRound, decision: Decision, wager: Wager) -> Case | None:
    """A bid with a reroll is a gamble on new dice, which its odds do not show."""
    best, odds = likeliest_raise(decision), decision.wager_odds
    if decision.step.keep or best is None or (best_odds := decision.odds[best]) - odds < _NEEDLESS_RISK:
        return None

    def tell() -> str:
        deed = f"bid {say(wager)} at odds of {percent(odds)}, and lost the round."
        return f"{deed} It could have bid {say(best)}, at {percent(best_odds)}."

    other = _raise(played, decision, best)
    clarity = best_odds - odds + (other.like.margin >= 0) + (played.all_decisions[-1].standing is decision)
    kind: Kind = "overbids" if decision.standing else "opens-high"
    return Case(kind, decision, played.lost, other, clarity, tell)


def _fault(played: PlayedRound, step: Step, decision: Decision | None) -> Case:
    """Played out, the dice that it gave up would have gone no more often than anybody's."""
    dice = 1 if decision else played.dice
    return Case(
        "faults", decision, dice, dice / played.seats, bool(decision), lambda: f"{describe_fault(step)}."
    )


def _given_away(played: PlayedRound, first_bid: Decision) -> Case:
    """What the one opponent made of the player's bids, beside what it would if they had told it nothing.

    In that case each of its bids and calls would be right just as often as the odds of its own dice say.
    Each that is right beyond that counts as a die. An opponent that reads nothing comes out below its odds,
    because it calls honest bids.
    """
    gain, boldest, least = 0.0, first_bid, 1.0
    for reply in played.all_decisions:
        if reply.turn <= first_bid.turn or reply.step.seat == played.seat:
            continue
        if reply.wager:
            right, odds = reply.wager_margin >= 0, reply.wager_odds
        elif reply.step.action == "liar" and (called := reply.standing) and called.wager:
            right, odds = called.wager_margin < 0, 1 - reply.odds[called.wager]
        else:
            continue
        gain += right - odds
        if right and odds < least:
            boldest, least = reply, odds

    def tell() -> str:
        said, answer = first_bid.wager, boldest.wager or boldest.bid
        assert said and answer  # noqa: PT018
        reply = f"{'bid' if boldest.wager else 'called'} {say(answer)} on a chance of {percent(least)}"
        return f"bid {say(said)}. The opponent then {reply}, and was right."

    # The sooner the reply, the plainer it is what it went by.
    clarity = -least - (boldest.turn - first_bid.turn) / 10 if least < 1 else -inf
    return Case("readable", first_bid, played.lost, round(played.lost - gain, 2), clarity, tell)
