"""Comments in plain English, enough for a person on `nc` to play a match by."""

from arena.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.game.explain import CALLS, explain, say, say_dice
from arena.game.game import Game
from arena.game.moves import Bid, Reroll
from arena.game.view import Sight, View, hidden_dice
from arena.protocol.moves import format_move
from arena.referee.pool import Billing
from arena.referee.recorder import FAULTS_TO_FORFEIT
from arena.text import plural

_ROUND_KINDS = {
    "palifico": "Palifico: no wilds, and the opening face is locked.",
    "sum": "Everyone has one die, so bids are on their sum.",
    "common": "One cup goes round.",
}
_CHOICES = {
    "liar": "LIAR to call it a lie",
    "exact": "EXACT to call it exactly right",
    "accept": "ACCEPT to take the cup and look",
}


class Coach:
    def __init__(self, billing: Billing, game: Game) -> None:
        self._billing = billing
        self._players = billing.players
        self._game = game
        self._lives = ("counter", "counters") if game.rules.game == "common" else ("die", "dice")

    def welcome(self, seat: int) -> list[str]:
        others = [name for other, name in enumerate(self._players) if other != seat]
        return [
            f"A new match: you are seat {seat}, against {', '.join(others)}.",
            *explain(self._game.rules),
            "Read what follows each #, and type a move when it says YOUR TURN. HELP lists all commands.",
        ]

    def round(self, event: RoundStarted, sight: Sight) -> str:
        kind = _ROUND_KINDS.get(event.kind) or ("Ones are wild." if event.wild else "Ones are not wild.")
        yours = f" You rolled {say_dice(sight.dice)}." if sight.dice else ""
        loaded = f" Your loaded die favours {sight.favoured}." if sight.favoured else ""
        return f"Round {event.number}. {kind}{yours}{loaded} {self._players[event.opener]} opens."

    def describe(self, event: Event) -> str:
        match event:
            case Moved(seat, action, bid, shown, rerolled):
                deeds = [CALLS[action]] if action in CALLS else []
                deeds += [f"{'claims' if action == 'claim' else 'bids'} {say(bid)}"] if bid else []
                deeds += [f"shows {say_dice(shown)}"] if shown else []
                deeds += [f"rerolls {plural(rerolled, 'die', 'dice')}"] if rerolled else []
                return f"{self._players[seat]} {', '.join(deeds)}"
            case DieShown(seat, die, found):
                count = "" if found is None else f", which makes {found}"
                return f"{'the cup' if seat is None else self._players[seat]} shows a {die}{count}"
            case Revealed(_, found, loser, counts):
                showdown = "" if found is None else f"The dice make {found}. "
                if loser is None:
                    return f"{showdown}Exactly right: the caller regains a die, if one is missing."
                left = plural(counts[loser], *self._lives)
                return f"{showdown}{self._players[loser]} loses the round and has {left} left."
            case Placed(seat, _, reason):
                return f"{self._players[seat]} {reason}s"
        return ""

    def prompt(self) -> str:
        view = self._game.view()
        facts = [f"You hold {say_dice(view.dice)}."] if view.dice else []
        if view.kind != "common":
            facts.append(f"{sum(view.counts)} dice are in play.")
        facts.append(f"To beat: {say(view.bid)}." if view.bid else "You open.")
        choices = [choice for verb in view.can if (choice := _choice(verb, view))]
        return f"YOUR TURN. {' '.join(facts)} Type {', or '.join(choices)}."

    def fault(self, seat: int, reason: str) -> str:
        deed = "ran out of time" if reason == "timeout" else "made three illegal moves in one turn"
        return f"{self._players[seat]} {deed}; {FAULTS_TO_FORFEIT} such faults forfeit the match"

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
