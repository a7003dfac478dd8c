"""Leaves no room: jumps to the highest bid that is likelier true than not, and calls when there is none."""

from arena.bots import LIAR, RAISE, run


def play(turn):
    if sound := [bid for bid in turn.raises() if turn.chance(bid) > 0.5]:
        return sound[-1]
    return RAISE if "raise" in turn.can and turn.chance() > 0.75 else LIAR


if __name__ == "__main__":
    run(play)
