"""Filling one column of a course system's export of its gradebook, and changing no other byte."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from anyascii import anyascii

from arena.errors import UsageError, did_you_mean
from arena.ladder.accounts.class_list import Kind, kind_of
from arena.results.marks import Facts, Filled, Mark, People, as_number
from arena.text import decoded, first_few, shortened

MAX_GRADEBOOK = 16 << 20
"""In bytes."""

_TOP_ROWS = 20
_DECORATION = re.compile(r"^[^:]*: | \([^()]*\)$")
"""Canvas heads a column `Dice (4711)`, and Moodle `Assignment: Dice (Real)`."""
_DECIMAL = re.compile(r"-?\d+([.,])\d{1,2}")
_EXCUSED = "EX"
_MAXIMUM = "Points Possible"
_TEST_STUDENT = "Student, Test"
_IDENTIFIERS: tuple[Kind, ...] = ("id", "number", "login", "email")

_Key = tuple[Kind, str]


class Earned(NamedTuple):
    """One person's mark, or that of a team that the gradebook names."""

    who: str
    facts: Facts
    points: float


class _Cell(NamedTuple):
    text: str
    start: int
    end: int


class Gradebook:
    def __init__(self, data: bytes, column: str) -> None:
        """Raises UsageError unless it has that column, and others that say who each row is."""
        if len(data) > MAX_GRADEBOOK:
            raise UsageError(f"it is larger than {MAX_GRADEBOOK >> 20} MiB; export fewer columns")
        try:
            self._text, self._encoding = decoded(data)
            if self._text.encode(self._encoding) != data:
                raise UnicodeError
        except UnicodeError:
            raise UsageError("it is not plain text; export it as CSV, or save it as CSV UTF-8") from None
        self._separator, top = _headings(self._text)
        headings, *rows = list(_rows(self._text, self._separator))[top:]
        self._headings = [cell.text for cell in headings]
        self._column = _column(self._headings, column)
        self._rows = [row for row in rows if any(cell.text for cell in row)]
        self._keys = [
            _keys(zip(self._headings, (cell.text for cell in row), strict=False)) for row in self._rows
        ]
        self._rows_with: dict[_Key, set[int]] = defaultdict(set)
        for number, keys in enumerate(self._keys):
            for key in keys:
                self._rows_with[key].add(number)
        self._limits = next((row for row in self._rows if _has(row, _MAXIMUM)), [])
        if self._cell(self._limits) == "(read only)":
            raise UsageError(f"its column {self._headings[self._column]} is read only; name an assignment's")

    def fill(self, marks: Iterable[Earned], most: float) -> Filled:
        """Put each mark in its person's row. `most` is the points that the rubric has in all."""
        remarks, claims = [], defaultdict[int, list[Earned]](list)
        for earned in marks:
            rows = self._find(keys := _keys(earned.facts))
            members = [] if rows else self._having(("team", name) for kind, name in keys if kind == "name")
            if len(rows) == 1 or members:
                for number in rows or members:
                    claims[number].append(earned)
            else:
                cause = (
                    f"it could be {first_few([self._who(row) for row in rows])}" if rows else "no row fits"
                )
                remarks.append(f"not entered: {earned.who}, with {as_number(earned.points)}: {cause}")
        taken: dict[int, float] = {}
        for number, row in enumerate(self._rows):
            who, earners = self._who(number), claims[number]
            if earners[1:]:
                remarks.append(f"not entered: {first_few([each.who for each in earners])}: each fits {who}")
            elif earners and self._cell(row).upper() == _EXCUSED:
                remarks.append(f"not entered: {earners[0].who}, who is excused")
            elif earners:
                taken[number] = earners[0].points
            elif self._keys[number] and row is not self._limits and not _has(row, _TEST_STUDENT):
                remarks.append(f"no mark for {who}")
        limit = self._cell(self._limits).replace(",", ".")
        if re.fullmatch(r"[0-9]+\.?[0-9]*", limit) and float(limit) != most:
            remarks.append(f"the column is out of {limit}, but the rubric has {as_number(most)} points")
        return Filled(self._with(taken).encode(self._encoding), len(taken), remarks)

    def _find(self, keys: set[_Key]) -> list[int]:
        """The rows that have any of a person's identifiers; or else their name, and no other's identifier."""
        sure = {key for key in keys if key[0] not in ("name", "team")}
        kinds = {kind for kind, _ in sure}
        named = self._having(key for key in keys if key[0] == "name")
        return self._having(sure) or [row for row in named if kinds.isdisjoint(dict(self._keys[row]))]

    def _having(self, keys: Iterable[_Key]) -> list[int]:
        return sorted({row for key in keys for row in self._rows_with.get(key, ())})

    def _who(self, number: int) -> str:
        cells = zip(self._headings, self._rows[number], strict=False)
        return shortened(" ".join(cell.text for heading, cell in cells if cell.text and kind_of(heading)), 80)

    def _cell(self, row: list[_Cell]) -> str:
        return row[self._column].text if self._column < len(row) else ""

    def _with(self, points: dict[int, float]) -> str:
        """The text, with these rows' points written as the file writes its other numbers."""
        numbers = (_DECIMAL.fullmatch(cell.text) for row in self._rows for cell in row)
        marks = Counter(found[1] for found in numbers if found)
        mark = max(marks, key=marks.__getitem__, default="," if self._separator == ";" else ".")
        pieces, done = list[str](), 0
        for number, value in points.items():
            row, text = self._rows[number], as_number(value).replace(".", mark)
            lacking = max(self._column + 1 - len(row), 0)
            _, start, end = _Cell("", row[-1].end, row[-1].end) if lacking else row[self._column]
            quote = '"' if self._text.startswith('"', start) or self._separator in text else ""
            pieces += self._text[done:start], self._separator * lacking, quote, text, quote
            done = end
        return "".join(pieces) + self._text[done:]


