"""Candidates that each face the same field: their names, and how they compare."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from arena.core.protocol.names import LONGEST_PART
from arena.results.ratings.sprt import Evidence
from arena.runtime.programs.program import Program, name_from
from arena.tools.contest.report import Candidate

_FLAG = re.compile(r"--?[A-Za-z][\w-]*")


def named_by_arguments(programs: Sequence[Program]) -> list[Program]:
    """Namesakes add what sets them apart: `bot.py --depth 3` is `bot-depth-3` beside `bot.py --depth 4`."""
    namesakes = defaultdict[str, list[list[tuple[str, str]]]](list)
    for program in programs:
        namesakes[program.name.lower()].append([*_arguments(program)])

    return [_named(program, namesakes[program.name.lower()]) for program in programs]


def _named(program: Program, namesakes: list[list[tuple[str, str]]]) -> Program:
    arguments = [*_arguments(program)]
    if all(other == arguments for other in namesakes):
        return program
    own = [
        pair for at, pair in enumerate(arguments) if any(other[at : at + 1] != [pair] for other in namesakes)
    ]
    in_full = "-".join(filter(None, [program.name, *(word for pair in own for word in pair)]))
    in_short = "-".join([program.name, *(value or key for key, value in own)])
    return replace(program, name=name_from(in_full if len(in_full) <= LONGEST_PART else in_short))


def _arguments(program: Program) -> Iterator[tuple[str, str]]:
    """Each variable and each option with its value, and each other word after an empty key."""
    yield from program.env
    recipe = program.recipe
    start = next((at for at, word in enumerate(recipe.run) if word.removeprefix("./") in recipe.places), 0)
    words = [] if recipe.build else [*recipe.run[start + 1 :]]
    while words:
        key, _, value = words[0].partition("=")
        if not _FLAG.fullmatch(key):
            yield "", words.pop(0)
            continue
        if words.pop(0) == key and words and not _FLAG.match(words[0]):
            value = words.pop(0)
        yield key.lstrip("-"), value


def compare(scores: Mapping[str, Sequence[float]], bots: Mapping[str, str]) -> list[Candidate]:
    """Best first. `scores` are by deal, so each gap is measured on the same dice, seats and opponents."""
    best, *_ = order = sorted(scores, key=lambda name: -sum(scores[name]))
    rows = []
    for name in order:
        evidence = Evidence(against_field=True)
        for own, top in zip(scores[name], scores[best], strict=True):
            evidence.add(0.5 + (own - top) / 2)
        elo, low, high = (round(value, 1) + 0.0 for value in evidence.elo()) if name != best else (0, 0, 0)
        rows.append(Candidate(name, bots[name], round(sum(scores[name]) / evidence.deals, 4), elo, low, high))
    return rows
