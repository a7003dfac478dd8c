"""A best response in plain Python that shares no code with the arena, to check the arena's against."""

from itertools import product

CALL = "call"


def best_gain(policy, theirs=1, ours=1, *, we_open, wild=True):
    """Our mean gain in one round with standard raises.

    `policy(hand, bids)` gives the other seat's chances by move. A move is (quantity, face) or CALL.
    """
    bids = list(product(range(1, theirs + ours + 1), range(1, 7)))

    def true(bid, dice):
        return sum(die == bid[1] or (wild and die == 1) for die in dice) >= bid[0]

    def we_move(hand, said, weights):
        gains = [they_move(hand, (*said, bid), weights) for bid in bids if not said or bid > said[-1]]
        if said:
            gains.append(sum(w * (-1 if true(said[-1], hand + cup) else 1) for cup, w in weights.items()))
        return max(gains)

    def they_move(hand, said, weights):
        gain, raises = 0, {}
        for cup, weight in weights.items():
            for move, chance in policy(tuple(sorted(cup)), said).items():
                if move == CALL:
                    gain += weight * chance * (1 if true(said[-1], hand + cup) else -1)
                else:
                    raises.setdefault(move, {})[cup] = weight * chance
        return gain + sum(we_move(hand, (*said, bid), left) for bid, left in raises.items())

    deals = dict.fromkeys(product(range(1, 7), repeat=theirs), 6**-theirs)
    first = we_move if we_open else they_move
    return sum(first(hand, (), deals) for hand in product(range(1, 7), repeat=ours)) / 6**ours


def exploitability(policy, **options):
    """At one die each."""
    return sum(best_gain(policy, we_open=opens, **options) for opens in (True, False)) / 2
