"""A marking that the server runs for the staff in a child, and what the two ask of each other."""

import logging
from pathlib import Path
from types import ModuleType

import trio

from arena.errors import ArenaError
from arena.ladder.ladder import Ladder
from arena.ladder.marking.markings import Markings
from arena.results.marks import Mark
from arena.runtime.channel import Handlers, Request
from arena.runtime.children import start_child

log = logging.getLogger(__name__)

_EXIT_S = 20


class MarkLadder(Request[list[tuple[Mark, bytes]]], frozen=True):
    """Mark by the stored rubric. Each mark comes with its packed feedback."""

    data: Path


class Progress(Request[None], frozen=True):
    """What the child tells the server as it marks."""

    status: str
    remark: str = ""


class Marker:
    """Runs the staff's markings in a child.

    One marking runs at a time. One that is begun takes the place of any other, and keeps its matches.
    """

    def __init__(self, ladder: Ladder, child: ModuleType, tasks: trio.Nursery) -> None:
        self.progress = ""
        """Empty unless one is running."""
        self.said: list[str] = []
        """What the last had to say, with why it failed."""
        self._ladder = ladder
        self._child = child
        self._tasks = tasks
        self._scope = trio.CancelScope()
        self._turn = trio.Lock()

    def start(self) -> None:
        """Mark by the rubric that `Markings.begin` has stored."""
        self._scope.cancel()
        self._scope, self.progress, self.said = trio.CancelScope(), "building the bots", []
        self._tasks.start_soon(self._run, self._scope)

    async def stop(self) -> None:
        """Return once none is running."""
        self._scope.cancel()
        self.progress = ""
        async with self._turn:
            pass

    async def _run(self, scope: trio.CancelScope) -> None:
        def hear(progress: Progress) -> None:
            if not scope.cancel_called:
                self.progress = progress.status or self.progress
                self.said += filter(None, [progress.remark])

        with scope:
            try:
                async with self._turn:
                    await self._ladder.confirm()  # The child reads the database.
                    async with start_child(self._child, Handlers(hear), exit_s=_EXIT_S) as (child, _):
                        marks = await child.ask(MarkLadder(self._ladder.store.data))
                    await trio.lowlevel.checkpoint()
                    Markings(self._ladder.store).keep(marks)
                    await self._ladder.confirm()
            except ArenaError as error:
                log.error("the marking failed: %s", error)
                self.said += filter(None, [f"the marking failed: {error}", error.detail])
            self.progress = ""
