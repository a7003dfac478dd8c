"""A folder or zip of submissions, as a course system gives it: whose each file is, and each one's bot."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

from anyascii import anyascii

from arena.core.protocol.names import LONGEST_PART
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.archives import (
    Member,
    Unpacker,
    UnpackLimits,
    composed,
    members,
    on_disk,
)
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.litter import is_litter
from arena.runtime.programs.main_file import SCRIPTS, has_script, program_in
from arena.runtime.programs.program import Program, name_from
from arena.runtime.programs.submissions import read_members
from arena.text import printable

_LIMITS = UnpackLimits()
_MOST_BYTES = 10_000_000_000
"""Of a whole download, unpacked."""
_MOODLE = re.compile(r"(?P<student>.*)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_CANVAS = r"(?:(?P<student>.*?)_)??(?:(?P<late>LATE|late)_)?(?P<id>[1-9]\d*)_"
_BLACKBOARD = r".*_(?P<student>(?P<id>[^_]+))_attempt_(?P<upload>\d{4}(?:-\d\d){5})"
_FILE_NAMINGS = (
    _MOODLE,
    re.compile(_BLACKBOARD + r"(?:_(?P<file>.+)|\.txt)"),
    re.compile(r"(?P<student>\D*)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<file>.+)"),  # A Canvas quiz.
    re.compile(_CANVAS + r"(?P<upload>[1-9]\d{2,})_(?P<file>.+)"),  # Two digits would be a date's.
    re.compile(_CANVAS + r"(?P<file>(?:text|link)\.html)"),
)
_UPLOADED_AGAIN = re.compile(r"(?:-\d{1,2})+(?=\.\w+$|$)")
"""Canvas numbers a file whose name the student has used before: `bot-1.py`."""
_CODE = {*LANGUAGES, ".zip"}


@dataclass(frozen=True)
class Student:
    name: str
    id: str
    """The course system's, which tells apart two students of one name."""
    late: bool = False


@dataclass(frozen=True)
class Submission:
    name: str
    """For its bot. Another's may be the same."""
    files: tuple[str, ...]
    """What it is called in the download."""
    student: Student | None
    bot: Program | ArenaError


@dataclass(frozen=True)
class _Entry:
    """A file or folder at the top of a download."""

    name: str
    members: Iterable[Member]
    """Their paths start with `name`."""
    is_folder: bool
    path: Path | None = None
    """Unless it is in a zip."""

    @property
    def naming(self) -> dict[str, str]:
        """The parts of its name, if a course system gave it."""
        namings = (_MOODLE,) if self.is_folder else _FILE_NAMINGS
        found = next(filter(None, (naming.fullmatch(self.name) for naming in namings)), None)
        return found.groupdict("") if found else {}


def read_download(source: Path, scratch: Path) -> list[Submission]:
    """Every submission, with its bot or what is wrong with it. `scratch` is an empty folder for them."""
    submissions, size = list[Submission](), 0
    with ExitStack() as zips:
        try:
            groups = _by_student(_top_entries(source.absolute(), scratch, zips))
        except ArenaError as error:
            raise UsageError(str(error)) from None
        for number, entries in enumerate(groups):
            submissions.append(_read(entries, target := scratch / str(number)))
            size += sum(path.stat().st_size for path in target.rglob("*"))
            if size > _MOST_BYTES:
                raise UsageError(f"{printable(source.name)} unpacks to more than {_MOST_BYTES / 1e9:g} GB")
    namesakes = Counter(each.name.lower() for each in submissions)
    return [
        replace(each, name=_with_id(each.name, each.student.id))
        if each.student and namesakes[each.name.lower()] > 1
        else each
        for each in submissions
    ]


def _top_entries(source: Path, scratch: Path, zips: ExitStack) -> list[_Entry]:
    """Those of the download itself, whatever folders and zips it is wrapped in."""
    entries = [whole := _from_disk(source)]
    wrapper = None if _MOODLE.fullmatch(whole.name) else whole
    opened = 0
    while wrapper:
        if wrapper.is_folder:
            inside = _children(wrapper)
        elif (opened := opened + 1) > _LIMITS.zips:
            raise ArenaError(f"there are zips within zips, more than {_LIMITS.zips} deep")
        else:
            path = wrapper.path or scratch / f"zip-{opened}" / wrapper.name
            if not wrapper.path:
                Unpacker(replace(_LIMITS, size=_MOST_BYTES)).write(wrapper.members, path.parent)
            inside = _grouped(zips.enter_context(members(path)))
        if wrapper is not whole and not _is_class(inside, alone=len(entries) == 1):
            break
        entries, wrapper = inside, _wrapper(inside)
    return entries


