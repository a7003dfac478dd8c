"""Everything that a host can do, as typed requests. The command line and the site both send these.

A new action is a class here, a function in this package that is marked `@changes.add` or `@reports.add`, and
a command in `cli/admin` or a form in `site/admin_forms.py`.
Staff may send any that has no path in it. An action that raises has changed nothing.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Raw, Struct

from arena.core.protocol.submissions import Logs, UploadRow
from arena.ladder.accounts.people import Person
from arena.results.marks import Filled, Mark
from arena.results.state.decisions import Decision, Kind, Season
from arena.runtime.channel import Packed, Request


class Outcome(Struct, frozen=True):
    reply: Raw
    warnings: list[str]


class Perform(Request[Outcome], frozen=True):
    """Carries one of the actions below to the process that performs it."""

    action: Packed
    by: str
    """For the history."""


# The server and its folder


class Status(Request[dict[str, Any]], frozen=True):
    """The server's state and troubles, and what the folder holds."""


class Reloaded(Struct, frozen=True):
    changed: list[str]
    need_restart: list[str]
    certificate: bool
    """Whether one was read again."""
    failed: list[str]
    """What the builds said of the hosted bots that did not build."""


class Reload(Request[Reloaded], frozen=True):
    pass


class Backup(Request[int], frozen=True):
    """Returns the number of log files."""

    folder: Path


class Reindex(Request[None], frozen=True):
    pass


class Accept(Request[None], frozen=True):
    """Go on without what has been lost."""

    loss: Literal["log", "accounts"]


class History(Request[list[Decision]], frozen=True):
    pass


class Announce(Request[int], frozen=True):
    """Put Markdown at the top of every page, and return its number. Earlier ones stay on `/announcements`."""

    text: str


class Unannounce(Request[None], frozen=True):
    number: int


# Accounts


class Invite(Request[list[tuple[Person, str]]], frozen=True):
    """Give people accounts, all or none. Returns the new ones with their secrets, and with an empty secret
    those whom the list has moved to another team. A dry run's pseudonyms are not those that will be drawn.
    """

    people: list[Person]
    dry_run: bool = False


class InviteStaff(Request[list[tuple[Person, str]]], frozen=True):
    """Make accounts that may use `/admin` and may not play, all or none. Returns as `Invite` does."""

    names: tuple[str, ...]


def invitations(invited: Sequence[tuple[Person, str]]) -> list[list[str | None]]:
    """Return headings, and then each person's account, secret and row of the class list."""
    headings = list(dict.fromkeys(heading for one, _ in invited for heading in one.columns))
    rows = ([one.account, secret, *map(one.columns.get, headings)] for one, secret in invited)
    return [["name", "secret", *headings], *rows]


def without_secrets(people: Sequence[Person]) -> list[list[str | None]]:
    """As `invitations`, without that column."""
    return [[row[0], *row[2:]] for row in invitations([(one, "") for one in people])]


class People(Request[list[Person]], frozen=True):
    """Everybody who came from a class list, in its order."""


class Reset(Request[tuple[str, str]], frozen=True):
    """Return the account and a new secret. Whoever is signed in with the old one is disconnected."""

    name: str
    """An account, or else a person, as `find_person` finds them."""
    only_person: bool = False


class Move(Request[Person], frozen=True):
    """Take somebody, and their secret, to a team, which may be new. With none, they get a pseudonym."""

    person: str
    team: str | None = None


class Forget(Request[list[str]], frozen=True):
    """Erase the people, code and private logs of accounts, for good, and hide their names. Returns them."""

    accounts: tuple[str, ...] | None
    """None for all but the host's own."""


class Delete(Request[None], frozen=True):
    """Delete accounts that have not played, all or none, and free their names."""

    accounts: tuple[str, ...]


class Kick(Request[list[str]], frozen=True):
    """Disconnect an account's entries, or with `@` one entry, and return them. They forfeit their matches."""

    name: str


class Ban(Request[None], frozen=True):
    account: str
    banned: bool = True


