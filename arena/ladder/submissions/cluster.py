"""Submitted bots on the workers of a Dask cluster, so that no stranger's code runs beside the dice.

A worker starts the bot, and carries its lines to and from the ladder's port for bots.
"""

import ipaddress
import logging
import os
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.lines import parse_line
from arena.core.protocol.requests import Command, Hello, encode_request
from arena.core.protocol.usage import USED, usage_line
from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.executor import Executor, judge, longest_judging
from arena.ladder.submissions.judging import Verdict
from arena.ladder.submissions.source import Source, remove_builds
from arena.ladder.submissions.stderr_log import Write, run_logged
from arena.results.log.disk import write_whole
from arena.runtime.cluster import ANSWER_S, Cluster, Say, address_facing, open_cluster
from arena.runtime.running.bot import Bot
from arena.runtime.running.cores import our_cores
from arena.runtime.running.outcome import Outcome
from arena.runtime.server.server import Server
from arena.runtime.supervising import supervise
from arena.runtime.tasks import race
from arena.text import printable

log = logging.getLogger(__name__)
T = TypeVar("T")

_BEAT_S = 0.1
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


class ClusterExecutor(Executor):
    def __init__(self, scheduler: str, server: Server, ladder: tuple[str, int]) -> None:
        """`ladder` is the address on which bots connect."""
        self._scheduler = scheduler
        self._server = server
        self._ladder = ladder
        self._cluster: Cluster | None = None
        self._warned: set[str] = set()
        self._tickets: dict[str, BotRun] = {}

    @property
    def is_open(self) -> bool:
        return bool(self._cluster and self._cluster.threads)

    async def keep_open(self) -> None:
        await supervise(self._follow_scheduler, longest_delay=5)

    def admit(self, hello: Hello) -> Identity | None:
        if not (run := self._tickets.pop(hello.secret or "", None)) or hello.name != run.entry:
            return None
        if not (client := next((c for c in self._server.lobby.strangers() if c.hello is hello), None)):
            return None
        run.connected(client, self._server.clock.now())
        return run.identity(relayed=True)

    async def judge(self, source: Source, pool: Pool) -> Verdict:
        async def hear(said: list[bytes]) -> None:
            """It says nothing."""

        with trio.move_on_after(longest_judging(source) + 2 * ANSWER_S):
            return await self._run(_judge, source, pool, hear=hear)
        raise ArenaError("no worker gave a verdict")

    async def play(self, run: BotRun, source: Source, write: Write) -> Outcome:
        deadline = trio.current_time() + longest_judging(source)

        async def hear(stderr: list[bytes]) -> None:
            nonlocal deadline
            for text in stderr:
                await write(text.decode())
            if run.lost:
                raise ArenaError("its worker was lost")
            if run.client and not run.client.closed:
                deadline = trio.current_time() + ANSWER_S
            elif trio.current_time() > deadline:
                raise ArenaError("its worker does not answer")

        self._tickets[secret := secrets.token_hex(16)] = run
        try:
            outcome = await self._run(_play, source, self._ladder, Hello(run.entry, secret), hear=hear)
            if not run.client:
                raise ArenaError("its worker could not sign in")
            return outcome
        finally:
            self._tickets.pop(secret, None)
            if run.client:
                self._server.lobby.disconnect(run.client, self._server.clock.now())

    async def forget(self, source: Source) -> None:
        if self._cluster and self.is_open:
            with suppress(ArenaError):  # Dask clears a lost worker's folder.
                await self._cluster.on_each_worker(_forget, source)

    async def _run(
        self,
        job: Callable[..., Awaitable[T]],
        source: Source,
        *args: object,
        hear: Callable[[list[bytes]], Awaitable[None]],
    ) -> T:
        with trio.move_on_after(ANSWER_S):
            while not self.is_open:  # noqa: ASYNC110 - it is known only by looking
                await trio.sleep(0.1)
        content = await trio.to_thread.run_sync(source.content)
        if not (self._cluster and self.is_open):
            raise ArenaError("the cluster has no worker")
        return await self._cluster.run(job, source, content, *args, hear=hear)

    async def _follow_scheduler(self) -> None:
        """Returns when it cannot be reached."""
        try:
            host, port = self._ladder
            if ipaddress.ip_address(host).is_unspecified:
                self._ladder = await address_facing(self._scheduler), port
            async with open_cluster(self._scheduler, self._looked) as self._cluster:
                await trio.sleep_forever()
        except ArenaError as error:
            self._report({"": "submitted bots wait, as the Dask scheduler cannot be used"}, str(error))
        finally:
            self._cluster = None

    def _looked(self, cluster: Cluster) -> None:
        troubles = {} if cluster.threads else {"": "submitted bots wait, as the Dask cluster has no worker"}
        if cluster.unfit:
            troubles["unfit"] = "a Dask worker is left idle, as it lacks this version of the arena"
        self._report(troubles, *cluster.unfit.values(), *cluster.differences.values())

    def _report(self, troubles: dict[str, str], *causes: str) -> None:
        """Troubles are public, so the causes, which name addresses, go only to the server's output."""
        for cause in set(causes) - self._warned:
            log.warning("%s", cause)
        self._warned = set(causes)
        self._server.lobby.troubles.report_all("cluster", troubles)


