"""Reading a folder or zip of submissions, such as a course system's download, into a bot for each student."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import yaml
from anyascii import anyascii

from arena.core.protocol.names import LONGEST_PART
from arena.errors import ArenaError, UsageError
from arena.runtime.programs import course_systems
from arena.runtime.programs.archives import (
    Member,
    Unpacker,
    UnpackLimits,
    archive_stem,
    composed,
    members,
    on_disk,
)
from arena.runtime.programs.course_systems import Label, Student
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.litter import is_litter
from arena.runtime.programs.main_file import has_script, is_project, program_in
from arena.runtime.programs.program import Program, name_from
from arena.runtime.programs.submissions import read_members
from arena.text import first_few, printable

_LIMITS = UnpackLimits()
_MOST_BYTES = 10_000_000_000
"""Of a whole download, unpacked."""
_MOST_TEXT = 50_000_000
"""The bytes that are read of a file that the course system wrote."""
_UPLOADED_AGAIN = re.compile(r"(?:-\d{1,2})+(?=(?:\.tar)?\.\w+$|$)")
"""Canvas numbers a file whose name the student has used before: `bot-1.py`."""


@dataclass(frozen=True)
class Submission:
    name: str
    """For its bot. Another's may be the same."""
    files: tuple[str, ...]
    """What it is called in the download."""
    student: Student | None
    bot: Program | ArenaError


@dataclass(frozen=True)
class Download:
    """A download that has been read.

    Each file or folder at its top is among the `files` of a submission, or is passed over.
    """

    submissions: list[Submission]
    passed_over: dict[str, str]
    """The reason, by name."""


@dataclass(frozen=True)
class _Entry:
    """A file or folder at the top of a download."""

    name: str
    members: Iterable[Member]
    """Their paths start with `name`."""
    is_folder: bool
    path: Path | None = None
    """Unless it is in a zip."""

    @cached_property
    def readings(self) -> list[Label]:
        """Empty unless a course system named it."""
        return course_systems.readings(self.name, is_folder=self.is_folder)

    @property
    def may_be_bot(self) -> bool:
        return self.is_folder or _is_code(self.name)

    @property
    def is_hidden(self) -> bool:
        return not self.readings and self.name != ".." and self.name.startswith((".", "__"))


def read_download(source: Path, scratch: Path) -> Download:
    """Read every submission, with its bot or what is wrong with it. `scratch` is an empty folder for them.

    Raises UsageError if the download as a whole cannot be read.
    """
    with ExitStack() as zips:
        reader = _Reader(source, scratch)
        try:
            submissions = list(reader.submissions(reader.top_entries(zips)))
        except ArenaError as error:
            raise UsageError(str(error)) from None
    namesakes = Counter(each.name.lower() for each in submissions)
    distinct = [
        replace(each, name=_with_id(each.name, each.student.id))
        if each.student and namesakes[each.name.lower()] > 1
        else each
        for each in sorted(submissions, key=lambda each: each.files)
    ]
    return Download(distinct, dict(sorted(reader.passed_over.items())))


