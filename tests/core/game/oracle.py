"""The rules stated a second time, slowly and with none of the engine's logic, to judge the engine by."""

from collections import Counter
from functools import cache
from itertools import product
from math import ceil

from arena.core.game.hands import Claim
from arena.core.game.moves import Action, Bid, Reroll, Sum

FACES = range(1, 7)
HANDS = ["pair", "two-pairs", "three", "straight", "full-house", "four", "five"]


def needs(hand, faces):
    """The dice that make a hand, or None if there is no such hand."""
    match hand, faces:
        case "two-pairs", (high, low) if high > low:
            return [high, high, low, low]
        case "full-house", (three, two) if three != two:
            return [three] * 3 + [two] * 2
        case "straight", (top,) if top >= 5:
            return list(range(top - 4, top + 1))
        case "pair" | "three" | "four" | "five", (face,):
            return [face] * {"pair": 2, "three": 3, "four": 4, "five": 5}[hand]
    return None


CLAIM_DICE = {
    "-".join([hand, *map(str, faces)]): Counter(needs(hand, faces))
    for hand in HANDS
    for faces in [*product(FACES), *product(FACES, FACES)]
    if needs(hand, faces)
}
CLAIM_NAMES = list(CLAIM_DICE)


def best_hand(dice):
    have = Counter(dice)
    return next((name for name in reversed(CLAIM_NAMES) if CLAIM_DICE[name] <= have), "nothing")


def beats(rule, old, new):
    (q, f), (new_q, new_f) = (old.quantity, old.face), (new.quantity, new.face)
    if rule == "perudo" and (f == 1) != (new_f == 1):
        return new_q >= ceil(q / 2) if new_f == 1 else new_q > 2 * q
    return {
        "standard": (new_q, new_f) > (q, f),
        "perudo": (new_q, new_f) > (q, f),
        "climb": new_q >= q and new_f >= f and new != old,
        "reset": (new_f, new_q) > (f, q),
        "palifico": new_f == f and new_q > q,
    }[rule]


@cache
def legal_wagers(rule, kind, wild, bid_ones, in_play, last):
    """From the smallest."""
    if kind == "common":
        return tuple(map(Claim.parse, CLAIM_NAMES[CLAIM_NAMES.index(str(last)) + 1 if last else 0 :]))
    if kind == "sum":
        return tuple(Sum(n) for n in range(in_play, 6 * in_play + 1) if not last or n > last.total)
    if kind == "palifico":
        rule = "palifico"
    elif rule == "perudo" and not wild:
        rule = "standard"
    no_ones = (wild and not bid_ones) or (rule == "perudo" and not last)
    bids = (Bid(q, f) for q in range(1, in_play + 1) for f in FACES if f > 1 or not no_ones)
    return tuple(bid for bid in bids if not last or beats(rule, last, bid))


