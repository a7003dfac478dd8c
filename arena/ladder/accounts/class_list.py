"""Finding the people in a class list, among the headings, titles and totals of a teacher's file."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from arena.core.protocol.names import NAME_RULE, is_account
from arena.errors import UsageError
from arena.ladder.accounts.people import Person, account_for, is_email
from arena.results.log.read import Warn
from arena.text import decoded, shortened

MAX_CLASS_LIST = 4 << 20
"""In bytes."""

# Headings are in the order of preference, and spelt as `_key` leaves them.
_LOGINS = ("account", "username", "user", "login")
_OTHER_LOGINS = (
    *("sisloginid", "loginid", "loginname", "accountname", "netid", "userid"),
    *("anmeldename", "benutzername", "nomdutilisateur", "identifiant", "nombredeusuario", "usuario"),
)
_EMAILS = (
    *("email", "emailaddress", "mail", "studentemail", "emailadresse"),
    *("adressedecourriel", "courriel", "direccióndecorreo", "correo"),
)
_FULL_NAMES = (
    *("name", "fullname", "studentname", "student", "participant", "pupil", "displayname", "nickname"),
    *("teamname", "team", "vollständigername", "nomcomplet", "nombrecompleto"),
)
_GIVEN_NAMES = ("firstname", "givenname", "forename", "first", "vorname", "prénom", "nombre")
_FAMILY_NAMES = ("lastname", "surname", "familyname", "last", "nachname", "nomdefamille", "nom", "apellido")
_NUMBERS = ("studentid", "studentnumber", "idnumber", "sisuserid", "id")
_KINDS = (_LOGINS, _OTHER_LOGINS, _EMAILS, _FULL_NAMES, _GIVEN_NAMES, _FAMILY_NAMES, _NUMBERS)
_HEADINGS = {heading for kind in _KINDS for heading in kind}
_SURE_HEADINGS = ("name", "username", "account", "login", "email")
"""Below the first line, any other word in lower case may be what somebody is called."""

_TOP_ROWS = 20
_TOTAL = re.compile(r"(?i:(grand |sub)?totals?([: ].*)?|points possible|overall average)|(Average|Count):?")
_TEST_STUDENT = ("Student, Test", "Test Student")  # Canvas adds one to every course.
_REMARK = re.compile(r"\d(?!\d?$)|[:=`]|\b(class|course|list|roster|section|period)\b", re.IGNORECASE)
"""A small number at the end is no sign of one, as in `Team 3` or `Ann Lee 2`."""


_Sources = list[tuple[int, ...]]
"""The columns from which an account can be made, best first. Each row uses the first that it fills."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_class_list(path: Path, warn: Warn, column: str | None = None) -> list[Person]:
    """`column` has the accounts: a heading, or a number from 1. Rows that are left out go to `warn`."""
    number = int(column) if column and re.fullmatch("[1-9][0-9]{0,3}", column) else None
    named = _key(column) if column and not number else None
    rows, top = _table(path, _text(path, warn), named)
    heading, body = (None, rows) if top is None else (rows[top], rows[top + 1 :])
    body = [row for row in body if not row.cells[0].startswith("#")]
    keys = [_key(cell) for cell in heading.cells] if heading else []
    if (named is not None and named not in keys) or (
        number and not any(row.cell(number - 1) for row in body)
    ):
        found = f"; it has {shortened(', '.join(heading.filled))}" if heading else ""
        raise UsageError(f"{path} has no column {column}{found}")
    if not heading and not number and 2 * sum(len(row.filled) > 1 for row in body) > len(body):
        raise UsageError(
            f"{path} has several columns; name the one with the accounts with --column HEADING, "
            "or with --column NUMBER if there are no headings; put names with commas in quotes"
        )

    chosen = number - 1 if number else keys.index(named) if named else None if heading else 0
    sources: _Sources = _sources(keys) if chosen is None else [(chosen,)]
    others = _not_people(body, sources, headed=bool(heading))
    titles = [row for row in rows[: top or 0] if not row.cells[0].startswith(("#", "sep="))]
    for row in titles + [row for row in body if row.line in others and not row.cells[0].startswith("sep=")]:
        warn(f"{path}:{row.line}: left out, as it names nobody: {shortened(', '.join(row.filled), 80)}")
    if not (body := [row for row in body if row.line not in others]):
        commented = any(row.cells[0].startswith("#") for row in rows[:-1])
        raise UsageError(f"{path} has no names" + "; a line that starts with # is a comment" * commented)

    if "name" in keys and chosen is None and not set(_LOGINS) & set(keys):
        plain = keys.index("name")  # It has either accounts or real names.
        if all(is_account(row.cell(plain)) for row in body):
            sources = [(plain,)]
    titled = _titles(heading.cells if heading else [], body)
    best = sources[0][0]
    if (len(titled) == 1 or keys[best : best + 1] == ["name"]) and all(
        is_account(r.cell(best)) for r in body
    ):
        titled = {title: at for title, at in titled.items() if at != best}  # It only repeats the accounts.
    width = len(heading.cells) if heading and len(heading.filled) > 1 else None
    return [_person(path, row, sources, titled, width) for row in body]