class _Reader:
    def __init__(self, source: Path, scratch: Path) -> None:
        self.passed_over: dict[str, str] = {}
        self._source = source.absolute()
        self._scratch = scratch
        self._count = self._size = 0

    def top_entries(self, zips: ExitStack) -> list[_Entry]:
        """Those of the download itself, whatever folders and zips it is wrapped in."""
        entries = [whole := _from_disk(self._source)]
        wrapper = None if whole.is_folder and whole.readings else whole
        opened = 0
        while wrapper:
            if wrapper.is_folder:
                inside = _children(wrapper)
            elif (opened := opened + 1) > _LIMITS.zips:
                raise ArenaError(f"there are zips within zips, more than {_LIMITS.zips} deep")
            else:
                path = wrapper.path or self._scratch / f"zip-{opened}" / wrapper.name
                if not wrapper.path:
                    Unpacker(replace(_LIMITS, size=_MOST_BYTES)).write(wrapper.members, path.parent)
                inside = _grouped(zips.enter_context(members(path)))
            if wrapper is not whole and not _is_class(inside, alone=len(entries) == 1):
                break
            self._pass_over([each for each in entries if each is not wrapper], "outside the submissions")
            self._pass_over([each for each in inside if each.is_hidden], "hidden")
            entries = [each for each in inside if not each.is_hidden]
            wrapper = _wrapper(entries)
        return entries

    def submissions(self, entries: list[_Entry]) -> Iterator[Submission]:
        by_name = {each.name: each for each in entries}
        found = course_systems.identify({each.name: each.readings for each in entries if each.readings})
        systems: dict[str, list[tuple[Student, dict[str, Label]]]] = defaultdict(list)
        for student, labels in found:
            systems[next(iter(labels.values())).form.system].append((student, labels))
        for system, owners in systems.items():
            students = [student for student, _ in owners]
            if own := by_name.get(course_systems.OWN_FILES.get(system, "")):
                self._pass_over([own], f"added by {system}")
            if system == "Gradescope":
                metadata = _yaml(_text(own))
                students = [course_systems.with_submitters(student, metadata) for student in students]
            if system == "Blackboard":
                receipts = (next((name for name in each if not each[name].file), "") for _, each in owners)
                students = course_systems.by_username(students, [_text(by_name.get(r)) for r in receipts])
            for student, (_, labels) in zip(students, owners, strict=True):
                yield self._students_work(student, labels, by_name)
        for entry in entries:
            if not entry.readings and entry.name not in self.passed_over:
                name = name_from(entry.name if entry.is_folder else _stem(entry.name))
                yield Submission(name, (entry.name,), None, self._bot([entry], entry.members))

    def _students_work(
        self, student: Student, labels: Mapping[str, Label], entries: Mapping[str, _Entry]
    ) -> Submission:
        name = name_from(anyascii(student.name).replace("@", "-") or f"student-{student.id}")
        times = {label.attempt: course_systems.attempted(label.attempt) for label in labels.values()}
        if len(times) > 1 and None in times.values():
            problem = f"cannot tell which attempt is the last of {first_few(list(times))}: remove the others"
            return Submission(name, tuple(labels), student, ArenaError(printable(problem)))
        latest = max(filter(None, times.values()), default=None)
        last = [(entries[each], label) for each, label in labels.items() if times[label.attempt] == latest]
        places = self._places(last)
        counted = list({entry.name: entry for _, entry in places}.values())
        self._pass_over(
            [entries[each] for each in labels if each not in {one.name for one, _ in last}],
            "an earlier attempt",
        )
        files = chain.from_iterable(_moved(entry.members, place) for place, entry in places)
        shown = sorted(entry.name for entry in counted or [entry for entry, _ in last])
        return Submission(name, tuple(shown), student, self._bot(counted, files))

    def _places(self, files: list[tuple[_Entry, Label]]) -> list[tuple[str, _Entry]]:
        """The name that the student gave to each file; empty for a folder of the system's own."""
        folders = [("", entry) for entry, label in files if entry.is_folder and not label.file]
        places: dict[str, _Entry] = {}
        for entry, label in sorted(files, key=lambda each: (len(each[1].upload), each[1].upload)):
            if not label.file:
                self._pass_over([] if entry.is_folder else [entry], f"added by {label.form.system}")
            elif is_litter(label.file):
                self._pass_over([entry], "left behind by an editor or a tool")
            else:
                places[(label.upload and _UPLOADED_AGAIN.sub("", label.file)) or label.file] = entry
                if not (entry.is_folder or _is_code(label.file)):
                    places[label.file] = (
                        entry  # The student may have numbered it: `table-1.csv`, `table-2.csv`.
                    )
        kept = {entry.name for _, entry in (*folders, *places.items())}
        self._pass_over([entry for entry, _ in files if entry.name not in kept], "uploaded again later")
        return [*folders, *places.items()]

    def _bot(self, entries: list[_Entry], files: Iterable[Member]) -> Program | ArenaError:
        self._count += 1
        target = self._scratch / str(self._count)
        try:
            if len(entries) == 1 and entries[0].path and has_script(entries[0].path):
                return program_in(entries[0].path)  # Its script may rely on links, or on files of any size.
            bot = read_members(files, target, _LIMITS)
        except ArenaError as error:
            return error
        self._size += sum(path.stat().st_size for path in target.rglob("*"))
        if self._size > _MOST_BYTES:
            raise ArenaError(f"{printable(self._source.name)} unpacks to more than {_MOST_BYTES / 1e9:g} GB")
        return bot

    def _pass_over(self, entries: Iterable[_Entry], reason: str) -> None:
        """The first reason that is given for a file stands."""
        for entry in entries:
            self.passed_over.setdefault(entry.name, reason)


