"""Misleads first: its first bid of a round is usually on its worst face, and the later ones are honest."""

import random

from arena.bots import LIAR, run


def play(turn):
    options = turn.raises()[:6]
    if not options or (turn.bid and turn.chance() < 0.3):
        return LIAR
    first = all(seat != turn.seat for seat, _ in turn.history)
    decoys = [bid for bid in options if bid.face != 1 and turn.chance(bid) > 0.45]
    if first and decoys and random.random() < 0.7:
        return min(decoys, key=turn.chance)
    return random.choices(options, [turn.chance(bid) ** 4 + 1e-9 for bid in options])[0]


if __name__ == "__main__":
    run(play)
