"""Whole matches played at random, straight on the engine."""

import random

from arena.core.game.dice import Draws, commitment, derive_seed, without
from arena.core.game.moves import Action, Reroll
from arena.core.game.rules import Rules, RulesError
from arena.core.record import VERSION, Record, Step, TimeControl
from arena.core.referee.recorder import Recorder

_BEGIN = Draws.__init__


def rig_draws(patch, seed_for):
    """Have each stream of draws take the seed `seed_for(seed, purpose, round, seat)`."""

    def begin(draws, seed, purpose, round_number=0, seat=0):
        _BEGIN(draws, seed_for(seed, purpose, round_number, seat), purpose, round_number, seat)

    patch.setattr(Draws, "__init__", begin)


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


def random_rules(rng):
    """Any valid set of options."""
    while True:
        options = {
            "reveal": rng.choice(["together", "one-by-one"]),
            "weights": rng.choice([(1,) * 6, tuple(rng.randrange(5) for _ in range(6))]),
        }
        if rng.random() < 0.15:
            options |= {"game": "common", "wild": "never", "counters": rng.randint(1, 4)}
        else:
            wilds = ["always", "never", "until-loss", "after-loss", f"until-round-{rng.randint(1, 6)}"]
            options |= {
                "start_dice": rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 10]),
                "wild": rng.choice(wilds),
                "raise": rng.choice(["standard", "climb", "reset", "perudo"]),
                "loaded": rng.choice([0, rng.randint(2, 100)]),
            }
            flags = ("bid_ones", "exact", "palifico", "palifico_two", "palifico_exact", "sum_round", "reroll")
            options |= {flag: rng.random() < 0.65 for flag in flags}
        try:
            return Rules.from_options(options)
        except RulesError:
            continue


def random_mishap(game, rng):
    """A fault of the seat on turn, or the leaving of any seat that is playing."""
    if rng.random() < 0.8:
        return Step(game.turn, "fault", 11000, reason=rng.choice(["timeout", "illegal"]))
    seat = rng.choice([seat for seat, place in enumerate(game.places) if not place])
    return rng.choice([Step(seat, "resign", 0), Step(seat, "forfeit", 0, reason="disconnect")])


def random_record(rules, players=("alice", "bob"), number=0, mishaps=0, choose=random_move, **fields):
    """A record that verifies, the same for the same arguments. `mishaps` is their chance at each turn."""
    rng = random.Random(number)
    seed = derive_seed("test", number)
    recorder = Recorder(rules, len(players), seed)
    recorder.start()
    game = recorder.game
    while not game.over:
        if mishaps and rng.random() < mishaps:
            step = random_mishap(game, rng)
            (recorder.fault if step.action == "fault" else recorder.leave)(step)
        else:
            recorder.play(choose(game.view(), rng), rng.randrange(20))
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
        clock=TimeControl(1000, 10000),
        commit=commitment(seed),
        seed=seed,
        favoured=game.favoured,
        rounds=recorder.rounds,
        **defaults | fields,
    )


def longest_record(rules, seats, **fields):
    """Every bid is made in every round."""

    def least_raise(view, _):
        return view.raises()[0] if "bid" in view.can else Action("liar")

    return random_record(rules, [f"seat{seat}" for seat in range(seats)], choose=least_raise, **fields)
