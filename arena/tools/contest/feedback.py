"""A file for each bot, to hand back to its author. It holds nothing of any other bot's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from arena.errors import UsageError
from arena.results.log.disk import check_writable, save, writing
from arena.runtime.programs.program import name_from, unique
from arena.text import printable
from arena.tools.contest.batch import Printed
from arena.tools.contest.entrants import Entrants
from arena.tools.contest.render import fault_lines
from arena.tools.contest.report import Faults, LeftOut

_MOST_CHARACTERS = 1_000_000
_HEADING = "\n== "
_CUT = f"{_HEADING}the rest is left out\n"


class Feedback:
    def __init__(self, folder: Path, entrants: Entrants, *, resume: bool) -> None:
        """Raises UsageError if the files cannot be written."""
        names = [program.name for program in entrants.programs if not program.house]
        names += [unfit.bot for unfit in entrants.unreadable]
        stems = unique(map(name_from, names))  # What is no bot goes by its file's name, which may be any.
        self._paths = {name: folder / f"{stem}.txt" for name, stem in zip(names, stems, strict=True)}
        self._entrants = entrants
        self._printed: dict[str, str] = defaultdict(str)
        with writing(folder, UsageError):
            folder.mkdir(parents=True, exist_ok=True)
        if folder.resolve() in {each.resolve() for each in entrants.folders}:
            raise UsageError(f"{folder} holds submissions: give --feedback a folder of its own")
        for name, path in self._paths.items():
            check_writable(path)
            if resume:
                with suppress(OSError):
                    _, heading, rest = path.read_text("utf-8", errors="replace").partition(_HEADING)
                    self._printed[name] = heading + rest

    def add(self, printed: Printed) -> None:
        so_far = self._printed[printed.bot]
        if len(so_far) < _MOST_CHARACTERS:
            self._printed[printed.bot] += f"{_HEADING}{printed.heading}\n{printed.text}\n"
        elif not so_far.endswith(_CUT):
            self._printed[printed.bot] += _CUT

    def save(self, left_out: Sequence[LeftOut], faults: Sequence[Faults] = ()) -> None:
        """Write each bot's file. Raises ArenaError."""
        unfit, faulty = {bot.name: bot for bot in left_out}, {row.name: row for row in faults}
        for name, path in self._paths.items():
            summary = "".join(f"{line}\n" for line in self._summary(name, unfit.get(name), faulty.get(name)))
            save(path, (summary + self._printed[name]).encode())

    def _summary(self, name: str, unfit: LeftOut | None, faults: Faults | None) -> Iterator[str]:
        if student := self._entrants.students.get(name):
            yield printable(f"Student: {student}")
        if files := self._entrants.submitted.get(name):
            yield printable(f"Submission: {files}")
        if unfit:
            yield printable(f"Left out: {unfit.reason}")
            yield from (f"  {line}" for line in unfit.detail.splitlines())
        else:
            yield from (line.plain for line in fault_lines(faults or Faults(name)))
