"""Finding the people in a class list, among the headings, titles and totals of a teacher's file."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from arena.core.protocol.names import NAME_RULE, is_account
from arena.errors import UsageError
from arena.ladder.accounts.people import Person, account_for, is_email, team_account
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
_NUMBERS = ("studentid", "studentnumber", "idnumber", "sisuserid", "orgdefinedid", "id")
_KINDS = (_LOGINS, _OTHER_LOGINS, _EMAILS, _FULL_NAMES, _GIVEN_NAMES, _FAMILY_NAMES, _NUMBERS)
_HEADINGS = {heading for kind in _KINDS for heading in kind}
_SURE_HEADINGS = ("name", "username", "account", "login", "email")
"""Below the first line, any other word in lower case may be what somebody is called."""

_IDS = (_LOGINS, _OTHER_LOGINS, _EMAILS, _NUMBERS[:-1])
"""A bare `ID` may only count the rows."""
_END_OF_LINE = "endoflineindicator"
_BRIGHTSPACE = {"orgdefinedid", _END_OF_LINE}

_NUMBER = re.compile("[1-9][0-9]{0,3}")
_TOP_ROWS = 20
_TOTAL = re.compile(r"(?i:(grand |sub)?totals?([: ].*)?|points possible|overall average)|(Average|Count):?")
_TEST_STUDENT = ("Student, Test", "Test Student")  # Canvas adds one to every course.
_REMARK = re.compile(r"\d(?!\d?$)|[:=`]|\b(class|course|list|roster|section|period)\b", re.IGNORECASE)
"""A small number at the end is no sign of one, as in `Team 3` or `Ann Lee 2`."""


_Sources = list[tuple[int, ...]]
"""The columns that say who somebody is, best first. Each row uses the first that it fills."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class _Layout(NamedTuple):
    """What each column is for."""

    sources: _Sources
    titles: dict[str, int]
    width: int | None
    public: int | None
    """The column that the host has chosen for the accounts."""
    teams: int | None
    names: _Sources
    ids: list[int]


def read_class_list(
    path: Path, warn: Warn, column: str | None = None, team: str | None = None
) -> list[Person]:
    """As `parse_class_list`, from a file."""
    try:
        with path.open("rb") as file:
            return parse_class_list(file.read(MAX_CLASS_LIST + 1), str(path), warn, column, team)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def parse_class_list(
    content: bytes, path: str, warn: Warn, column: str | None = None, team: str | None = None
) -> list[Person]:
    """Return the people in a list, which messages call `path`. Rows that are left out go to `warn`.

    `column` has the accounts, and `team` the teams: each is a heading, or a number from 1. Nothing becomes an
    account, and so public, but a team, that column, one headed `Account`, or a plain list of accounts.
    """
    wanted = [_key(each) for each in (column, team) if each and not _NUMBER.fullmatch(each)]
    rows, top = _table(path, _text(path, content, warn), wanted)
    heading, body = (None, rows) if top is None else (rows[top], rows[top + 1 :])
    keys = [_key(cell) for cell in heading.cells] if heading else []
    body = _without_comments(body, keys)
    chosen, teams = (_column(path, each, heading, body) if each else None for each in (column, team))
    if not heading and chosen is None and 2 * sum(len(row.filled) > 1 for row in body) > len(body):
        raise UsageError(
            f"{path} has several columns; name the one with the accounts with --column HEADING, "
            "or with --column NUMBER if there are no headings; put names with commas in quotes"
        )

    keys = ["" if at == teams else key for at, key in enumerate(keys)]
    sources: _Sources = _sources(keys) if heading and chosen is None else [(chosen or 0,)]
    if not sources or sources == [(teams,)]:
        raise UsageError(f"{path} has no column that says who each person is; name one with --column")
    others = _not_people(body, sources, headed=bool(heading))
    titles = [row for row in rows[: top or 0] if not row.cells[0].startswith(("#", "sep="))]
    for row in titles + [row for row in body if row.line in others and not row.cells[0].startswith("sep=")]:
        warn(f"{path}:{row.line}: left out, as it names nobody: {shortened(', '.join(row.filled), 80)}")
    if not (body := [row for row in body if row.line not in others]):
        commented = any(row.cells[0].startswith("#") for row in rows[:-1])
        raise UsageError(f"{path} has no names" + "; a line that starts with # is a comment" * commented)

    if "name" in keys and chosen is None and not set(_LOGINS) & set(keys):
        plain = keys.index("name")  # It has either logins or real names.
        if all(is_account(row.cell(plain)) for row in body):
            sources = [(plain,)]
    titled = _titles(heading.cells if heading else [], body)
    titled = {title: at for title, at in titled.items() if keys[at : at + 1] != [_END_OF_LINE]}
    best = sources[0][0]
    key, are_accounts = "".join(keys[best : best + 1]), all(is_account(row.cell(best)) for row in body)
    is_plain = len(titled) == 1 and are_accounts and key in ("", *_FULL_NAMES)
    public = best if teams is None and (chosen is not None or key == "account" or is_plain) else None
    if public is not None and are_accounts and (len(titled) == 1 or key == "name"):
        titled = {title: at for title, at in titled.items() if at != best}  # It only repeats the accounts.
    width = len(heading.cells) if heading and len(heading.filled) > 1 else None
    layout = _Layout(sources, titled, width, public, teams, _names(keys), _columns(keys, *_IDS))
    for row in (row for row in body if teams is not None and not row.cell(teams)):
        warn(f"{path}:{row.line}: {_value(row, sources)} is in no team, and so is a team of one")
    return _told_apart([_person(path, row, layout) for row in body])


