"""Moves and showdowns as phrases."""

from collections.abc import Iterable

from arena.game.events import Moved
from arena.game.explain import say
from arena.game.hands import Claim
from arena.game.moves import Bid, Sum, Wager
from arena.records.schema import Step
from arena.text import plural

_ACTIONS = {
    "liar": "calls it a lie",
    "exact": "calls it exactly right",
    "accept": "accepts the cup and looks",
}
_MISHAPS: dict[tuple[str, str | None], str] = {
    ("fault", "timeout"): "runs out of time",
    ("fault", "illegal"): "makes three illegal moves",
    ("forfeit", "disconnect"): "disconnects and forfeits",
    ("forfeit", "absent"): "is absent and forfeits",
    ("forfeit", "kicked"): "is removed by the host and forfeits",
}


def faces(dice: Iterable[int]) -> str:
    return " ".join(map(str, dice))


def deed(moved: Moved, keep: Iterable[int] | None = None) -> str:
    """What follows the player's name. `keep` is for those who may know what a common-hand reroll kept."""
    if moved.action in _ACTIONS:
        return _ACTIONS[moved.action]
    parts = [f"{'claims' if moved.action == 'claim' else 'bids'} {say(moved.bid)}"] if moved.bid else []
    if moved.rerolled:
        kept = (
            f"shows {faces(moved.shown)} and " if moved.shown else f"keeps {faces(keep)} and " if keep else ""
        )
        parts.append(f"{kept}rerolls {plural(moved.rerolled, 'die', 'dice')}")
    return ", ".join(parts)


def mishap(step: Step) -> str:
    """What follows the player's name, for a fault or a leaving."""
    text = _MISHAPS.get((step.action, step.reason), f"{step.action}s")
    return f"{text} ({step.detail})" if step.detail else text


def finding(wager: Wager, found: int | str, wilds: bool) -> str:
    """What the dice came to."""
    if isinstance(found, str):
        return "nothing" if found == "nothing" else say(Claim.parse(found))
    if not isinstance(wager, Bid):
        return say(Sum(found))
    if not found:
        return f"no {wager.face}s"
    return say(Bid(found, wager.face)) + (", counting wild 1s" if wilds and wager.face != 1 else "")


def percent(chance: float) -> str:
    """Only a certainty is 0% or 100%."""
    text = f"{chance:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < chance < 1 else text
