"""An account uploads copies of the bot that five others have, and keeps the luckiest. What does it gain?"""

from typing import NamedTuple

import numpy as np

from arena.core.standing import listed
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Game, Kind, Results
from arena.results.ratings.selection import Selection

EQUALS, COPIES = 5, 30
TO_SETTLE = 200
"""A new version plays flat out until its margin is 50 points."""
IN_AN_HOUR = 1460
"""At the default pace, which starts at 60 a minute and slows down."""
NAMES = [f"equal{number}@1" for number in range(EQUALS)] + [
    f"ann@{number}" for number in range(1, COPIES + 1)
]


class Luck(NamedTuple):
    """Means over the trials. A lead is over the mean rating of the others."""

    lead_when_picked: float
    lead: float
    margin: float
    """Of its 95% interval."""
    first: float
    """How often it is listed first."""
    apart: float
    """How often its interval lies above the mean of the others."""


def luck_of_copies(trials, copies=COPIES):
    rng = np.random.default_rng(0)
    return Luck(*np.mean([_trial(rng, copies) for _ in range(trials)], axis=0).round(3).tolist())


def _trial(rng, copies):
    """With fewer `copies`, it picks among only the last so many, and with 1 it has no choice."""
    results = Results()
    for name in NAMES:
        results.number(name)
    for copy in range(EQUALS, len(NAMES)):
        _play(rng, results, copy, TO_SETTLE)
    rows = rank(results, Selection(), with_runoff=False)
    picked = max((row for row in rows if row.name in NAMES[-copies:]), key=lambda row: row.rating)
    _play(rng, results, NAMES.index(picked.name), IN_AN_HOUR)
    versions = {name: "duel" if name == picked.name or "equal" in name else "" for name in NAMES}
    rows = listed(rank(results, Selection(versions=versions), with_runoff=False), "account")
    (own,) = (row for row in rows if row.account == "ann")
    others = np.mean([row.rating for row in rows if row is not own])
    return (
        picked.rating - others,
        own.rating - others,
        own.high - own.rating,
        own is rows[0],
        own.low > others,
    )


def _play(rng, results, copy, matches):
    """All six accounts play about so many matches. They are equal, so the first that is drawn wins."""
    tables = rng.permuted(np.tile([*range(EQUALS), copy], (3 * matches, 1)), axis=1)[:, :2]
    columns = results.columns[Kind("duel", True, Game(2))]
    columns.entries.frombytes(tables.astype(np.intc).tobytes())
    columns.places += bytes([1, 2]) * len(tables)
    columns.started.extend(range(len(columns.started), len(columns.started) + len(tables)))
    columns.deals.extend([0] * len(tables))
