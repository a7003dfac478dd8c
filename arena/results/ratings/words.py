"""What a terminal and the site both say about standings."""

from collections.abc import Iterable

from arena.core.standing import Standing, Surprise

MISPREDICTED = "One rating does not describe every pairing here:"
_MOST_SURPRISES = 3


def chance_text(chance: float | None) -> str:
    """Never 0% or 100%, which a sample cannot show."""
    if chance is None:
        return "?"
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
