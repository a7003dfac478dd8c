"""The places that a final's matches give. Its podium, its standings and its season all have these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, permutations

from msgspec.structs import replace

from arena.core.record import Result
from arena.core.standing import ANCHOR_RATING, Standing, TieBreak, listed, shared_places
from arena.results.ratings.bracket import FINAL, losers_place

_UNKNOWN = 1200
"""About the margin of a rating that rests on no match."""

Above = Counter[tuple[str, str]]
"""How often the first entry finished above the second."""


def absentees(matches: Iterable[Result]) -> set[str]:
    """Return those, in lower case, who were absent from most of these matches of theirs."""
    balance = Counter[str]()
    for result in matches:
        for seat, name in enumerate(result.players):
            balance[name.lower()] += 1 if seat in result.absent else -1
    return set(+balance)


def knockout_places(
    pool: str, rated: Sequence[Standing], matches: Iterable[Result], is_void: Callable[[str], bool]
) -> list[Standing]:
    """Place each entrant by how far it got. Those behind a void one move up.

    Nobody has a place until the last tie is decided, and one that was absent from its last tie has none.
    """
    ties = defaultdict(list)
    for result in matches:
        if result.knockout:
            ties[result.knockout.tie].append(result)
    rows = {row.name.lower(): row for row in rated}
    reached, absent, has_champion = {}, {}, False
    for tie, series in sorted(ties.items(), reverse=True):  # An entrant's last tie has the lowest number.
        wins = Counter(result.players[result.places.index(1)].lower() for result in series)
        length = max(len(series), *(result.knockout.best_of for result in series if result.knockout))
        winner = next((name for name, won in wins.items() if 2 * won > length), None)
        has_champion |= tie == FINAL and winner is not None
        missing = absentees(series)
        for name in series[0].players:
            if not is_void(key := name.lower()):
                reached[key], absent[key] = losers_place(tie) - (key == winner), key in missing
                rows.setdefault(key, _unrated(pool, name))
    places = shared_places(reached)
    return [
        replace(rows[key], final="knockout", apart="absent" if has_champion else "unfinished")
        if absent[key] or not has_champion
        else replace(rows[key], final="knockout", place=place, knockout=place)
        for key, place in places.items()
    ]


def _unrated(pool: str, name: str) -> Standing:
    """An entrant whose every match is void still has its place."""
    return Standing(pool, name, ANCHOR_RATING, ANCHOR_RATING - _UNKNOWN, ANCHOR_RATING + _UNKNOWN, 0, 0)


def round_robin_places(
    rows: Sequence[Standing], matches: Iterable[Result], is_void: Callable[[str], bool]
) -> list[Standing]:
    """Place by the pool's method. Part those that are level by their own matches, then by each play-off."""
    stages: defaultdict[int, Above] = defaultdict(Counter)
    for result in matches:
        if not any(map(is_void, result.players)):
            seats = permutations(zip(map(str.lower, result.players), result.places, strict=True), 2)
            stages[result.round_robin or 0].update((one, other) for (one, a), (other, b) in seats if a < b)

    def level(row: Standing) -> tuple[int, int]:
        """In a long final, one win can be less than a point of rating."""
        return row.place, -row.wins if row.method == "rating" else 0

    placed = sorted((row for row in listed(rows) if row.place), key=level)
    found: dict[str, tuple[int, TieBreak | None]] = {}
    for _, equals in groupby(placed, key=level):
        for group in _parted({row.name.lower(): None for row in equals}, sorted(stages.items())):
            place = len(found) + 1
            found |= {name: (place, tie_break) for name, tie_break in group.items()}
    finishes = (found.get(row.name.lower(), (0, None)) for row in rows)
    return [
        replace(row, final="round robin", place=place, tie_break=tie_break)
        for row, (place, tie_break) in zip(rows, finishes, strict=True)
    ]


def _parted(
    level: dict[str, TieBreak | None], stages: list[tuple[int, Above]]
) -> Iterator[dict[str, TieBreak | None]]:
    """Split entries into groups that nothing parts, best first, by the first stage that tells any apart."""
    for number, above in stages:
        scores = {
            name: TieBreak(
                "play-off" if number else "own matches",
                sum(above[name, other] for other in level),
                sum(above[other, name] for other in level),
            )
            for name in level
        }
        leads = sorted({score.won - score.lost for score in scores.values()}, reverse=True)
        if leads[1:]:
            for lead in leads:
                yield from _parted({n: s for n, s in scores.items() if s.won - s.lost == lead}, stages)
            return
    yield level
