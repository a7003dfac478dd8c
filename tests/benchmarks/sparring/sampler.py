"""Monte Carlo: imagines thirty deals, and makes the move that comes out right in most of them."""

import random

from arena.bots import LIAR, run


def play(turn):
    unseen = sum(turn.counts) - len(turn.dice)
    deals = [[*turn.dice, *random.choices(range(1, 7), k=unseen)] for _ in range(30)]

    def true_in(bid):
        return sum(sum(die in (1, bid.face) for die in deal) >= bid.quantity for deal in deals)

    scores = {bid: true_in(bid) for bid in turn.raises()[:15]}
    if turn.bid:
        scores[LIAR] = len(deals) - true_in(turn.bid)
    return max(scores, key=lambda move: scores[move] + random.random())


if __name__ == "__main__":
    run(play)
