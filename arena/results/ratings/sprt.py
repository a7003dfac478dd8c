"""Is one bot better than another? A generalised sequential probability ratio test over deals.

Each deal gives one score from 0 to 1. Nothing else is assumed of the scores: a hypothesis about their mean
is as likely as the likeliest distribution with that mean. So identical bots, whose every deal scores 0.5,
end the test too, where a normal approximation would divide by a variance of zero.
"""

import math
from collections import Counter
from typing import Literal

from msgspec import Struct

Verdict = Literal["better", "not better", "inconclusive"]

_CAUTION = 0.75
_HALF_CHI_SQUARE_95 = 1.920729
_MOST_LOPSIDED = 0.999
_TOLERANCE = 1e-9


def expected_score(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def elo_of(score: float) -> float:
    """Finite even for a clean sweep."""
    score = min(max(score, 1 - _MOST_LOPSIDED), _MOST_LOPSIDED)
    return 400 * math.log10(score / (1 - score))


class Hypotheses(Struct, frozen=True):
    elo0: float = 0
    elo1: float = 20
    alpha: float = 0.05
    """The chance of `better` for a gain of `elo0`."""
    beta: float = 0.05
    """The chance of `not better` for a gain of `elo1`."""

    @property
    def bounds(self) -> tuple[float, float]:
        """A little wider than Wald's, which hold the error rates only roughly if the variance is unknown."""
        return math.log(_CAUTION * self.beta), -math.log(_CAUTION * self.alpha)

    def verdict(self, llr: float) -> Verdict:
        lower, upper = self.bounds
        return "better" if llr >= upper else "not better" if llr <= lower else "inconclusive"


class Evidence:
    """The scores so far.

    With `against_field`, a score is 0.5 plus half the gap between two bots' scores against others, and Elo
    is what that gap would mean against an equal opponent.
    """

    def __init__(self, *, against_field: bool = False) -> None:
        self.deals = 0
        self._scores: Counter[float] = Counter()
        self._scale = 0.5 if against_field else 1.0

    def add(self, score: float) -> None:
        self.deals += 1
        self._scores[score] += 1

    def llr(self, hypotheses: Hypotheses) -> float:
        """The log-likelihood ratio of `elo1` to `elo0`."""
        return self._misfit(self._mean_at(hypotheses.elo0)) - self._misfit(self._mean_at(hypotheses.elo1))

    def elo(self) -> tuple[float, float, float]:
        """The estimated gain, and the ends of its 95% interval. There must be a score."""
        mean = sum(score * count for score, count in self._scores.items()) / self.deals
        return self._elo_at(mean), self._elo_at(self._edge(mean, 0)), self._elo_at(self._edge(mean, 1))

    def _mean_at(self, elo: float) -> float:
        return 0.5 + (expected_score(elo) - 0.5) * self._scale

    def _elo_at(self, mean: float) -> float:
        return elo_of(0.5 + (mean - 0.5) / self._scale)

    def _edge(self, inside: float, outside: float) -> float:
        while abs(outside - inside) > 1e-6:
            middle = (inside + outside) / 2
            if self._misfit(middle) < _HALF_CHI_SQUARE_95:
                inside = middle
            else:
                outside = middle
        return inside

    def _misfit(self, mean: float) -> float:
        """The log-likelihood that is lost by insisting on this mean.

        By duality it is the greatest sum of log(1 + tilt * (score - mean)), over the tilts that keep every
        possible score's term defined. Newton's method finds it, and bisects when a step leaves the bracket.
        """
        gaps = [(score - mean, count) for score, count in self._scores.items()]
        low, high, tilt = -1 / (1 - mean), 1 / mean, 0.0
        while high - low > _TOLERANCE:
            slope = curve = 0.0
            for gap, count in gaps:
                term = gap / (1 + tilt * gap)
                slope += count * term
                curve += count * term * term
            if slope * slope <= _TOLERANCE * curve:
                break
            low, high = (tilt, high) if slope > 0 else (low, tilt)
            tilt += slope / curve
            if not low < tilt < high:
                tilt = (low + high) / 2
        return sum(count * math.log1p(tilt * gap) for gap, count in gaps)
