"""What a terminal and the site both say about standings."""

from collections.abc import Iterable, Iterator, Sequence

from arena.core.standing import Apart, Standing, Surprise
from arena.text import plural

MISPREDICTED = "One rating does not describe every pairing here:"
APART: dict[Apart, str] = {
    "few matches": "No place yet, with too few matches",
    "absent": "Absent, so no place",
    "unfinished": "No place, as the knockout has no champion",
    "retired": "Retired, so no place",
    "idle": "Idle, so no place",
}
_MOST_SURPRISES = 3


def order_text(row: Standing) -> str:
    """Say what sets the order of the list that this row is in."""
    if row.final == "knockout":
        return "In order of the knockout; those who went out in one round share a place."
    order = (
        "the instant run-off, with each one's chance of being first" if row.method == "runoff" else "rating"
    )
    if row.final:
        return f"In order of {order}. Ties go by wins, then by their own matches, then by a play-off."
    return f"In order of {order}. Equal results share a place."


def left_out_texts(rows: Iterable[Standing]) -> Iterator[str]:
    for pool, count in {row.pool: row.left_out for row in rows if row.left_out}.items():
        yield f"Left out {plural(count, 'match', 'matches')} that {pool} played with other rules or seats."


def tie_break_texts(rows: Sequence[Standing]) -> Iterator[str]:
    for row in rows:
        if broken := row.tie_break:
            how = (
                "the play-off" if broken.by == "play-off" else "its matches with those that it was level with"
            )
            yield f"{row.name} is placed by {how}: {broken.won:,} won, {broken.lost:,} lost."


def chance_text(chance: float | None) -> str:
    """Never 0% or 100%, which a sample cannot show."""
    if chance is None:
        return ""
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def surprise_text(name: str, surprise: Surprise) -> str:
    return (
        f"{name} finished above {surprise.opponent} in {surprise.score:.0%} of {surprise.matches:,} matches, "
        f"where their ratings predict {surprise.predicted:.0%}."
    )


def surprise_texts(rows: Iterable[Standing]) -> list[str]:
    """Those of the first few rows that have one, each pairing once."""
    texts: dict[frozenset[str], str] = {}
    for row in rows:
        if row.surprise and len(texts) < _MOST_SURPRISES:
            pairing = frozenset((row.name, row.surprise.opponent))
            texts.setdefault(pairing, surprise_text(row.name, row.surprise))
    return list(texts.values())
