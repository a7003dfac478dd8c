"""What the commands that replay a log share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from arena.cli.options import read_log
from arena.core.record import Record
from arena.results.log.read import Warn
from arena.results.replay.search import Filter, matching
from arena.text import plural
from arena.tools.contest.progress import Display

opponent_option = click.option(
    "--opponent", metavar="NAME", help="Only matches in which the --player met this entry or account."
)


@contextmanager
def reading(log: str, wanted: Filter, *, progress: bool = True) -> Iterator[tuple[Iterator[Record], Warn]]:
    """The wanted matches, which are counted on stderr as they are taken, and a way to warn meanwhile."""
    source, display = read_log(log, player=wanted.player, opponent=wanted.opponent), Display()
    display.shows_progress = progress

    def counted() -> Iterator[Record]:
        for number, record in enumerate(matching(source, wanted, display.say), 1):
            display.update(number, plural(number, "match", "matches"))
            yield record

    display.begin(None)
    try:
        yield counted(), display.say
    finally:
        display.end()
