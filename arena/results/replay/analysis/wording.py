"""A habit in plain words: what it is, the evidence, and what to do about it."""

from arena.results.replay.analysis.cases import LONG_SHOT, Kind
from arena.results.replay.analysis.costs import Cost
from arena.results.replay.analysis.report import Example, Habit, Tells
from arena.text import plural

_RAISING = "The likeliest raise would have lost"
_WORDS = {
    "calls-early": (
        "it calls too early",
        "it called a bid whose odds were {odds} or more",
        _RAISING,
        "Call only a bid whose odds are under {odds}, and otherwise make the likeliest raise.",
    ),
    "never-bluffs": (
        "it never bluffs, and calls instead",
        "it had no safe raise, and called a bid whose odds were {odds} or more",
        _RAISING,
        "Bluff with the likeliest raise, and call only a bid whose odds are under {odds}.",
    ),
    "calls-late": (
        "it calls too late",
        "it let a bid pass whose odds were under {odds}",
        "A call would have lost",
        "Call every bid whose odds are under {odds}.",
    ),
    "overbids": (
        "it overbids when a safer raise is open",
        "it raised to a bid with odds under {long_shot} and had a far likelier one",
        _RAISING,
        "Bluff less, or with bids that are nearer the truth.",
    ),
    "opens-high": (
        "it opens with unlikely bids",
        "it opened with a bid whose odds were under {long_shot}",
        "The likeliest opening would have lost",
        "Open lower, or on a face that it holds.",
    ),
    "exact-calls": (
        "it calls exact too often",
        "it called a bid exact",
        "A plain call or the likeliest raise would have lost",
        "Call exact only where that is likelier than both a lie and the best raise.",
    ),
    "readable": (
        "its bids give its dice away",
        "it made bids that let an opponent bid and call better than the odds",
        "Had its bids told nothing, it would have lost",
        "Pick the face of every bid at random, and raise it at least to what the table holds on average: a "
        "third of the dice where ones are wild, or else a sixth. Pass over wild ones, and odds under 25%.",
    ),
    "faults": (
        "it gives dice away by faults",
        "it ran out of time, played illegally, crashed or resigned",
        "Fair play of those rounds would have lost",
        "Run arena check on it, and list the causes with arena replay --faults.",
    ),
}


def describe_habit(
    kind: Kind,
    cost: Cost,
    example: Example,
    *,
    one_die: bool | None,
    rounds: int,
    odds: float | None,
    never_bluffs: bool,
    tells: Tells,
) -> Habit:
    """`rounds` are all those in which the habit could arise: with one die, with more, or if None with any."""
    name = "never-bluffs" if never_bluffs and kind == "calls-early" else kind
    title, when, instead, advice = (
        text.format(odds=f"{odds or 0:.0%}", long_shot=f"{LONG_SHOT:.0%}") for text in _WORDS[name]
    )
    if never_bluffs and kind == "readable":
        name, title = "never-bluffs", f"it never bluffs, so {title}"
    tell, best, lacks = "", tells.best, tells.lacks
    if kind == "readable" and best.share and lacks.hits < lacks.expected_hits / 2:
        advice = advice.replace("every bid", "its first bid in each round")
        tell = (
            f" Its first bid names its best face {best.share:.0%} of the time ({best.expected:.0%} by "
            f"chance), and a face that it lacks {lacks.share:.0%} of the time ({lacks.expected:.0%})."
        )
    scope = {None: "", True: " with one die", False: " with more than one die"}[one_die]
    lost = f"lost {cost.lost:,} dice"
    if kind == "exact-calls":
        lost += " more than it won back"
    per_100 = plural(dice, "die", "dice") if (dice := round(100 * cost.saved / rounds)) else "under one die"
    if one_die and kind != "faults":
        advice = f"With one die, {advice[0].lower()}{advice[1:]}"
    return Habit(
        kind=name,
        one_die=bool(one_die),
        title=f"It fails with one die left: {title}" if one_die else title.capitalize(),
        evidence=(
            f"In {cost.rounds:,} rounds{scope} {when}, and {lost}. "
            f"{instead} about {cost.lost - round(cost.saved):,}, "
            f"so this costs {per_100} in every 100 rounds{scope}.{tell}"
        ),
        advice=advice,
        rounds=cost.rounds,
        lost=cost.lost,
        cost=round(cost.saved),
        cost_per_round=round(cost.saved / rounds, 4),
        odds=odds,
        example=example,
    )
