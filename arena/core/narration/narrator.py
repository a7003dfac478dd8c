"""A match's events as sentences. It hears only what is public, so it has no hidden die to give away."""

import re
from collections import Counter
from collections.abc import Sequence

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.core.game.game import Seating
from arena.core.game.moves import Wager
from arena.core.game.rules import FAULTS_TO_FORFEIT
from arena.core.narration.words import describe_fault, describe_found, describe_move
from arena.core.record import Step

_THIRD_PERSON = re.compile(r"\b(lose|regain|forfeit)s\b")


class Narrator:
    """`tell` it every event in order. Its attributes are the table as it stands after the last."""

    def __init__(self, names: Sequence[str], *, you: int | None = None, brief: bool = False) -> None:
        """Verdicts call the seat `you` that. `brief` leaves out counts, for a reader who has a picture."""
        self._names, self._you, self._brief = names, you, brief
        self._faults = Counter[int]()
        self.seating = Seating(len(names))
        self.round = RoundStarted(0, "normal", False, (0,) * len(names), 0)
        self.counts = self.round.counts
        self.bid: Wager | None = None
        self.bidder: int | None = None
        self.caller: int | None = None

    def tell(self, event: Event | Step, keep: Dice | None = None) -> list[str]:
        """Sentences without their full stops. A `Step` is a fault, or a leaving with its cause.

        `keep` is for a reader who may know what a common-hand reroll kept.
        """
        match event:
            case RoundStarted():
                self.round, self.counts = event, event.counts
                self.bid = self.bidder = self.caller = None
                return [f"Round {event.number}: {self._names[event.opener]} opens"]
            case Moved(seat, action, bid):
                if bid:
                    self.bid, self.bidder = bid, seat
                elif action in ("liar", "exact"):
                    self.caller = seat
                return [f"{self._names[seat]} {describe_move(event, keep)}"]
            case DieShown(seat, die, found):
                count = "" if found is None or self._brief else f", which makes {found}"
                return [f"{'The cup' if seat is None else self._names[seat]} shows a {die}{count}"]
            case Revealed():
                return self._reveal(event)
            case Placed(seat, _, reason):
                return [] if reason == "played" else self.tell(Step(seat, reason, 0))
            case Step(seat, action):
                if action == "fault":
                    self._faults[seat] += 1
                elif not self.seating.places[seat]:
                    self.seating.unseat(seat)
                return [f"{self._names[seat]} {describe_fault(event)}"]

    def found(self, event: Revealed) -> str | None:
        """What the dice came to; None after a fault."""
        if event.found is None or self.bid is None:
            return None
        return describe_found(self.bid, event.found, self.round.wild and any(1 in cup for cup in event.cups))

    def _reveal(self, event: Revealed) -> list[str]:
        seat = (self.caller or 0) if event.loser is None else event.loser
        verdict = self._verdict(seat, event.counts[seat], lost=event.loser is not None)
        if seat == self._you:
            verdict = _THIRD_PERSON.sub(r"\1", verdict).replace(" has ", " have ")
            verdict = verdict.format("You" if verdict.startswith("{}") else "you")
        else:
            verdict = verdict.format(self._names[seat])
        self.counts = event.counts
        if not self.counts[seat] and not self.seating.places[seat]:
            self.seating.unseat(seat)
        found = self.found(event)
        return [f"The dice make {found}", verdict] if found else [verdict]

    def _verdict(self, seat: int, left: int, *, lost: bool) -> str:
        """With `{}` for the seat's name."""
        stake = "counter" if self.round.kind == "common" else "die"
        if not lost and left > self.counts[seat]:
            return "Exactly right: {} regains a die" + ("" if self._brief else f" and has {left}")
        if not lost:
            return "Exactly right: {} " + ("loses nothing" if self._brief else "has no die to regain")
        if self.seating.places[seat]:
            return "{} loses the round, but has already left"
        if self._faults[seat] == FAULTS_TO_FORFEIT:
            return f"That is {FAULTS_TO_FORFEIT} faults, so {{}} forfeits"
        if self._brief:
            return f"{{}} loses a {stake}" if left else "{} is out"
        return f"{{}} loses a {stake} and has {left or 'none'} left"
