"""Bots with planted flaws, and their matches against one that plays the odds."""

import random
from functools import cache

from arena.bots.house.by_name import house_bot
from arena.bots.solver.strategy import advice
from arena.core.game.dice import derive_seed
from arena.core.game.moves import LIAR, RAISE, tally
from arena.core.game.odds import chance
from arena.core.game.presets import parse_rules
from arena.sim.matches import Entrant, Table
from tests.support.games import random_move, random_record
from tests.support.logs import as_logged


def likeliest(view):
    return max(view.offer.smallest_raises(), key=lambda wager: chance(view, wager), default=None)


def calling_under(odds):
    def play(view, _):
        doubts = "liar" in view.can and chance(view, view.bid) < odds
        return LIAR if doubts else likeliest(view) or LIAR

    return play


def bidding_from(odds):
    def play(view, _):
        wager = likeliest(view)
        return wager if wager and (not view.bid or chance(view, wager) >= odds) else LIAR

    return play


def at_one_die(flaw):
    return lambda view, rng: (flaw if len(view.dice) == 1 else plain)(view, rng)


def opening_high(view, rng):
    return plain(view, rng) if view.bid else view.raises()[len(view.raises()) * 2 // 3]


def is_first_bid(view, move):
    return move is not LIAR and all(seat != view.seat for seat, _ in view.history)


def naming_its_best_face(view, rng):
    move = solved(view, rng)
    if not is_first_bid(view, move):
        return move
    return max(
        view.offer.smallest_raises(), key=lambda bid: (tally(bid, view.dice, view.wild), chance(view, bid))
    )


def solved(view, rng):
    percents = advice(view)
    return rng.choices([*percents], [*percents.values()])[0]


plain = calling_under(0.5)
FLAWS = {
    "none": plain,
    "solved": solved,
    "names its best face": naming_its_best_face,
    "patient": calling_under(0.01),
    "calls too early": calling_under(0.75),
    "calls everything": calling_under(2),
    "never bluffs": bidding_from(0.5),
    "bids only what it holds": bidding_from(1),
    "opens too high": opening_high,
    "calls at one die": at_one_die(calling_under(2)),
    "raises at one die": at_one_die(lambda view, _: RAISE if "raise" in view.can else LIAR),
    "guesses at one die": at_one_die(random_move),
}


@cache
def matches(flaw, count, rules="classic", seats=2, rival=plain):
    """`ann` has the flaw, and seat 0."""

    def choose(view, rng):
        return (rival if view.seat else FLAWS[flaw])(view, rng)

    names = ["ann", "bob", "cy", "di"][:seats]
    return [as_logged(random_record(parse_rules(rules), names, n, choose=choose)) for n in range(count)]


def against_reader(flaw, count):
    """The same against house-reader, which learns from each match. Its name here is `reader`."""
    rng, rules, moves, records = random.Random(0), parse_rules("classic"), [], []

    def noted(strategy):
        return lambda turn: moves.append(strategy(turn)) or moves[-1]

    read, hear = house_bot("house-reader")
    seated = [
        Entrant("ann", noted(lambda turn: FLAWS[flaw](turn, rng))),
        Entrant("reader", noted(read), hear),
    ]
    for n in range(1000, 1000 + count):
        Table(rules, seated, derive_seed("test", n)).let_bots_play()
        records.append(as_logged(random_record(rules, ["ann", "reader"], n, choose=lambda *_: moves.pop(0))))
    return records
