"""What an account's owner asks about its submitted bots, and is told. The site carries both."""

from typing import Literal

from msgspec import Struct

Action = Literal["sign in", "sign out", "show", "page", "upload", "verdict", "use", "withdraw", "logs"]


class Caller(Struct, frozen=True):
    """Known by a `session`, or else by an account and its secret."""

    address: str
    session: str = ""
    account: str = ""
    secret: str = ""


class OwnerRequest(Struct, frozen=True):
    caller: Caller
    action: Action
    name: str = ""
    """Of the upload that it is about, or with `upload` of the file."""
    pool: str = ""
    content: bytes = b""


class PoolResult(Struct, frozen=True):
    pool: str
    matches: int
    faults: int
    rating: float | None
    provisional: bool


class UploadRow(Struct, frozen=True):
    name: str
    """Its entry, or else such as `refused-2`."""
    accepted: bool
    entry: str | None
    verdict: str
    time: str
    file: str
    bytes: int
    sha256: str
    results: tuple[PoolResult, ...] = ()
    """The site adds these, from the index."""


class Logs(Struct, frozen=True):
    upload: UploadRow
    build: str
    crashes: str
    stderr: str


class Overview(Struct, frozen=True):
    account: str
    current: str | None
    pool: str
    """Where the current version plays, and where the next will unless it names another."""
    pools: list[str]
    building: str | None
    """The file that awaits its verdict."""
    failure: str | None
    """Why the latest file got no verdict."""
    uploads: list[UploadRow]
    """Newest first."""
    most_bytes: int
    deadline: str | None
    closed: bool
    """Whether the deadline has passed."""
    uploads_left: int


class Answer(Struct, frozen=True):
    overview: Overview
    logs: Logs | None = None
    session: str = ""
    refusal: str = ""
    """For the `page`: what the build and the check said of the latest upload, if it was refused."""
    crashes: str = ""
    """For the `page`: the latest of the current version's."""


class Denied(Exception):
    """A request that changed nothing. `status` is HTTP's."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(words)
        self.status = status


def too_large(most_bytes: int) -> Denied:
    return Denied(413, f"an upload may have at most {most_bytes / 1e6:g} MB")


Reply = Answer | tuple[int, str]
"""On the wire, where a pair is the arguments of `Denied`."""
