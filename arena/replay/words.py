"""Moves and showdowns as phrases."""

from collections.abc import Iterable

from arena.game.events import Moved
from arena.game.explain import CALLS, say, say_dice, say_found
from arena.game.moves import Bid, Wager
from arena.records.schema import Step
from arena.text import plural

_MISHAPS: dict[tuple[str, str | None], str] = {
    ("fault", "timeout"): "runs out of time",
    ("fault", "illegal"): "makes three illegal moves",
    ("forfeit", "disconnect"): "disconnects and forfeits",
    ("forfeit", "absent"): "is absent and forfeits",
    ("forfeit", "kicked"): "is removed by the host and forfeits",
}


def deed(moved: Moved, keep: Iterable[int] | None = None) -> str:
    """What follows the player's name. `keep` is for those who may know what a common-hand reroll kept."""
    if moved.action in CALLS:
        return CALLS[moved.action]
    parts = [f"{'claims' if moved.action == 'claim' else 'bids'} {say(moved.bid)}"] if moved.bid else []
    if moved.rerolled:
        verb, dice = ("shows", moved.shown) if moved.shown else ("keeps", keep)
        kept = f"{verb} {say_dice(dice)} and " if dice else ""
        parts.append(f"{kept}rerolls {plural(moved.rerolled, 'die', 'dice')}")
    return ", ".join(parts)


def mishap(step: Step) -> str:
    """What follows the player's name, for a fault or a leaving."""
    text = _MISHAPS.get((step.action, step.reason), f"{step.action}s")
    return f"{text} ({step.detail})" if step.detail else text


def finding(wager: Wager, found: int | str, wilds: bool) -> str:
    """What the dice came to. `wilds` is whether any die was a wild 1."""
    counted = wilds and found and isinstance(wager, Bid) and wager.face != 1
    return say_found(wager, found) + (", counting wild 1s" if counted else "")


def percent(chance: float) -> str:
    """Only a certainty is 0% or 100%."""
    text = f"{chance:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < chance < 1 else text