def _column(path: str, wanted: str, heading: _Row | None, body: list[_Row]) -> int:
    keys = [_key(cell) for cell in heading.cells] if heading else []
    if not _NUMBER.fullmatch(wanted):
        if _key(wanted) in keys:
            return keys.index(_key(wanted))
    elif any(row.cell(int(wanted) - 1) for row in body):
        return int(wanted) - 1
    found = f"; it has {shortened(', '.join(heading.filled))}" if heading else ""
    raise UsageError(f"{path} has no column {wanted}{found}")


def _without_comments(rows: list[_Row], keys: list[str]) -> list[_Row]:
    """Brightspace puts `#` before each id, so in its lists only a line of one cell can be a comment."""
    full = [row for row in rows if len(row.filled) > 1]
    if len(keys) > 1 and (_BRIGHTSPACE.intersection(keys) or all(row.cells[0][:1] == "#" for row in rows)):
        ids = _columns(keys, *_IDS, ["id", _END_OF_LINE])
        for row in full:
            row.cells[:] = [
                cell.removeprefix("#") if at in ids else cell for at, cell in enumerate(row.cells)
            ]
    return [row for row in rows if not row.cells[0].startswith("#")]


def _told_apart(people: list[Person]) -> list[Person]:
    """Namesakes who are listed by their real names get their numbers too."""
    times = Counter(one.listed_as.casefold() for one in people)
    return [
        one._replace(listed_as=f"{one.name} ({one.ids[0]})")
        if one.ids and one.listed_as == one.name and times[one.name.casefold()] > 1
        else one
        for one in people
    ]


def _text(path: str, data: bytes, warn: Warn) -> str:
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


def _table(path: str, text: str, wanted: list[str]) -> tuple[list[_Row], int | None]:
    """The rows, and which has the headings. The separator is the one that brings out the most of those."""
    separators = sorted(",;\t", key=text.count, reverse=True)
    if stated := re.match(r'"?sep=(.)"?\s', text):
        separators = [stated[1]]
    tables = [_rows(path, text, separator) for separator in separators]
    best, rows, top = 0, tables[0], None
    for table in tables:
        listed = False
        for index, row in enumerate(table[:_TOP_ROWS]):
            score = _heading_score(row, wanted, is_first=not listed)
            if score > best and (not listed or len(table) > index + 2):
                best, rows, top = score, table, index
            listed = listed or not row.cells[0].startswith("#")
    if rows[-1].cells != ["#"]:
        raise UsageError(f"{path}:{rows[-1].line}: a quotation mark is never closed")
    return rows, top


def _rows(path: str, text: str, separator: str) -> list[_Row]:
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


def _heading_score(row: _Row, wanted: list[str], *, is_first: bool) -> int:
    if (row.cells[0].startswith("#") and row.cells[0] != "#") or any(map(is_email, row.cells)):
        return 0
    keys = {_key(cell) for cell in row.filled}
    known = {_key(cell) for cell in row.filled if is_first or len(keys) > 1 or _is_heading(cell)} & _HEADINGS
    return len(known) + len(_HEADINGS) * len(keys.intersection(wanted))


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


def _columns(keys: list[str], *kinds: Sequence[str]) -> list[int]:
    return [keys.index(heading) for kind in kinds for heading in kind if heading in keys]


def _sources(keys: list[str]) -> _Sources:
    logins: _Sources = [(column,) for column in _columns(keys, _LOGINS, _OTHER_LOGINS, _EMAILS)]
    return logins + _names(keys) or [(column,) for column in _columns(keys, _NUMBERS)]


def _names(keys: list[str]) -> _Sources:
    given, family = _columns(keys, _GIVEN_NAMES), _columns(keys, _FAMILY_NAMES)
    if given and not family:  # Beside a first name, `name` is the rest.
        family = _columns(keys, ["name"])
    parts = (*given[:1], *family[:1])
    whole: _Sources = [(column,) for column in _columns(keys, _FULL_NAMES)]
    return [parts] * (len(parts) == 2) + whole + [parts] * (len(parts) == 1)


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


def _person(path: str, row: _Row, layout: _Layout) -> Person:
    value, team = _value(row, layout.sources), "" if layout.teams is None else row.cell(layout.teams)
    # A comma too many would also shift somebody's name into the public column of teams.
    if layout.width and any(row.cells[layout.width :]) and (team or not is_account(value)):
        raise UsageError(
            f"{path}:{row.line}: it has more cells than headings; put names with commas in quotes"
        )
    if not (account := account_for(value)):
        cause = f"no account can be made of {shortened(value, 80)!r}" if value else "it has no account"
        raise UsageError(f"{path}:{row.line}: {cause}: write {NAME_RULE}, or choose another --column")
    if team and not (account := team_account(team)):
        raise UsageError(f"{path}:{row.line}: the team {shortened(team, 80)!r} needs a letter or a digit")
    return Person(
        account=account if team or (layout.public is not None and row.cell(layout.public)) else "",
        listed_as=value,
        columns={title: row.cell(column) for title, column in layout.titles.items()},
        team=team,
        name=_value(row, layout.names),
        ids=tuple(filter(None, map(row.cell, layout.ids))),
    )