def _text(path: Path, warn: Warn) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CLASS_LIST + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_CLASS_LIST:
        raise UsageError(f"{path} is larger than {MAX_CLASS_LIST >> 20} MiB; invite it in parts")
    try:
        text, encoding = decoded(data)
    except UnicodeError:
        raise UsageError(f"{path} is not plain text; in your spreadsheet, save it as CSV UTF-8") from None
    if not encoding.lower().startswith(("utf", "ascii")):
        sample = shortened(next((line for line in text.splitlines() if not line.isascii()), ""), 80)
        warn(f"{path} is not UTF-8; as {encoding} it has {sample!r}. If that is wrong, save it as CSV UTF-8")
    return unicodedata.normalize("NFC", text)


def _table(path: Path, text: str, named: str | None) -> tuple[list[_Row], int | None]:
    """The rows, and which has the headings. The separator is the one that brings out the most of those."""
    separators = sorted(",;\t", key=text.count, reverse=True)
    if stated := re.match(r'"?sep=(.)"?\s', text):
        separators = [stated[1]]
    tables = [_rows(path, text, separator) for separator in separators]
    best, rows, top = 0, tables[0], None
    for table in tables:
        listed = False
        for index, row in enumerate(table[:_TOP_ROWS]):
            score = _heading_score(row, named, is_first=not listed)
            if score > best and (not listed or len(table) > index + 2):
                best, rows, top = score, table, index
            listed = listed or not row.cells[0].startswith("#")
    if rows[-1].cells != ["#"]:
        raise UsageError(f"{path}:{rows[-1].line}: a quotation mark is never closed")
    return rows, top


def _rows(path: Path, text: str, separator: str) -> list[_Row]:
    """The last is a comment of our own, unless an open quotation has swallowed it."""
    rows, line = [], 1
    try:
        reader = csv.reader(
            io.StringIO(f"{text}\n#", newline=None), delimiter=separator, skipinitialspace=True
        )
        for cells in reader:
            if any(cells := [" ".join(cell.split()) for cell in cells]):
                rows.append(_Row(line, cells))
            line = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        raise UsageError(f"{path}:{line}: this is not a list of names: {error}") from None
    return rows


def _heading_score(row: _Row, named: str | None, *, is_first: bool) -> int:
    if (row.cells[0].startswith("#") and row.cells[0] != "#") or any(map(is_email, row.cells)):
        return 0
    keys = {_key(cell) for cell in row.filled}
    known = {_key(cell) for cell in row.filled if is_first or len(keys) > 1 or _is_heading(cell)} & _HEADINGS
    return len(known) + len(_HEADINGS) * (named in keys)


def _is_heading(cell: str) -> bool:
    return cell in _SURE_HEADINGS or (_key(cell) in _HEADINGS and not (cell.islower() and is_account(cell)))


def _key(heading: str) -> str:
    """`E-mail addresses` and `EMAIL_ADDRESS` are one heading. One with no letter or digit stays as it is."""
    key = re.sub(r"[\W_]", "", unicodedata.normalize("NFC", heading).lower()) or heading
    return next((one for one in (key.removesuffix("s"), key.removesuffix("es")) if one in _HEADINGS), key)


