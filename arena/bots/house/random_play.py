"""house-random: any legal move."""

from arena.bots.house.luck import luck
from arena.bots.turn import Turn
from arena.game.moves import Action, Bid, Move, Reroll
from arena.game.view import hidden_dice


def play(turn: Turn) -> Move:
    """Picks a kind of move evenly, then one move of that kind."""
    rng = luck(turn)
    verb = rng.choice([verb for verb in turn.can if verb != "raise"])
    if verb in ("liar", "exact", "accept"):
        return Action(verb)
    wager = rng.choice(turn.raises())
    if verb != "reroll":
        return wager
    hidden = hidden_dice(turn)
    bid = wager if isinstance(wager, Bid) else None
    return Reroll(tuple(rng.sample(hidden, rng.randrange(1 if bid else 0, len(hidden)))), bid)
