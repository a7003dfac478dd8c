"""Warnings and errors, for the person who runs a command or a bot."""

import sys
from contextlib import suppress

from arena.text import printable


def warn(message: str) -> None:
    with suppress(OSError):  # Stderr may be a file on a disk that is full.
        print(f"arena: {printable(message)}", file=sys.stderr, flush=True)
