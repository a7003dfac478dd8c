"""What the server and the site ask of each other, besides a watcher's lines."""

from pathlib import Path
from typing import Literal

from msgspec import Raw, Struct

from arena.core.gate import Viewer
from arena.core.protocol.submissions import Logs, Overview, UploadRow
from arena.ladder.accounts.people import Person
from arena.ladder.admin.actions import Outcome
from arena.results.state.decisions import Decision
from arena.runtime.channel import Packed, Request
from arena.runtime.programs.software import Software

SHORTEST_SECRET = 10
"""Of one that is chosen on the site."""
PAGE_ROWS = 50
STAFF_NEED_HTTPS = "staff can sign in only over HTTPS, or at localhost on the server itself"


class Join(Struct, frozen=True):
    """Where bots connect, and how they sign in."""

    host: str
    port: int
    auth: str
    tls_port: int | None = None
    pool: str | None = None
    """The pool for a first bot."""
    practice: str | None = None
    """The pool for a person."""
    url: str = ""
    """The site's address, which `arena connect` takes too."""
    by_tcp: bool = True
    """Whether this visitor can reach `host` and `port`."""


class ServeSite(Request[None], frozen=True):
    """The server's first request to the site, which lasts as long as that does."""

    data: Path
    listener: int | tuple[str, int]
    """An inherited descriptor, or else an address."""
    join: Join
    relayed: bool
    """The server ends TLS, and relays each connection to `listener`."""
    passage: int
    """For a `Handover`."""
    takes_uploads: bool


class ListSoftware(Request[Software], frozen=True):
    """What submitted bots are built and run with. Anybody may know."""


class Caller(Struct, frozen=True):
    """A visitor, known by a `session`, or else by an account and its secret."""

    address: str
    session: str = ""
    account: str = ""
    secret: str = ""
    is_secure: bool = False
    """Nobody else can read what it sends."""


class AsOwner(Request[Raw], frozen=True):
    """Carries one of the requests below, which is answered for the caller's own account."""

    caller: Caller
    request: Packed


# For anybody


class Identify(Request[Viewer], frozen=True):
    pass


class SignIn(Request[str], frozen=True):
    """Begin a session of an account that exists, and return its token."""


class SignUp(Request[str], frozen=True):
    """Claim a new account, and then as `SignIn`."""


class SignOut(Request[None], frozen=True):
    pass


class ChangeSecret(Request[None], frozen=True):
    old: str
    new: str


# For the owners of submitted bots


class Show(Request[Overview], frozen=True):
    pass


class Page(Struct, frozen=True):
    overview: Overview
    refusal: str
    """What the build and the check said of the latest upload, if it was refused."""
    crashes: str
    """The latest of the current version's."""
    feedback: bytes | None
    """From a marking, packed, if the staff have published it."""


class ShowPage(Request[Page], frozen=True):
    pass


class HandIn(Request[None], frozen=True):
    """Queue an upload. Once this is answered, no stop or kill of the server loses it."""

    file: str
    pool: str
    content: bytes


class AwaitVerdict(Request[Logs], frozen=True):
    """Wait until the latest upload has been built and checked."""


class ReadLogs(Request[Logs], frozen=True):
    upload: str
    """Such as `ann@3`, `3` or `refused-2`; empty for the latest."""


class Choose(Request[Overview], frozen=True):
    version: str
    pool: str
    """Empty for the version's own."""
    current: str | None = None
    """What the page showed as the current version, or empty for none. If that has changed, it is refused."""


class TakeOff(Request[Overview], frozen=True):
    """Withdraw the current version."""

    current: str | None = None
    """As in `Choose`."""


# For staff


class Act(Request[Outcome], frozen=True):
    """Perform one of the host's actions in the caller's name. One with a path in it is refused."""

    action: Packed


class Summary(Struct, frozen=True):
    troubles: list[str]
    accounts: int
    staff: list[str]
    handed_in: int
    queued: int
    online: int
    playing: int
    deadline: str | None
    is_open: bool
    extended: int
    """How many accounts have a later deadline."""


class ShowSummary(Request[Summary], frozen=True):
    pass


class AccountRow(Struct, frozen=True):
    name: str
    is_staff: bool
    is_banned: bool
    has_own_secret: bool
    """Apart from its members'."""
    people: list[Person]
    current: UploadRow | None
    pool: str
    latest: UploadRow | None
    is_extended: bool


class AccountList(Struct, frozen=True):
    rows: list[AccountRow]
    total: int


Kind = Literal["all", "in", "missing", "extended"]


class ListAccounts(Request[AccountList], frozen=True):
    words: str
    """Each must be in the account's name, or in what the class list says of its people."""
    kind: Kind
    skip: int


class AccountFile(Struct, frozen=True):
    row: AccountRow
    overview: Overview | None
    """None if it cannot upload."""
    online: list[str]
    history: list[Decision]


class ShowAccount(Request[AccountFile], frozen=True):
    account: str


class HistoryPage(Struct, frozen=True):
    rows: list[Decision]
    total: int


class ShowHistory(Request[HistoryPage], frozen=True):
    skip: int
