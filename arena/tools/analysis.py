"""The analysis of a long log, shared among children so that it takes every core."""

import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import chain, islice

import msgspec
import trio

from arena.core.record import Record
from arena.results.log.read import Warn
from arena.results.replay.analysis.analyze import Tally, add_to, conclude, tally_of
from arena.results.replay.analysis.report import Analysis
from arena.results.replay.search import Filter
from arena.runtime.channel import Handlers, Request
from arena.runtime.children import answer_parent, start_child
from arena.runtime.running.cores import cores
from arena.runtime.tasks import bare_errors, share_out

_BATCH = 1000
_MOST_CHILDREN = 12
"""The one process that reads the log cannot keep more of them busy."""


class Count(Request[Tally], frozen=True):
    records: bytes
    """As a JSON list, since a damaged log can hold numbers that are too large for the channel."""
    wanted: Filter


def analyze_log(records: Iterator[Record], wanted: Filter, warn: Warn) -> Analysis:
    """Return what `analyze` would. Raises ArenaError."""
    batches = iter(lambda: list(islice(records, _BATCH)), [])
    total = Tally()
    if len(first := list(islice(batches, 3))) < 3 or cores() == 1:
        total = tally_of(chain(*first, records), wanted.seats)
    else:
        with bare_errors():
            trio.run(_share, chain(first, batches), wanted, total)
    return conclude(total, warn)


async def _share(batches: Iterator[list[Record]], wanted: Filter, total: Tally) -> None:
    """The parts are added in the log's order, so that no example depends on which child was quicker."""
    waiting: dict[int, Tally] = {}
    added = 0

    async def count(batch: tuple[int, list[Record]]) -> None:
        nonlocal added
        child = idle.pop()
        waiting[batch[0]] = await child.ask(Count(msgspec.json.encode(batch[1]), wanted))
        idle.append(child)
        while added in waiting:
            add_to(total, waiting.pop(added))
            added += 1

    async with AsyncExitStack() as stack:
        # The spare child works while another waits for its next batch.
        starts = (start_child(sys.modules[__name__]) for _ in range(min(cores() + 1, _MOST_CHILDREN)))
        idle = [(await stack.enter_async_context(start))[0] for start in starts]
        await share_out(len(idle), count, enumerate(batches))


def _count(request: Count) -> Tally:
    return tally_of(msgspec.json.decode(request.records, type=list[Record]), request.wanted.seats)


if __name__ == "__main__":
    answer_parent(lambda _: Handlers(_count))
