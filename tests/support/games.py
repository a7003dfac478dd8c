"""Whole matches played at random, straight on the engine."""

import random

from arena.game.dice import commitment, derive_seed, without
from arena.game.moves import Action, Reroll
from arena.records.schema import VERSION, Clock, Record
from arena.referee.scribe import Scribe


def random_move(view, rng):
    """Any legal move, leaning to small raises so that rounds have some length."""
    verb = rng.choice(view.can)
    if verb in ("bid", "sum", "claim"):
        return rng.choice(view.raises()[:8])
    if verb != "reroll":
        return Action(verb)
    if view.kind == "common":
        return Reroll(tuple(rng.sample(view.dice, rng.randrange(5))))
    hidden = without(view.dice, view.shown[view.seat])
    return Reroll(tuple(rng.sample(hidden, rng.randrange(1, len(hidden)))), rng.choice(view.raises()[:8]))


def random_record(rules, players=("alice", "bob"), number=0, **fields):
    """A record that verifies. The same arguments give the same match."""
    rng = random.Random(number)
    seed = derive_seed("test", number)
    scribe = Scribe(rules, len(players), seed)
    scribe.start()
    game = scribe.game
    while not game.over:
        scribe.play(random_move(game.view(), rng), rng.randrange(20))
    defaults = {
        "match": f"m{number:011}",
        "pool": "duel",
        "rated": True,
        "started": "2026-01-01T00:00:00.000Z",
    }
    return Record(
        v=VERSION,
        players=list(players),
        places=game.places,
        reason=game.reason,
        rules=rules.options(),
        clock=Clock(1000, 10000),
        commit=commitment(seed),
        seed=seed,
        favoured=game.favoured,
        rounds=scribe.rounds,
        **defaults | fields,
    )
