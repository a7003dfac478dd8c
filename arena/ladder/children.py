"""The server's children, which keep heavy work away from the referee: the indexer and the site."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from types import ModuleType

import trio

from arena.core.lobby.client import Identity
from arena.core.lobby.troubles import Troubles
from arena.errors import ArenaError
from arena.ladder import indexer
from arena.ladder.ladder import Ladder
from arena.ladder.requests import Join, ServeSite
from arena.results.log.files import without_folder
from arena.runtime.channel import Channel, Closed, Handlers, Ping, Tunnel
from arena.runtime.children import start_child
from arena.runtime.running import groups
from arena.runtime.server.link import Link
from arena.runtime.server.server import known_as
from arena.runtime.server.site_port import SitePort
from arena.runtime.supervising import supervise
from arena.runtime.tasks import race

log = logging.getLogger(__name__)

_START_S = 15
"""The extra time for a child's first word. It grows with each failure, as the machine may only be slow."""
_SILENT_S, _HUNG_S = 4, 10
"""A child that says nothing for this long is announced, and then restarted."""
_STEADY_S = 30
_LONGEST_DELAY_S = 10
_EXIT_S = 1


async def run_indexer(ladder: Ladder) -> None:
    """Keep the indexer running, and pass on what it reports."""
    data, troubles = ladder.store.data, ladder.lobby.troubles

    def rated(report: indexer.Rated) -> None:
        ladder.set_standings(report.standings, report.counted)

    def found(report: indexer.Found) -> None:
        ladder.log_losses = report.losses
        troubles.report_all(
            "index", {key: without_folder(text, data) for key, text in report.troubles.items()}
        )

    def mended(report: indexer.Mended) -> None:
        troubles.mention(without_folder(report.what, data))

    child = _Child("the indexer", "the ratings and the index stand still", troubles)
    await child.keep_running(
        indexer, Handlers(rated, found, mended), lambda it: it.ask(indexer.KeepIndex(data, ladder.log_losses))
    )


async def run_site(ladder: Ladder, site: ModuleType, port: SitePort, join: Join, handlers: Handlers) -> None:
    """Keep the site running. In the lobby it is an anonymous client, so it knows no more than any watcher."""
    server, uploads = ladder.server, bool(ladder.setup.config.submissions)
    start = ServeSite(ladder.store.data, port.listener, join, port.relays, port.passage, uploads)
    handlers.add(port.take)

    async def attend(channel: Channel) -> None:
        handlers.add((lines := Tunnel(channel)).deliver)
        port.forget_untaken()

        async def watch() -> None:
            await server.serve(server.connect(trusted=True), Link(lines), known_as(Identity("house-site")))
            if server.lobby.closing:
                await trio.sleep_forever()

        await race(lambda: channel.ask(start), watch)

    with port:
        child = _Child("the site", "no page is served", ladder.lobby.troubles)
        await child.keep_running(site, handlers, attend, port.inherited)


class _Child:
    """Restarts a process that ends or falls silent. It is a trouble until it has run well for a while."""

    def __init__(self, name: str, meanwhile: str, troubles: Troubles) -> None:
        self._name = name
        self._meanwhile = meanwhile
        self._troubles = troubles
        self._heard = False
        self._failures = 0
        """Since it last ran for `_STEADY_S`."""

    async def keep_running(
        self,
        module: ModuleType,
        handlers: Handlers,
        work: Callable[[Channel], Awaitable[None]],
        keep: Sequence[int] = (),
    ) -> None:
        """`work` lasts as long as the child does."""

        async def run() -> None:
            try:
                async with start_child(module, handlers, keep=keep, exit_s=_EXIT_S) as (channel, process):
                    await race(lambda: self._work(work, channel), lambda: self._watch(channel, process))
                what = f"ended with status {process.returncode}"
            except ArenaError as error:  # The system is short of memory, processes or files; play can go on.
                what = f"has failed ({error})"
            self._failures += 1
            self._report(f"{what} and is being restarted")

        await supervise(run, longest_delay=_LONGEST_DELAY_S)

    async def _work(self, work: Callable[[Channel], Awaitable[None]], channel: Channel) -> None:
        try:
            await work(channel)
        except Closed:
            pass
        except Exception:  # No child is worth the server.
            log.exception("an error in %s", self._name)

    async def _watch(self, channel: Channel, process: trio.Process) -> None:
        async def ping() -> None:
            with suppress(Closed):
                while True:
                    await trio.sleep(0.5)
                    await channel.ask(Ping())
                    self._heard = True

        await race(ping, lambda: self._count_silence(process))

    async def _count_silence(self, process: trio.Process) -> None:
        """It counts its own turns rather than the time, so a server that was frozen blames no child."""
        silent, well = -_START_S * min(1 + self._failures, 8), 0
        while silent < _HUNG_S:
            self._heard = False
            await trio.sleep(1)
            if not self._heard:
                silent += 1
                if silent >= _SILENT_S:
                    self._report("does not answer")
                continue
            silent, well = 0, well + 1
            if well >= min(2**self._failures, _STEADY_S):  # A loop of crashes never seems well.
                self._troubles.clear(self._name)
            if well >= _STEADY_S:
                self._failures = 0
        groups.kill(process)

    def _report(self, what: str) -> None:
        self._troubles.report(self._name, f"{self._name} {what}; meanwhile {self._meanwhile}")
