"""What the library tells the person who runs a bot."""

import sys

from arena.text import printable


def warn(message: str) -> None:
    print(f"arena: {printable(message)}", file=sys.stderr, flush=True)
