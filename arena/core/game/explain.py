"""Rules and bids in plain ASCII English, for people."""

from collections.abc import Iterable, Iterator

from arena.core.game.hands import Claim
from arena.core.game.moves import Sum, Wager
from arena.core.game.rules import LAST_EXACT_ROUND, Rules
from arena.text import plural

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_HANDS = {
    "pair": "a pair of {}s",
    "two-pairs": "two pairs, {}s and {}s",
    "three": "three {}s",
    "straight": "a straight to {}",
    "full-house": "a full house, {}s over {}s",
    "four": "four {}s",
    "five": "five {}s",
}
_RAISES = {
    "standard": "A raise is a higher quantity of any face, or the same quantity of a higher face.",
    "climb": "In a raise neither the quantity nor the face may fall, and at least one must rise.",
    "reset": "A raise is more of the same face, or any quantity of a higher face; the face never falls.",
}
_WILD_WHEN = {
    "always": "",
    "until-loss": " until somebody loses a die",
    "after-loss": " once somebody has lost a die",
}


def say(wager: Wager) -> str:
    """`three 4s`, `a sum of 7`, `a full house, 3s over 2s`."""
    if isinstance(wager, Claim):
        return _HANDS[wager.hand].format(*wager.faces)
    if isinstance(wager, Sum):
        return f"a sum of {wager.total}"
    return f"{_in_words(wager.quantity)} {wager.face}{'' if wager.quantity == 1 else 's'}"


def say_dice(dice: Iterable[int]) -> str:
    return " ".join(map(str, dice))


def explain(rules: Rules) -> list[str]:
    """The whole rule set for a newcomer, one point an item."""
    return [*(_common_hand(rules) if rules.game == "common" else _single_hand(rules)), *_dice(rules)]


def _in_words(number: int) -> str:
    """Digits will not do for a quantity: `13 4s` reads as one number."""
    if number < len(_UNITS):
        return _UNITS[number]
    if number < 100:
        tens, units = divmod(number, 10)
        return _TENS[tens - 2] + (f"-{_UNITS[units]}" if units else "")
    hundreds, rest = divmod(number, 100)
    return f"{_in_words(hundreds)} hundred" + (f" and {_in_words(rest)}" if rest else "")


def _single_hand(rules: Rules) -> Iterator[str]:
    yield (
        f"Each player starts with {plural(rules.start_dice, 'die', 'dice')}. "
        "Every round, all players roll and see only their own."
    )
    only_sums = rules.sum_round and rules.start_dice == 1
    if not only_sums:
        yield "A bid such as three 4s says that at least three of all the dice on the table show a 4."
        yield from _wilds(rules)
    yield "The opener must bid. Then each player in turn raises the bid or calls it a lie."
    if not only_sums:
        yield from _raises(rules)
    yield (
        "A call shows all the dice. If the bid is met, even exactly, the caller loses a die; "
        "if not, the bidder does. The loser opens the next round."
    )
    if rules.exact:
        yield (
            f"Up to round {LAST_EXACT_ROUND} you may instead call the bid exactly right. If it is, nobody "
            f"loses a die and you regain one, up to {rules.start_dice}; if not, you lose one. You open next."
        )
    if rules.reroll:
        yield (
            "With a bid you may show some of your hidden dice and reroll the rest, at least one of each. "
            "Shown dice stay as they are and still count. You bid before you see the new dice."
        )
    if rules.palifico:
        yield from _palifico(rules)
    if rules.sum_round:
        yield (
            "While every player has just one die, a bid says that the dice add up to at least that much, "
            "and must rise. Ones count 1." + (" This replaces a palifico round." if rules.palifico else "")
        )
    yield "A player with no dice is out. The last one with dice wins."


def _wilds(rules: Rules) -> Iterator[str]:
    if rules.wild == "never":
        yield "Nothing is wild: a 1 counts only as a 1, and is the lowest face."
        return
    when = _WILD_WHEN.get(rules.wild, f" up to and including round {rules.wild.rpartition('-')[2]}")
    if not rules.bid_ones:
        on_ones = "Nobody may bid on 1s while they are wild."
    elif rules.raise_ == "perudo":
        on_ones = "A bid on 1s counts only the 1s."
    else:
        on_ones = "A bid on 1s counts only the 1s, and 1 is the lowest face."
    yield f"Ones are wild{when}: they count as any face. {on_ones}"


def _raises(rules: Rules) -> Iterator[str]:
    yield _RAISES["standard" if rules.raise_ == "perudo" else rules.raise_]
    if rules.raise_ == "perudo" and rules.wild != "never":
        yield (
            "Wild 1s are the exception: no round opens on them, moving to them needs half the quantity, "
            "rounded up, and leaving them needs double plus one."
        )


def _palifico(rules: Rules) -> Iterator[str]:
    yield (
        "The first time a player drops to one die, they open a palifico round: "
        "nothing is wild, and every bid must keep the opening face, which may be 1."
    )
    if not rules.palifico_two:
        yield "There is no palifico round when only two players are left."
    if rules.exact and not rules.palifico_exact:
        yield "Nobody may call a bid exactly right in a palifico round."


def _common_hand(rules: Rules) -> Iterator[str]:
    yield f"One cup of five dice goes round. Each player starts with {plural(rules.counters, 'counter')}."
    yield "The opener rolls, looks, and claims a poker hand, true or not."
    yield (
        "The next player calls the claim a lie, or accepts it without having seen the dice. "
        "Having accepted, they look, may reroll any of the dice once, and must claim a higher hand. "
        "Everybody learns how many dice were rerolled."
    )
    yield (
        "Hands rise: pair, two pairs, three of a kind, straight, full house, four of a kind, five of a kind. "
        "Sixes are high, nothing is wild, spare dice do not count, and a full house ranks by its three first."
    )
    yield "Five 6s is the highest claim, and must be called a lie."
    yield (
        "A call shows the dice. If they are at least as good as the claim, the caller loses a counter; "
        "if not, the claimer does. The loser opens the next round."
    )
    yield "A player with no counters is out. The last one with counters wins."


def _dice(rules: Rules) -> Iterator[str]:
    if len(set(rules.weights)) > 1:
        weights = ", ".join(map(str, rules.weights))
        yield f"The dice are weighted: the chances of the faces 1 to 6 are {weights} in {sum(rules.weights)}."
    if rules.loaded:
        yield (
            f"One of each player's dice is loaded: one face has {rules.loaded} times its usual weight. "
            "That face is drawn once a match, and only the die's owner is told it."
        )
    if rules.reveal == "one-by-one":
        yield "When the dice are shown, they are shown one by one. The outcome is the same."
