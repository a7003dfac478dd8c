"""The geometry of the site's charts, in percent of their boxes. The templates draw them as SVG."""

import math
from collections.abc import Sequence

from msgspec import Struct

from arena.core.standing import Standing
from arena.results.index.query import Meeting, RatingPoint

_MOST_TICKS = 5
_MOST_POINTS = 400
_EVEN_GAMES = 4
"""Drawn results that a heat map's shade imagines for every pairing, so that 1-0 is not painted as a rout."""


class Axis(Struct, frozen=True):
    low: float
    high: float

    def at(self, value: float) -> float:
        """A value beyond either end is drawn at that end."""
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 2)

    def ticks(self) -> list[int]:
        rough = max((self.high - self.low) / _MOST_TICKS, 1)
        decade = 10 ** math.floor(math.log10(rough))
        step = next(decade * times for times in (1, 2, 5, 10) if decade * times >= rough)
        return list(range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step))


class Curve(Struct, frozen=True):
    ratings: Axis
    played: Axis
    line: str
    band: str


def rating_axis(rows: Sequence[Standing | RatingPoint], sure: Sequence[Standing | RatingPoint]) -> Axis:
    """It spans every rating, but only the `sure` intervals: a newcomer's would flatten all the others."""
    values = [row.rating for row in rows] + [end for row in sure or rows for end in (row.low, row.high)]
    margin = max((max(values) - min(values)) * 0.06, 5)
    return Axis(min(values) - margin, max(values) + margin)


def curve(history: Sequence[RatingPoint]) -> Curve:
    """Rating against matches played, which spreads the points evenly whether they took minutes or months."""
    points = history[:: -math.ceil(len(history) / _MOST_POINTS)][::-1]
    ratings = rating_axis(points, points[len(points) // 2 :])
    first, last = min(point.played for point in points), max(point.played for point in points)
    played = Axis(first, max(last, first + 1))

    def path(field: str) -> list[str]:
        return [f"{played.at(p.played)},{100 - ratings.at(getattr(p, field)):.2f}" for p in points]

    return Curve(ratings, played, " ".join(path("rating")), " ".join(path("high") + path("low")[::-1]))


def score(meeting: Meeting) -> float:
    return (meeting.wins + meeting.ties / 2) / max(meeting.wins + meeting.losses + meeting.ties, 1)


def shade(meeting: Meeting) -> int:
    """From 0 for always behind to 8 for always ahead."""
    games = meeting.wins + meeting.losses + meeting.ties
    lead = (score(meeting) - 0.5) * games / (games + _EVEN_GAMES)
    return min(max(4 + round(lead * 12), 0), 8)
