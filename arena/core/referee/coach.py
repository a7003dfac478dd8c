"""Comments in plain English, enough for a person on `nc` to play a match by."""

from arena.core.game.events import Event, Revealed, RoundStarted
from arena.core.game.explain import explain, say, say_dice
from arena.core.game.game import Game
from arena.core.game.moves import Bid, Reroll
from arena.core.game.rules import FAULTS_TO_FORFEIT
from arena.core.game.view import Sight, View, hidden_dice
from arena.core.narration.narrator import Narrator
from arena.core.narration.words import describe_round
from arena.core.protocol.moves import format_move
from arena.core.record import Step

_CHOICES = {
    "liar": "LIAR to call it a lie",
    "exact": "EXACT to call it exactly right",
    "accept": "ACCEPT to take the cup and look",
}


class Coach:
    def __init__(self, players: tuple[str, ...], game: Game) -> None:
        self._players = players
        self._game = game
        self._narrator = Narrator(players)

    def welcome(self, seat: int) -> list[str]:
        others = [name for other, name in enumerate(self._players) if other != seat]
        return [
            f"A new match: you are seat {seat}, against {', '.join(others)}.",
            *explain(self._game.rules),
            "Read what follows each #, and type a move when it says YOUR TURN. HELP lists all commands.",
        ]

    def round(self, event: RoundStarted, sight: Sight) -> str:
        kind = describe_round(event).capitalize()
        yours = f" You rolled {say_dice(sight.dice)}." if sight.dice else ""
        loaded = f" Your loaded die favours {sight.favoured}." if sight.favoured else ""
        return f"Round {event.number}. {kind}.{yours}{loaded} {self._players[event.opener]} opens."

    def describe(self, event: Event) -> str:
        """Call it once for each event, in order."""
        return ". ".join(self._narrator.tell(event)) + ("." if isinstance(event, Revealed) else "")

    def prompt(self) -> str:
        view = self._game.view()
        facts = [f"You hold {say_dice(view.dice)}."] if view.dice else []
        if view.kind != "common":
            facts.append(f"{sum(view.counts)} dice are in play.")
        facts.append(f"To beat: {say(view.bid)}." if view.bid else "You open.")
        choices = [choice for verb in view.can if (choice := _choice(verb, view))]
        return f"YOUR TURN. {' '.join(facts)} Type {', or '.join(choices)}."

    def fault(self, seat: int, reason: str) -> str:
        (told,) = self._narrator.tell(Step(seat, "fault", 0, reason=reason))
        return f"{told}; {FAULTS_TO_FORFEIT} such faults forfeit the match"

    def farewell(self) -> str:
        winner = self._players[self._game.places.index(1)]
        return f"{winner} wins the match. Type QUIT to leave, or play on."


def _choice(verb: str, view: View) -> str | None:
    if verb == "raise":
        return None  # The example for the bid, sum or claim is the same move.
    if verb in _CHOICES:
        return _CHOICES[verb]
    lowest = view.offer.smallest_raise()
    if verb != "reroll":
        return f"{format_move(lowest)} to say {say(lowest)} (or anything higher)"
    if not isinstance(lowest, Bid):
        return f"{format_move(Reroll(view.dice[-2:]))} to keep those dice and roll the rest"
    keep = hidden_dice(view)[-1:]
    return f"{format_move(Reroll(keep, lowest))} to bid, show the kept dice and roll the rest"
