"""What the staff have posted for every visitor to read."""

from msgspec import Struct

from arena.results.state.database import Database, Fact

LONGEST = 4000


class Announcement(Struct, frozen=True):
    number: int
    time: str
    text: str
    """In Markdown."""


class Announcements(Fact, tag="announcements", frozen=True):
    posted: tuple[Announcement, ...] = ()
    """Newest first."""
    count: int = 0
    """With those that were removed, so that no number is used twice."""


def announcements_in(db: Database) -> tuple[Announcement, ...]:
    return db.fact(Announcements).posted
