"""What a turn took of a bot that the arena runs, and the lines that its timer reads and writes."""

import re
from typing import NamedTuple

USED = "USED "
"""Starts the line in which a worker gives the ladder a `Usage`. Nobody else may send one."""

_NEWS = re.compile(
    rb"\n(?:TURN id=(\d+) |MOVE |END |FAULT |OUT |ERROR \S+ )match=(\S+)|\n(QUEUED|DONE|BYE)\b"
)


class Usage(NamedTuple):
    """Seconds since a `TURN`."""

    turn_id: str
    charged: float
    """Those that the bot spent thinking or asleep."""
    cpu: float
    wait: float
    """Those for which it was kept from a core."""


def usage_line(usage: Usage) -> str:
    return f"{USED}{usage.turn_id} {usage.charged:.6f} {usage.cpu:.6f} {usage.wait:.6f}\n"


def parse_usage(text: str) -> Usage:
    _, turn_id, charged, cpu, wait = text.split()
    return Usage(turn_id, float(charged), float(cpu), float(wait))


def turn_news(lines: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """Return what some whole lines of the server's say of when a bot has to run.

    Each item has a match, whose earlier turn is over, after the id of its new turn, if any; or else, last,
    the verb `QUEUED`, `DONE` or `BYE`.
    """
    return _NEWS.findall(b"\n" + lines)
