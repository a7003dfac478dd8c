"""What the server and the site ask of each other, besides a watcher's lines and the host's actions."""

from pathlib import Path

from msgspec import Raw, Struct

from arena.core.protocol.submissions import Logs, Overview
from arena.runtime.channel import Packed, Request
from arena.runtime.programs.software import Software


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


class AsOwner(Request[Raw], frozen=True):
    """Carries one of the requests below, which is answered for the caller's own account."""

    caller: Caller
    request: Packed


class SignIn(Request[str], frozen=True):
    """Begin a session, and return its token."""


class SignOut(Request[None], frozen=True):
    session: str


class Show(Request[Overview], frozen=True):
    pass


class Page(Struct, frozen=True):
    overview: Overview
    refusal: str
    """What the build and the check said of the latest upload, if it was refused."""
    crashes: str
    """The latest of the current version's."""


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


class TakeOff(Request[Overview], frozen=True):
    """Withdraw the current version."""
