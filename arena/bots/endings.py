"""The server's lines that end a match or bring bad news."""

from arena.errors import ArenaError
from arena.protocol.lines import Line


def match_over(line: Line) -> str | None:
    """The match that this line ends for its reader, if any. A void one ends with an `ERROR`."""
    if line.verb in ("END", "OUT") or (line.verb == "ERROR" and line.keys.get("code") == "internal-error"):
        return line.keys.get("match")
    return None


def complaint(line: Line) -> str:
    """An `ERROR` or a `BYE`, for a person."""
    return f"the server says {line.verb} {line.keys.get('code')}: {line.comment}".removesuffix(": ")


def goodbye(line: Line) -> ArenaError:
    """The error for a `BYE` that ends a client's stay."""
    return ArenaError(complaint(line))