# Results


class StartRound(Request[str], frozen=True):
    """Start a final's next round, and return how far it has got."""

    final: str


class Marks(Request[list[list[Any]]], frozen=True):
    """Return headings, then the class list in its own order, then any other accounts."""

    pool: str | None = None
    season: str | None = None
    by: Literal["account", "best"] = "account"
    log: Path | None = None


class CloseSeason(Request[Season], frozen=True):
    name: str | None = None


class ReopenSeason(Request[Season], frozen=True):
    pass


class Void(Request[Kind], frozen=True):
    """A name with `@` is an entry, and any other an account or else a match."""

    name: str
    only_entry: bool = False
    reason: str = ""


class Unvoid(Request[Kind], frozen=True):
    """Where `ann` is void both as an account and as an entry, the account comes first."""

    name: str
    reason: str = ""


class Retire(Request[None], frozen=True):
    """Take an entry off the ladder. Its matches still count towards others' ratings."""

    entry: str
    retired: bool = True


class Hide(Request[str], frozen=True):
    """Returns the alias."""

    name: str


class Unhide(Request[None], frozen=True):
    name: str


# Bots that were handed in. The deadline does not bind the host.


class Uploads(Struct, frozen=True):
    rows: list[UploadRow]
    current: str | None


class Submissions(Request[Uploads], frozen=True):
    """One account's uploads, newest first, or else everybody's current version."""

    account: str | None = None


class UploadLogs(Request[Logs], frozen=True):
    name: str
    """A version, or an account."""
    upload: str | None = None


class Extend(Request[str], frozen=True):
    """Move an account's deadline, or with None everybody's, and return the new one."""

    account: str | None
    when: str
    """A time with its zone, or a span such as `3d`."""


class UploadFor(Request[UploadRow | None], frozen=True):
    """Hand in a bot for an account. It counts as the account's version at its deadline."""

    account: str
    file: str
    content: bytes
    pool: str | None = None
    wait: bool = False
    """For the verdict, which is then returned."""


class Use(Request[str], frozen=True):
    """Make a version its account's current one, and return its pool."""

    version: str
    pool: str | None = None


class Withdraw(Request[None], frozen=True):
    """Take an account's version off the ladder, and its upload out of the queue."""

    account: str
    version: str | None = None
    """Refuse if another has since become current."""


class Listing(Struct, frozen=True):
    files: list[str]
    file: str
    text: str | None
    """None if it is too long, or is not text."""


class Code(Request[Listing], frozen=True):
    """The files of a version, and what one of them says."""

    version: str
    file: str | None = None


class Download(Request[tuple[str, bytes]], frozen=True):
    """Return the name and the bytes of a version's file, as it was handed in."""

    version: str


class Export(Request[list[str]], frozen=True):
    """Unpack each current version into a folder named as its account, and return them."""

    folder: Path


# Marks by a rubric


class StartMarking(Request[None], frozen=True):
    """Have the server mark every account, in place of any marking that it is running."""

    rubric: str
    pool: str | None = None


class MarkingShown(Struct, frozen=True):
    rubric: str
    pool: str | None
    progress: str
    """Empty unless a marking is running."""
    remarks: list[str]
    marks: list[Mark]
    marked: str | None
    """The time of the marks."""
    published: str | None
    """That of the marks that students see."""


class ShowMarking(Request[MarkingShown], frozen=True):
    pass


class ShowFeedback(Request[bytes], frozen=True):
    """Return an account's latest, packed, whether or not it is published."""

    account: str


class KeepMarks(Request[None], frozen=True):
    """Take marks that `arena grade` has made as the latest. Each comes with its packed feedback."""

    marks: list[tuple[Mark, bytes]]


class PublishMarks(Request[None], frozen=True):
    """Show each student the latest feedback on My bots, or else none."""

    published: bool = True


class RubricMarks(Request[bytes], frozen=True):
    """Return the latest as CSV."""


class FillGradebook(Request[Filled], frozen=True):
    export: bytes
    column: str
