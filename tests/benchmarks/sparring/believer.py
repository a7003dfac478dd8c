"""Takes the others at their word: each face that they bid stands for a die of that face in their cups."""

from math import comb

from arena.bots import LIAR, run


def belief(turn, bid):
    unseen = sum(turn.counts) - len(turn.dice)
    said = sum(seat != turn.seat and earlier.face == bid.face for seat, earlier in turn.history)
    trusted = min(said, unseen // 2)
    needed = bid.quantity - trusted - sum(die in (1, bid.face) for die in turn.dice)
    rest, p = unseen - trusted, 1 / 6 if bid.face == 1 else 1 / 3
    return sum(comb(rest, k) * p**k * (1 - p) ** (rest - k) for k in range(max(needed, 0), rest + 1))


def play(turn):
    best = max(turn.raises()[:12], key=lambda bid: (round(belief(turn, bid), 1), bid), default=None)
    if turn.bid and (best is None or 1 - belief(turn, turn.bid) > belief(turn, best)):
        return LIAR
    return best


if __name__ == "__main__":
    run(play)
