"""The pub rule of thumb: expect a third of the unseen dice, and bid the face that you hold most of."""

from arena.bots import LIAR, Bid, run


def expected(turn, face):
    unseen = sum(turn.counts) - len(turn.dice)
    return sum(die in (1, face) for die in turn.dice) + unseen / (6 if face == 1 else 3)


def play(turn):
    if turn.bid and turn.bid.quantity > expected(turn, turn.bid.face) + 0.7:
        return LIAR
    face = max(range(6, 1, -1), key=lambda face: expected(turn, face))
    if not turn.bid:
        return Bid(max(1, int(expected(turn, face)) - 1), face)
    return next((bid for bid in turn.raises() if bid.face == face), LIAR)


if __name__ == "__main__":
    run(play)
