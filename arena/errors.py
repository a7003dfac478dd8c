"""Errors that are the user's to fix. The command line prints them as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ArenaError(Exception):
    """A check or a run failed (exit status 1)."""


class UsageError(ArenaError):
    """Bad usage or config (exit status 2)."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The second half of an error about a misspelt word."""
    known = list(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(known)}"