def fill_with(gradebook: Gradebook, marks: Sequence[Mark], people: People) -> Filled:
    """Give each member of an account its mark."""
    earned = []
    for mark in marks:
        for facts in (team := people.get(mark.account, ())):
            member = next(
                (value for heading, value in facts if value and kind_of(heading) not in (None, "team")), ""
            )
            earned.append(
                Earned(f"{member} of {mark.account}" if team[1:] else mark.account, facts, mark.points)
            )
    return gradebook.fill(earned, round(sum(goal.points for goal in marks[0].goals), 4))


def _rows(text: str, separator: str) -> Iterator[list[_Cell]]:
    """Split CSV. The library's reader does not say where each cell lies, and its writer quotes anew."""
    row = []
    pattern = rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{separator}\r\n]*+))({separator}|\r\n?|\n|\Z)'
    for found in re.finditer(pattern, text):
        cell = found[2] if found[1] is None else found[1].replace('""', '"')
        row.append(_Cell(_plain(cell), found.start(), found.start(3)))
        if found[3] != separator:
            yield row
            row = []


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _has(row: list[_Cell], text: str) -> bool:
    return any(cell.text == text for cell in row)


def _headings(text: str) -> tuple[str, int]:
    """The separator and the number of the row that bring out the most headings of who a person is."""
    counts = {
        (separator, number): sum(kind_of(cell.text) is not None for cell in row)
        for separator in ",;\t"
        for number, row in zip(range(_TOP_ROWS), _rows(text, separator), strict=False)
    }
    if not any(counts.values()):
        raise UsageError("it has no heading such as ID, Username, Email address or Name, to find students by")
    return max(counts, key=counts.__getitem__)


def _column(headings: list[str], wanted: str) -> int:
    """The place of the one column that has this heading, or else this title."""
    wanted = _plain(wanted)
    others = {at: heading for at, heading in enumerate(headings) if heading and not kind_of(heading)}
    for form in (str, str.casefold, lambda heading: _DECORATION.sub("", heading).casefold()):
        fitting = [at for at, heading in others.items() if form(heading) in (wanted, wanted.casefold())]
        if fitting[1:]:
            raise UsageError(f"--column {wanted} could be {first_few([headings[at] for at in fitting])}")
        if fitting:
            return fitting[0]
    hint = (
        did_you_mean(wanted, others.values()) or f"it has {shortened(', '.join(others.values())) or 'none'}"
    )
    raise UsageError(f"it has no column for marks called {wanted}; {hint}")


def _keys(facts: Iterable[tuple[str, str]]) -> set[_Key]:
    """The forms in which the same person may be known elsewhere."""
    keys, parts = set[_Key](), defaultdict[Kind, str](str)
    for heading, value in facts:
        kind, value = kind_of(heading), value.strip().removeprefix("#").casefold()
        if kind in _IDENTIFIERS and value:  # A spreadsheet may have taken it for a number.
            keys.add(("email" if "@" in value else kind, value.lstrip("0").removesuffix(".0")))
            if kind != "id":  # Work may go by a login, by the start of an address, or by a number.
                keys.add(("name", _words(value.partition("@")[0])))
        elif kind:
            parts[kind] = parts[kind] or value
    given = parts["given"]  # Beside that, `Name` may be the rest.
    name = _words(f"{given} {parts['family'] or parts['name']}" if given else parts["name"])
    keys |= {("name", name), ("team", _words(parts["team"]))}
    if number := re.sub(r"\D", "", parts["participant"]):  # A group may have a participant's number.
        keys.add(("participant", f"{number} {name}"))
    return {key for key in keys if key[1]}


def _words(name: str) -> str:
    """`Müller, Zoë`, `Zoe Muller` and `zoe.muller` are one name."""
    return " ".join(sorted(re.findall(r"[a-z0-9]+", anyascii(name).lower().replace("'", ""))))