def _is_code(name: str) -> bool:
    return bool(archive_stem(name)) or Path(name).suffix.lower() in LANGUAGES


def _stem(name: str) -> str:
    return archive_stem(name) or Path(name).stem


def _wrapper(entries: list[_Entry]) -> _Entry | None:
    """The only folder or zip, if nothing beside it is a submission."""
    holders = [each for each in entries if each.may_be_bot]
    if len(holders) != 1 or any(each.readings for each in entries):
        return None
    return holders[0] if holders[0].is_folder or archive_stem(holders[0].name) else None


def _is_class(entries: list[_Entry], *, alone: bool) -> bool:
    """Whether what a wrapper holds is a class's submissions, and not the files of one."""
    if any(each.readings for each in entries):
        return True
    if is_project(each.name for each in entries if not each.is_folder):
        return False
    return alone and (sum(each.may_be_bot for each in entries) > 1 or _wrapper(entries) is not None)


def _from_disk(path: Path) -> _Entry:
    return _Entry(composed(path.name), on_disk(path), os.path.isdir(path), path)  # noqa: PTH112


def _children(folder: _Entry) -> list[_Entry]:
    if not folder.path:
        return _grouped(_moved(folder.members, ""))
    try:
        paths = sorted(folder.path.iterdir())
    except OSError as error:
        raise ArenaError(f"cannot read {printable(str(folder.path))}: {error.strerror}") from None
    return [_from_disk(path) for path in paths if not is_litter(path.name)]


def _grouped(files: Iterable[Member]) -> list[_Entry]:
    groups: dict[str, list[Member]] = defaultdict(list)
    for member in files:
        groups[member.path.parts[0]].append(member)
    return [
        _Entry(name, group, any(len(each.path.parts) > 1 or not each.open for each in group))
        for name, group in sorted(groups.items())
    ]


def _text(entry: _Entry | None) -> str:
    """That of a file that the course system wrote. Empty if there is none, or it cannot be read."""
    with suppress(ArenaError), TemporaryDirectory() as folder:
        if entry and not entry.is_folder:
            Unpacker(replace(_LIMITS, size=_MOST_TEXT)).write(entry.members, Path(folder))
            return Path(folder, entry.name).read_text("utf-8-sig", errors="replace")
    return ""


def _yaml(text: str) -> object:
    """With every value as text, so that an id keeps its zeros and Ruby's tags do no harm. None if damaged."""
    with suppress(yaml.YAMLError, RecursionError):
        return yaml.load(text, yaml.BaseLoader)
    return None


def _moved(files: Iterable[Member], top: str) -> Iterator[Member]:
    """With another first part to each path, or with none."""
    for member in files:
        if (path := PurePosixPath(top, *member.path.parts[1:])).parts or member.problem:
            yield replace(member, path=path if path.parts else member.path)


def _with_id(name: str, id: str) -> str:
    return name_from(f"{name[: max(LONGEST_PART - 1 - len(id), 1)]}-{id}")
