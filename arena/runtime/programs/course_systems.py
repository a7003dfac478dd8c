"""How course systems name the files of a download, and so whose each file is. No I/O."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product, takewhile
from typing import Any, NamedTuple

from arena.results.marks import Facts


class Form(NamedTuple):
    """A way to name the files or folders at the top of a download.

    The pattern's groups are `student` and perhaps `id`, which together say whose it is; `file`, the name that
    the student gave it; `late`; `attempt`, a date; and `upload`, a number that is higher for a later file.
    """

    system: str
    pattern: str
    headings: tuple[str, str]
    """Under which a gradebook has the `student` and the `id`; empty where it does not."""
    may_be_folder: bool = False


_CANVAS_ID = r"(?:(?P<late>LATE|late)_)?(?P<id>[1-9]\d*)_"
_CANVAS_FILE = (
    r"(?:(?P<upload>[1-9]\d{2,})_|(?=(?:text|link)\.html$))(?P<file>.+)"  # Two digits are a date's.
)
_NO_DASH = r"(?:(?! - ).)"

FORMS = (
    Form(
        "Moodle",
        r"(?P<student>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
        ("Full name", "Identifier"),
        may_be_folder=True,
    ),
    Form(
        "Blackboard",  # `student` starts with the assignment's title.
        r"(?P<student>[^_]*_.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
        ("", "Username"),
    ),
    Form(
        "Brightspace",
        rf"(?P<id>\d+)-\d+ - (?P<student>.+?) ?- (?P<attempt>{_NO_DASH}{{0,30}}20\d\d,? \d{_NO_DASH}{{2,12}})"
        r"(?: - (?P<file>.+))?",
        ("Full name", ""),
        may_be_folder=True,
    ),
    Form("Gradescope", r"(?P<student>submission_(?P<id>\d+))", ("", ""), may_be_folder=True),
    Form(
        "anonymous Canvas",
        r"(?:(?P<late>LATE)_)?(?P<student>anon_(?P<id>[^\W_]{5}))_" + _CANVAS_FILE,
        ("", ""),
    ),
    Form("Canvas quiz", r"(?P<student>\D*)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<file>.+)", ("", "ID")),
    Form("Canvas", r"(?:(?P<student>.*?)_)??" + _CANVAS_ID + _CANVAS_FILE, ("", "ID")),
    Form("Canvas", r"(?P<student>\D*_\d+)_" + _CANVAS_ID + _CANVAS_FILE, ("", "ID")),  # As in `group_101`.
)
GRADESCOPE_NAMES = "submission_metadata.yml"
OWN_FILES = {"Brightspace": "index.html", "Gradescope": GRADESCOPE_NAMES}
"""What a system adds to a download."""

_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")
_TIMES = ("%I%M %p", "%H%M")
_RECEIPT = re.compile(r"[^:\n]{1,30}: (?P<name>[^\n]*) \((?P<username>[^()\n]+)\)\r?\n")


class Label(NamedTuple):
    """What the name of a file or folder says."""

    form: Form
    student: str = ""
    id: str = ""
    file: str = ""
    late: str = ""
    attempt: str = ""
    upload: str = ""

    @property
    def owner(self) -> tuple[str, str]:
        return self.student, self.id


@dataclass(frozen=True)
class Student:
    """A person or a group that handed something in."""

    name: str
    id: str
    """The course system's, which tells apart two students of one name."""
    late: bool = False
    people: tuple[Facts, ...] = ()
    doubt: str = ""
    """What the download leaves open about who this is."""


def readings(name: str, *, is_folder: bool) -> list[Label]:
    """Each way to read a name, by the first system that could have given it. Empty if none could."""
    found: list[Label] = []
    for form in FORMS:
        if (form.may_be_folder or not is_folder) and (parts := re.fullmatch(form.pattern, name)):
            label = Label(form, **parts.groupdict(""))
            if not found or (form.system == found[0].form.system and label.owner != found[0].owner):
                found.append(label)
    return found


