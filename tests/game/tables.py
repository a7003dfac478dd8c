"""Games in a chosen position, with moves written as on the wire."""

from arena.game.engine import new_game
from arena.game.events import Revealed
from arena.game.presets import parse_rules
from arena.protocol.lines import parse_cups, parse_line
from arena.protocol.moves import parse_move


def table(rules, cups, seats=2):
    """Round 1, opened by seat 0, with cups such as `1,3/2,2`. `seats` is for the common-hand game."""
    rules, cups = parse_rules(rules), parse_cups(cups)
    game = new_game(rules, seats if rules.game == "common" else len(cups), "seed")
    if rules.game == "single":
        game.counts = tuple(map(len, cups))
    game._begin_round(0)
    return deal(game, cups)


def deal(game, cups):
    """Swap the dice of a round that has just begun."""
    game.cups = parse_cups(cups) if isinstance(cups, str) else cups
    if game.kind == "common":
        game._as_claimed = game.cups
        game._set_stage(game.offer.can)
    else:
        game._first_die = [cup[0] if cup else 0 for cup in game.cups]
        game._look()
    return game


def play(game, *lines):
    """The events of these moves."""
    return [event for line in lines for event in game.play(parse_move(parse_line(line)))]


def showdown(game, *lines):
    return next(event for event in play(game, *lines) if isinstance(event, Revealed))
