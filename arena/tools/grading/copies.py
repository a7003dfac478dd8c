"""Telling when two accounts handed in the same bot, or one handed in a sample."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from hashlib import file_digest
from pathlib import Path

from arena.runtime.programs.files import fingerprint
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.program import Program
from arena.runtime.programs.samples import SAMPLES, sample
from arena.text import first_few
from arena.tools.grading.series import Work

_SAMPLES_NAME = re.compile(rb"sample-(?:python|bash|js|java|rust|go|c)")
_LARGEST_SAMPLE = 100_000


def content_key(bot: Program) -> str:
    """A hash of a submission's files. The name of a lone source file is no part of it. Raises ArenaError."""
    files = _files(bot)
    if len(files) == 1 and files[0].suffix in LANGUAGES:
        with files[0].open("rb") as file:
            return files[0].suffix + file_digest(file, "sha256").hexdigest()
    return fingerprint(bot)


def copy_notes(works: Mapping[str, Work]) -> dict[str, list[str]]:
    """The notes on each account, given its work."""
    by_work, by_moves = defaultdict[Work, list[str]](list), defaultdict[Hashable, list[str]](list)
    moves = {work: _moves(work) for work in set(works.values())}
    for account, work in works.items():
        by_work[work].append(account)
        by_moves[moves[work]].append(account)

    def notes(account: str, work: Work) -> Iterator[str]:
        if _is_sample(work.bot):
            yield "the unchanged sample"
        elif others := [other for other in by_work[work] if other != account]:
            yield f"the same files as {first_few(others)}"
        if moves[work] and (others := [other for other in by_moves[moves[work]] if works[other] is not work]):
            yield f"the same moves as {first_few(others)}"

    return {account: list(notes(account, work)) for account, work in works.items()}


def _moves(work: Work) -> Hashable:
    """Bots that move alike are decided after the same matches. None for one that never moved."""
    counted = []
    for series in work.series.values():
        matches = max((result.matches for result in series.results() or ()), default=0)
        counted += [outcome.moves for outcome in series.outcomes[:matches]]
    return hash(tuple(counted)) if any(counted) else None


def _files(bot: Program) -> list[Path]:
    return [path for path in bot.folder.rglob("*") if path.is_file()]


def _is_sample(bot: Program) -> bool:
    sources = [path for path in _files(bot) if path.suffix in LANGUAGES]
    if len(sources) != 1 or sources[0].stat().st_size > _LARGEST_SAMPLE:
        return False
    text = _without_spaces(sources[0])
    return any(pattern.fullmatch(text) for pattern in _samples())


@cache
def _samples() -> list[re.Pattern[bytes]]:
    """Each matches a sample under any name, as `arena new` gives it the name of its file."""
    texts = (_without_spaces(sample(language)) for language in SAMPLES)
    return [re.compile(rb"[\w.-]+".join(map(re.escape, _SAMPLES_NAME.split(text)))) for text in texts]


def _without_spaces(source: Path) -> bytes:
    return b"".join(source.read_bytes().split())