def _wrapper(entries: list[_Entry]) -> _Entry | None:
    """The only folder or zip, if nothing beside it is a submission."""
    holders = [each for each in entries if each.is_folder or Path(each.name).suffix.lower() in _CODE]
    if len(holders) != 1 or any(each.naming for each in entries):
        return None
    return holders[0] if holders[0].is_folder or holders[0].name.lower().endswith(".zip") else None


def _is_class(entries: list[_Entry], *, alone: bool) -> bool:
    """Whether what a wrapper holds is a class's submissions, and not the files of one."""
    if any(each.name in SCRIPTS and not each.is_folder for each in entries):
        return False
    return alone or any(each.naming for each in entries)


def _from_disk(path: Path) -> _Entry:
    return _Entry(composed(path.name), on_disk(path), os.path.isdir(path), path)  # noqa: PTH112


def _children(folder: _Entry) -> list[_Entry]:
    if not folder.path:
        return _grouped(_moved(folder.members, ""))
    try:
        paths = sorted(folder.path.iterdir())
    except OSError as error:
        raise ArenaError(f"cannot read {printable(str(folder.path))}: {error.strerror}") from None
    return _visible(_from_disk(path) for path in paths if not is_litter(path.name))


def _grouped(files: Iterable[Member]) -> list[_Entry]:
    groups: dict[str, list[Member]] = defaultdict(list)
    for member in files:
        groups[member.path.parts[0]].append(member)
    return _visible(
        _Entry(name, group, any(len(each.path.parts) > 1 or not each.open for each in group))
        for name, group in sorted(groups.items())
    )


def _visible(entries: Iterable[_Entry]) -> list[_Entry]:
    return [
        each for each in entries if each.naming or each.name == ".." or not each.name.startswith((".", "__"))
    ]


def _by_student(entries: list[_Entry]) -> list[list[_Entry]]:
    groups: dict[object, list[_Entry]] = defaultdict(list)
    for number, entry in enumerate(entries):
        naming = entry.naming
        groups[(naming["student"], naming["id"]) if naming else number].append(entry)
    return list(groups.values())


def _read(entries: list[_Entry], target: Path) -> Submission:
    first, student = entries[0], None
    name = name_from(first.name if first.is_folder else Path(first.name).stem)
    if naming := first.naming:
        late = any(each.naming.get("late") for each in entries)
        student = Student(" ".join(naming["student"].split()), naming["id"], late)
        name = name_from(anyascii(student.name).replace("@", "-") or f"student-{student.id}")
    bot: Program | ArenaError
    try:
        if len(entries) == 1 and first.path and has_script(first.path):
            bot = program_in(first.path)  # Its script may rely on links, or on files of any size.
        else:
            files = _as_handed_in(entries) if student else first.members
            bot = read_members(files, target, _LIMITS)
    except ArenaError as error:
        bot = error
    return Submission(name, tuple(each.name for each in entries), student, bot)


def _as_handed_in(entries: list[_Entry]) -> Iterator[Member]:
    """A student's files under their own names. Of two uploads of one name, the later counts."""
    places: dict[str, _Entry] = {}
    unnamed = []
    for entry in sorted(entries, key=lambda each: (len(key := each.naming.get("upload", "")), key)):
        name = entry.naming["file"]
        if not name:  # Moodle's folder, or Blackboard's receipt.
            unnamed.append(_moved(entry.members, "") if entry.is_folder else iter(()))
        elif not is_litter(name):
            first_name = _UPLOADED_AGAIN.sub("", name) if entry.naming.get("upload", "").isdigit() else name
            places[first_name or name] = entry
            if Path(name).suffix.lower() not in _CODE and not entry.is_folder:
                places[name] = entry  # The student may have numbered it: `table-1.csv`, `table-2.csv`.
    return chain(*unnamed, *(_moved(entry.members, name) for name, entry in places.items()))


def _moved(files: Iterable[Member], top: str) -> Iterator[Member]:
    """With another first part to each path, or with none."""
    for member in files:
        if (path := PurePosixPath(top, *member.path.parts[1:])).parts or member.problem:
            yield replace(member, path=path if path.parts else member.path)


def _with_id(name: str, id: str) -> str:
    return name_from(f"{name[: max(LONGEST_PART - 1 - len(id), 1)]}-{id}")
