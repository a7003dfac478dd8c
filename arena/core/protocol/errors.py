"""Lines that one end will not accept from the other."""

from enum import StrEnum

from arena.errors import ArenaError


class BadReply(StrEnum):
    """What came from a bot in place of a move, the most telling first. The log has these words."""

    NO_ID = "its reply had no id"
    WRONG_ID = "its reply had the wrong id"
    NO_NEWLINE = "its reply had no newline at the end"
    LATE = "it was still answering an earlier turn"
    STRAY = "it printed only text that is no move"


class Malformed(ArenaError, ValueError):
    """A server's line whose verb is known, and whose keys cannot be read."""

    def __init__(self, verb: str, key: str, cause: Exception) -> None:
        super().__init__(f"the server sent a line that makes no sense: {verb}, at {key}: {str(cause)[:200]}")


class Refusal(Exception):
    """A client's mistake: a stable `code` for programs, and `advice` that tells a person what to do."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(advice)
        self.code = code
        self.advice = advice


def quoted(text: str) -> str:
    """A client's own words, short and in ASCII, for use in advice."""
    return ascii(text if len(text) <= 40 else text[:40] + "...")