Kind = Literal["id", "number", "login", "email", "participant", "name", "given", "family", "team"]
_BY_KIND: dict[Kind, Sequence[str]] = {
    "id": ("id",),  # Canvas's own, which is not the student's number.
    "participant": ("identifier",),  # Moodle's, for one assignment.
    "team": ("team", "teamname", "group", "groupname"),
    "number": _NUMBERS,
    "login": (*_LOGINS, *_OTHER_LOGINS),
    "email": _EMAILS,
    "name": _FULL_NAMES,
    "given": _GIVEN_NAMES,
    "family": _FAMILY_NAMES,
}


@lru_cache(maxsize=4096)
def kind_of(heading: str) -> Kind | None:
    """Say what a column with this heading tells of who a person is, if anything."""
    key = _key(heading)
    return next((kind for kind, headings in _BY_KIND.items() if key in headings), None)


def _sources(keys: list[str]) -> _Sources:
    def columns(*kinds: Sequence[str]) -> list[int]:
        return [keys.index(heading) for kind in kinds for heading in kind if heading in keys]

    given, family = columns(_GIVEN_NAMES), columns(_FAMILY_NAMES)
    if given and not family:  # Beside a first name, `name` is the rest.
        family = columns(["name"])
    parts = (*given[:1], *family[:1])
    sources: _Sources = [(column,) for column in columns(_LOGINS, _OTHER_LOGINS, _EMAILS)]
    sources += [parts] * (len(parts) == 2) + [(column,) for column in columns(_FULL_NAMES)]
    return sources + [parts] * (len(parts) == 1) or [(column,) for column in columns(_NUMBERS)]


def _value(row: _Row, sources: _Sources) -> str:
    return next(filter(None, (" ".join(map(row.cell, columns)).strip() for columns in sources)), "")


def _not_people(rows: list[_Row], sources: _Sources, *, headed: bool) -> set[int]:
    """The lines of totals, repeated headings and remarks."""
    others, remarks = set(), set()
    for row in rows:
        value, first = _value(row, sources), row.filled[0]
        has_login = is_email(value) or (is_account(value) and not value[0].isdigit())
        is_prose = row.filled == [first] and not is_account(first) and not is_email(first)
        if (
            (_TOTAL.fullmatch(first) and (value == first or not has_login))
            or (_is_heading(value) and (value == first or _key(first) in _HEADINGS))
            or set(_TEST_STUDENT) & {*row.cells, ", ".join(row.cells[:2])}
            or (not value and not re.search(r"\w", row.cells[0]) and not any(map(is_email, row.cells)))
        ):
            others.add(row.line)
        elif is_prose and (_REMARK.search(first) or not value):
            remarks.add(row.line)
    if 2 * len(remarks) <= len(rows):  # Or else they are names, such as `Team 101`.
        others |= remarks
    rest = [(row.line, _value(row, sources)) for row in rows if row.line not in others]
    if not headed and len(rest) > 2:
        # A first line unlike all the others is a title, or a heading in a language that we do not know.
        (line, first), values = rest[0], [value for _, value in rest[1:]]
        if not is_email(first) and any(
            not like(first) and all(map(like, values)) for like in (is_account, is_email, _has_words)
        ):
            others.add(line)
    return others


def _has_words(value: str) -> bool:
    return " " in value


def _titles(headings: list[str], rows: list[_Row]) -> dict[str, int]:
    """A distinct heading for each column in use. `name` and `secret` are taken by what `invite` prints."""
    used = {column for row in rows for column, cell in enumerate(row.cells) if cell}
    used |= {column for column, heading in enumerate(headings) if heading}
    titles: dict[str, int] = {}
    for column in sorted(used):
        title = "".join(headings[column : column + 1]) or f"column {column + 1}"
        while title in titles or title in ("name", "secret"):
            title = f"{title} (column {column + 1})"
        titles[title] = column
    return titles


def _person(path: Path, row: _Row, sources: _Sources, titles: dict[str, int], width: int | None) -> Person:
    value = _value(row, sources)
    if width and any(row.cells[width:]) and not is_account(value):
        raise UsageError(
            f"{path}:{row.line}: it has more cells than headings; put names with commas in quotes"
        )
    if not (account := account_for(value)):
        cause = f"no account can be made of {shortened(value, 80)!r}" if value else "it has no account"
        raise UsageError(f"{path}:{row.line}: {cause}: write {NAME_RULE}, or choose another --column")
    return Person(account, value, {title: row.cell(column) for title, column in titles.items()})
