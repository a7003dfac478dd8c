"""Whether `analyze --opponent` names a planted flaw, and its advice wins: python -m tests.benchmarks.rivals

Each bot is the solver with one flaw. Given `BOT [HABIT]`, this plays as that bot, with the habit's advice.
"""

import json
import random
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.bots import LIAR, Bid, run
from tests.support.flawed import is_first_bid, likeliest, naming_its_best_face, solved
from tests.support.tools import arena

MATCHES = 200


def calls_early(turn, rng):
    return LIAR if turn.bid and turn.chance() < 0.75 else solved(turn, rng)


def calls_late(turn, rng):
    move = solved(turn, rng)
    return likeliest(turn) or LIAR if move is LIAR and turn.chance() > 0 else move


def opens_high(turn, rng):
    return solved(turn, rng) if turn.bid else turn.raises()[len(turn.raises()) * 2 // 3]


def overbids(turn, rng):
    move = solved(turn, rng)
    return rng.choice(turn.raises()[6:12] or [move]) if turn.bid and move is not LIAR else move


BOTS = {
    "names-its-best-face": (naming_its_best_face, "house-reader", "readable"),
    "calls-early": (calls_early, "house-odds", "calls-early"),
    "calls-late": (calls_late, "house-reader", "calls-late"),
    "opens-high": (opens_high, "house-odds", "opens-high"),
    "overbids": (overbids, "house-bluffer", "overbids"),
    "sound": (solved, "house-reader house-odds house-bluffer", None),
}
"""Each with the rivals that it meets, and the kind of habit to be named."""


def advised(habit, turn, move, rng):
    """The move that the habit's advice makes of the bot's own."""
    kind = habit["kind"]
    if kind == "readable" and is_first_bid(turn, move):
        average = round(sum(turn.counts) / 3)
        bids = [Bid(max(low.quantity, average), low.face) for low in turn.offer.smallest_raises()]
        return rng.choice([bid for bid in bids if bid.face > 1 and turn.chance(bid) >= 0.25] or [move])
    if kind == "calls-early" and move is LIAR and turn.chance() >= habit["odds"]:
        return likeliest(turn) or LIAR
    if kind == "calls-late" and turn.bid and turn.chance() < habit["odds"]:
        return LIAR
    if kind == ("overbids" if turn.bid else "opens-high") and move is not LIAR and turn.chance(move) < 0.35:
        return likeliest(turn)
    return move


def play(name, habit=None):
    rng, habit = random.Random(0), habit and json.loads(habit)

    def choose(turn):
        move = BOTS[name][0](turn, rng)
        return advised(habit, turn, move, rng) if habit else move

    run(choose, argv=[])


def command(*args):
    return shlex.join([sys.executable, "-m", "tests.benchmarks.rivals", *args])


def result(*args):
    return json.loads(arena(*args, "--json").stdout)


def main(folder):
    for name, (_, rivals, planted) in BOTS.items():
        for rival in rivals.split():
            log = Path(folder, f"{name}-{rival}.jsonl")
            result("match", f"old={command(name)}", rival, "--matches", MATCHES, "--no-clock", "--log", log)
            found = result("analyze", log, "--player", "old", "--opponent", rival)
            named = [habit["kind"] for habit in found["habits"]]
            line = f"{name} won {found['wins']} against {rival}; planted {planted}, named {named}"
            if named:
                new = command(name, json.dumps({key: found["habits"][0][key] for key in ("kind", "odds")}))
                test = result(
                    "match", f"new={new}", f"old={command(name)}", "--sprt", "--against", rival, "--no-clock"
                )
                line += f"; with the advice: {test['sprt']['verdict']}"
            print(line, flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        play(*sys.argv[1:])
    else:
        with TemporaryDirectory() as temporary:
            main(temporary)