async def _judge(folder: Path, say: Say, source: Source, content: bytes, pool: Pool) -> Verdict:
    with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as own:
        verdict = await judge(_laid_out(source, content, Path(own)), pool)
    refusal, report = (text.replace(own + os.sep, "") for text in (verdict.refusal, verdict.report))
    return verdict._replace(refusal=refusal, report=report)


async def _play(
    folder: Path, say: Say, source: Source, content: bytes, ladder: tuple[str, int], ticket: Hello
) -> Outcome:
    async def write(text: str) -> None:
        say(text.encode())

    program = await _laid_out(source, content, folder / _folder_name(source)).build()
    try:
        with trio.fail_after(ANSWER_S):
            stream = await trio.open_tcp_stream(*ladder)
    except (OSError, trio.TooSlowError):
        raise ArenaError(f"a worker cannot reach the ladder at {ladder[0]}, port {ladder[1]}") from None
    async with stream:
        return await run_logged(program, partial(_relay, stream, ticket), write)


async def _relay(stream: trio.SocketStream, ticket: Hello, bot: Bot) -> None:
    """Until the ladder hangs up. It voids a match whose link breaks, so nothing the bot does may do that."""
    writing, link = trio.Lock(), bot.link()
    assert bot.timer is not None  # There is a sandbox, so this is Linux.
    timer = bot.timer

    async def send(text: str) -> bool:
        with suppress(*_BROKEN):
            async with writing:
                await stream.send_all(text.encode())
            return True
        return False

    async def to_bot() -> None:
        begun = b""
        with suppress(*_BROKEN):
            async for data in stream:
                lines, newline, begun = (begun + data).rpartition(b"\n")
                link.send(lines + newline)

    async def write_to_bot() -> None:
        await link.write()
        await trio.sleep_forever()

    async def pass_lines_on() -> None:
        greeted = False
        while lines := await bot.next_lines():
            if not greeted and (hellos := [line for line in lines if parse_line(line).verb == "HELLO"]):
                greeted = True
                lines.remove(hellos[0])
            # The ladder applies backspaces, with which a bot could turn a move into a line of ours.
            lines = [printable(line.expandtabs(1)) for line in lines if not line.startswith(USED)]
            usages = timer.heard(lines, our_cores().lag(), every=True)
            await send("".join([*map(usage_line, usages), *(f"{line}\n" for line in lines)]))
        await bot.last_status()  # If the worker is being killed along with its bots, it goes meanwhile.

    async def to_ladder() -> None:
        await race(pass_lines_on, bot.until_late)
        await send(encode_request(Command("QUIT")))
        await trio.sleep_forever()

    async def beat() -> None:
        while await send("".join([*map(usage_line, timer.at_least()), "\n"])):  # noqa: ASYNC110 - each is news
            await trio.sleep(_BEAT_S)

    await send(encode_request(ticket))  # Before any line of the bot's, so that it can sign in as nobody else.
    await race(to_bot, to_ladder, beat, write_to_bot)


def _forget(folder: Path, source: Source) -> None:
    remove_builds(folder / _folder_name(source))


def _folder_name(source: Source) -> str:
    return f"{source.name}-{source.sha256[:16]}"


def _laid_out(source: Source, content: bytes, folder: Path) -> Source:
    file = folder / "file" / source.file.name
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, content)
    except OSError as error:
        raise ArenaError(f"a worker cannot store {source.name}: {error.strerror}") from None
    return replace(source, file=file, builds=folder / "builds")