class Oracle:
    """Follows a match. It is told the moves and the dice, and works out everything else."""

    def __init__(self, rules, seats, opener):
        self.rules = rules
        self.counts = [rules.counters if rules.game == "common" else rules.start_dice] * seats
        self.out = []
        self.round = 0
        self.lost = False
        self.had_palifico = set()
        self.begin(opener, dropped=None)

    @property
    def playing(self):
        return [seat for seat in range(len(self.counts)) if seat not in self.out]

    @property
    def places(self):
        order = self.out + self.playing if len(self.playing) == 1 else self.out
        seats = len(self.counts)
        return [seats - order.index(seat) if seat in order else 0 for seat in range(seats)]

    def first_from(self, seat):
        return min(self.playing, key=lambda other: (other - seat) % len(self.counts))

    def begin(self, opener, dropped):
        rules = self.rules
        self.round += 1
        self.turn = self.first_from(opener)
        self.last = self.bidder = None
        self.stage = "must claim"
        self.shown = [Counter() for _ in self.counts]
        self.kind = "common" if rules.game == "common" else "normal"
        if rules.palifico and dropped is not None and dropped not in self.had_palifico:
            self.had_palifico.add(dropped)
            if rules.palifico_two or len(self.playing) > 2:
                self.kind = "palifico"
        if rules.sum_round and all(self.counts[seat] == 1 for seat in self.playing):
            self.kind = "sum"
        modes = {"always": True, "never": False, "until-loss": not self.lost, "after-loss": self.lost}
        wild = modes[rules.wild] if rules.wild in modes else self.round <= int(rules.wild.split("-")[2])
        self.wild = wild and self.kind == "normal"

    def wagers(self):
        rules = self.rules
        return legal_wagers(rules.raise_, self.kind, self.wild, rules.bid_ones, sum(self.counts), self.last)

    def verbs(self):
        rules, verbs = self.rules, set()
        if self.wagers():
            verbs |= {"raise", {"common": "claim", "sum": "sum"}.get(self.kind, "bid")}
        if self.kind == "common":
            offered = {"liar", "accept"} if self.wagers() else {"liar"}
            return verbs | {"offered": offered, "accepted": {"reroll"}, "must claim": set()}[self.stage]
        if self.last:
            verbs.add("liar")
            if rules.exact and self.round <= 200 and (rules.palifico_exact or self.kind != "palifico"):
                verbs.add("exact")
        if rules.reroll and self.wagers() and self.counts[self.turn] - self.shown[self.turn].total() >= 2:
            verbs.add("reroll")
        return verbs

    def allows(self, move, cups):
        if isinstance(move, Action):
            return move.value in self.verbs()
        if not isinstance(move, Reroll):
            return move in self.wagers()
        if "reroll" not in self.verbs():
            return False
        if self.kind == "common":
            return move.bid is None and Counter(move.keep) < Counter(cups[0])
        hidden = Counter(cups[self.turn]) - self.shown[self.turn]
        return move.bid in self.wagers() and Counter() < Counter(move.keep) < hidden

    def play(self, move, cups):
        """What was found and who lost, if the move ends the round."""
        if move in (Action.LIAR, Action.EXACT):
            return self.call(move, [die for cup in cups for die in cup])
        if move is Action.ACCEPT:
            self.stage = "accepted"
        elif isinstance(move, Reroll) and self.kind == "common":
            self.stage = "must claim"
        else:
            if isinstance(move, Reroll):
                self.shown[self.turn].update(move.keep)
                move = move.bid
            self.last, self.bidder = self.wagers()[0] if move is Action.RAISE else move, self.turn
            self.pass_on()
        return None

    def pass_on(self):
        self.turn = self.first_from(self.turn + 1)
        self.stage = "offered" if self.last else "must claim"

    def call(self, move, dice):
        if self.kind == "common":
            found = best_hand(dice)
            spare = ["nothing", *CLAIM_NAMES].index(found) - 1 - CLAIM_NAMES.index(str(self.last))
        elif self.kind == "sum":
            found = sum(dice)
            spare = found - self.last.total
        else:
            found = sum(die == self.last.face or (self.wild and die == 1) for die in dice)
            spare = found - self.last.quantity
        if move is Action.EXACT:
            loser = self.turn if spare else None
        else:
            loser = self.bidder if spare < 0 else self.turn
        self.settle(loser)
        return found, loser

    def settle(self, loser, forfeit=False):
        if loser is None:
            self.counts[self.turn] += self.counts[self.turn] < self.rules.start_dice
        else:
            self.lost = True
            self.counts[loser] -= 1
            if loser in self.playing and (forfeit or self.counts[loser] == 0):
                self.out.append(loser)
        for seat in self.out:
            self.counts[seat] = 0
        if len(self.playing) > 1:
            dropped = loser if loser is not None and self.counts[loser] == 1 else None
            self.begin(self.turn if loser is None else loser, dropped)

    def leave(self, seat):
        self.out.append(seat)
        if seat == self.turn:
            self.pass_on()
