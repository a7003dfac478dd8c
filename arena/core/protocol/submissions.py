"""What an account's owner is told about its submitted bots, as the site's JSON has it."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from arena.errors import Denied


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
    how: str = ""
    """What was done with it, such as `built with cmake; runs build/dice`."""
    by: str | None = None
    """The member who handed it in, or the member of staff who did so for them."""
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
    """This account's own."""
    closed: bool
    """Whether the deadline has passed."""
    uploads_left: int
    extended: bool = False
    """Whether its deadline is later than everybody's."""
    member: str | None = None
    """Who is asking, as the class list has them."""


def verdict_of(logs: Logs, pool: str) -> dict[str, Any]:
    """Return the answer to an upload, which plays in `pool` if it was accepted."""
    verdict = asdict(logs.upload) | {"pool": pool if logs.upload.accepted else None, "build": logs.build}
    del verdict["results"]
    return verdict


def too_large(most_bytes: int) -> Denied:
    return Denied(
        413, f"an upload may have at most {most_bytes / 1e6:g} MB; leave out build folders and virtualenvs"
    )
