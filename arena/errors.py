"""Errors that are the user's to fix. The command line prints them as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ArenaError(Exception):
    """A check or a run failed (exit status 1)."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail
        """Another program's own words, such as a compiler's. They are safe to show on a terminal."""


class UsageError(ArenaError):
    """Bad usage or config (exit status 2)."""


class Denied(ArenaError):
    """A visitor's request was refused, and changed nothing. `status` is HTTP's."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(words)
        self.status = status


def first_error(error: BaseException) -> BaseException:
    """The first that is not itself a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A question about a misspelt word; empty if no choice is close to it."""
    close = get_close_matches(word.lower(), list(choices), n=1)
    return f"did you mean {close[0]}?" if close else ""


def with_hint(message: str, word: str, choices: Iterable[str]) -> str:
    """A message about an unknown word, with the question if there is one."""
    return "; ".join(filter(None, (message, did_you_mean(word, choices))))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The second half of an error about a misspelt word."""
    known = list(choices)
    return did_you_mean(word, known) or f"choose from {', '.join(known)}"
