"""Rounds, moves, faults and showdowns as phrases."""

from collections.abc import Iterable

from arena.core.game.events import Moved, RoundStarted
from arena.core.game.explain import say, say_dice
from arena.core.game.hands import Claim
from arena.core.game.moves import Bid, Sum, Wager
from arena.core.record import Step
from arena.text import plural

_ROUNDS = {
    "palifico": "palifico, so no wilds and the opening face is locked",
    "sum": "one die each, so bids are on the sum",
    "common": "one cup goes round",
}
_CALLS = {"liar": "calls it a lie", "exact": "calls it exactly right", "accept": "accepts the cup and looks"}
_FAULTS: dict[tuple[str, str | None], str] = {
    ("fault", "timeout"): "runs out of time",
    ("fault", "illegal"): "makes three illegal moves",
    ("forfeit", "disconnect"): "disconnects and forfeits",
    ("forfeit", "absent"): "is absent and forfeits",
    ("forfeit", "kicked"): "is removed by the host and forfeits",
}


def describe_round(event: RoundStarted) -> str:
    return _ROUNDS.get(event.kind, "ones are wild" if event.wild else "nothing is wild")


def describe_counts(names: Iterable[str], counts: Iterable[int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in zip(names, counts, strict=True) if count)


def describe_move(moved: Moved, keep: Iterable[int] | None = None) -> str:
    """What follows the player's name. `keep` is for those who may know what a common-hand reroll kept."""
    if moved.action in _CALLS:
        return _CALLS[moved.action]
    parts = [f"{'claims' if moved.action == 'claim' else 'bids'} {say(moved.bid)}"] if moved.bid else []
    if moved.rerolled:
        verb, dice = ("shows", moved.shown) if moved.shown else ("keeps", keep)
        kept = f"{verb} {say_dice(dice)} and " if dice else ""
        parts.append(f"{kept}rerolls {plural(moved.rerolled, 'die', 'dice')}")
    return ", ".join(parts)


def describe_fault(step: Step) -> str:
    """What follows the player's name, for a fault or a leaving."""
    text = _FAULTS.get((step.action, step.reason), f"{step.action}s")
    return f"{text} ({step.detail})" if step.detail else text


def describe_found(wager: Wager, found: int | str, wilds: bool) -> str:
    """What the dice came to. `wilds` is whether any die was a wild 1."""
    if isinstance(found, str):
        return found if found == "nothing" else say(Claim.parse(found))
    if not isinstance(wager, Bid):
        return say(Sum(found))
    counted = ", counting wild 1s" if wilds and wager.face != 1 else ""
    return say(Bid(found, wager.face)) + counted if found else f"no {wager.face}s"


def percent(chance: float) -> str:
    """Only a certainty is 0% or 100%."""
    text = f"{chance:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < chance < 1 else text
