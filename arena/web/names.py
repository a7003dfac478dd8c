"""Long names, shortened for a narrow place in a way that keeps them apart."""

from collections.abc import Sequence
from itertools import groupby

_LONGEST = 16


def short_names(names: Sequence[str]) -> list[str]:
    """`cs101-student-team-07`, beside its classmates, is `cs101-…-team-07`."""
    return [_shortened(name, names) if len(name) > _LONGEST else name for name in names]


def _shortened(name: str, names: Sequence[str]) -> str:
    """It keeps the letters nearest to its ends, and to where it first differs from each other name."""
    marks = {0, len(name) - 1, *(_first_difference(name, other) for other in names)}
    nearest = sorted(range(len(name)), key=lambda at: (min(abs(at - mark) for mark in marks), -at))
    kept = {*nearest[: _LONGEST - 2], *marks}
    runs = [(is_kept, [*run]) for is_kept, run in groupby(range(len(name)), kept.__contains__)]
    return "".join(name[run[0] : run[-1] + 1] if is_kept or len(run) == 1 else "…" for is_kept, run in runs)


def _first_difference(name: str, other: str) -> int:
    return next((at for at, letter in enumerate(name) if letter != other[at : at + 1]), 0)