def identify(names: Mapping[str, list[Label]]) -> list[tuple[Student, dict[str, Label]]]:
    """Each student with their files, given the `readings` of each file's name.

    A name with two readings goes to the owner that more files have. `group_101_555_9001_a.py` could be 101's
    file `9001_a.py`, but not beside `group_101_555_9002_b.py`, as no two files are upload 555.
    """
    uploads: dict[tuple[str, str], set[str]] = defaultdict(set)
    for label in (label for labels in names.values() for label in labels):
        uploads[label.owner].add(label.upload)
    owned: dict[tuple[str, str], dict[str, Label]] = defaultdict(dict)
    possible: dict[tuple[str, str], list[str]] = {}
    for name, labels in names.items():
        most = max(len(uploads[label.owner]) for label in labels)
        *others, label = (label for label in labels if len(uploads[label.owner]) == most)
        owned[label.owner][name] = label
        possible[label.owner] = [each.id for each in (*others, label)]
    return [(_student(list(files.values()), possible[owner]), files) for owner, files in owned.items()]


def _student(labels: list[Label], ids: list[str]) -> Student:
    name, (name_heading, id_heading) = " ".join(labels[0].student.split()), labels[0].form.headings
    facts = ((name_heading, name), *((id_heading, id) for id in ids))
    return Student(
        name,
        ids[-1],
        late=any(label.late for label in labels),
        people=(tuple(fact for fact in facts if all(fact)),),
        doubt=f"the file's name does not say whether the id is {' or '.join(ids)}" if ids[1:] else "",
    )


def by_username(students: Sequence[Student], receipts: Sequence[str]) -> list[Student]:
    """Take the assignment's title off the names of Blackboard's students, given the receipt of each, or "".

    Both the title and a username may hold `_`. A receipt says where they meet. With none, the title is taken
    to be what all the names start with, and a gradebook is searched for every username that is possible.
    """
    named = [_RECEIPT.match(receipt) for receipt in receipts]
    titles = Counter(
        student.name.removesuffix(found["username"])
        for student, found in zip(students, named, strict=True)
        if found and student.name.endswith(f"_{found['username']}")
    )
    words = [student.name.split("_") for student in students]
    shared = len(
        list(takewhile(lambda same: len(set(same)) == 1, zip(*(w[:-1] for w in words), strict=False)))
    )
    renamed = []
    for student, own in zip(students, words, strict=True):
        possible = [student.name.removeprefix(title) for title in titles if student.name.startswith(title)][
            :1
        ]
        possible = possible or ["_".join(own[start:]) for start in range(1, max(shared, 1) + 1)]
        username = possible[-1] if students[1:] else possible[0]
        doubt = f"with no receipt, the username could be {' or '.join(possible)}" if possible[1:] else ""
        facts = tuple(("Username", each) for each in possible)
        renamed.append(replace(student, name=username, id=username, people=(facts,), doubt=doubt))
    return renamed


def with_submitters(student: Student, metadata: Any) -> Student:
    """Name one of Gradescope's submissions, given the whole of its list of them, with every value as text."""
    with suppress(TypeError, LookupError, AttributeError):
        submitters = metadata[student.name][":submitters"]
        keys = {":name": "Full name", ":email": "Email", ":sid": "Student ID"}
        people = tuple(
            tuple((heading, value) for key, heading in keys.items() if (value := one.get(key, "").strip()))
            for one in submitters
        )
        if people and all(people):
            return replace(student, name=", ".join(facts[0][1] for facts in people), people=people)
    return replace(student, doubt=f"no readable {GRADESCOPE_NAMES} says whose it is")


def attempted(text: str) -> datetime | None:
    """The time of an attempt, or None if its form or its language is unknown."""
    words = " ".join(
        word.zfill(4) if re.fullmatch(r"\d{3}", word) else word for word in re.findall(r"\w+", text)
    )
    for form in ("%Y %m %d %H %M %S", *map(" ".join, product(_DAYS, _TIMES))):
        with suppress(ValueError):
            return datetime.strptime(words, form)
    return None
