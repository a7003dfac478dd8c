"""Games in a chosen position, with moves written as on the wire."""

from arena.core.game import new_game
from arena.core.game.events import Revealed
from arena.core.game.presets import parse_rules
from arena.core.protocol.lines import parse_line
from arena.core.protocol.moves import parse_move


def parse_cups(text):
    return tuple(() if cup == "-" else tuple(map(int, cup.split(","))) for cup in text.split("/"))


def table(rules, cups, seats=2):
    """Round 1, opened by seat 0, with cups such as `1,3/2,2`. `seats` is for the common-hand game."""
    rules, cups = parse_rules(rules), parse_cups(cups)
    game = new_game(rules, seats if rules.game == "common" else len(cups), "seed")
    game.start_at(cups, any_loss=False)
    return game


def deal(game, cups):
    game.set_cups(parse_cups(cups))
    return game


def play(game, *lines):
    """The events of these moves."""
    return [event for line in lines for event in game.play(parse_move(parse_line(line)))]


def showdown(game, *lines):
    return next(event for event in play(game, *lines) if isinstance(event, Revealed))
