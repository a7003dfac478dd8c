"""Runs, builds and checks on the workers of a Dask cluster, so that no stranger's code runs by the dice."""

import ipaddress
import logging
import os
import secrets
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.requests import Hello
from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.executor import BESIDES_BUILDING_S, Executor, Verdict, Write, judge
from arena.ladder.submissions.relay import relay
from arena.ladder.submissions.source import Source, remove_builds
from arena.ladder.submissions.stderr_log import Ending
from arena.results.log.disk import write_whole
from arena.runtime.cluster import ask, connect, distributed, scheduler_host
from arena.runtime.server.server import Server
from arena.runtime.supervising import supervise

log = logging.getLogger(__name__)

_POLL_S = 0.05
_LOOK_S = 0.5
_ANSWER_S = 15
"""For the scheduler to answer, for a first worker to be found, and for one to say how its bot ended."""
_SHUNNED_S = 60
_TROUBLE = "cluster"
_FOLDER = "arena-submissions"


class ClusterExecutor(Executor):
    def __init__(self, scheduler: str, server: Server, ladder: tuple[str, int]) -> None:
        """`ladder` is the address on which bots connect."""
        self._scheduler = scheduler
        self._server = server
        self._ladder = ladder
        self._client: Any = None
        self._stderr: Any = None
        """The Dask queue on which workers send what their bots write."""
        self._threads: dict[str, int] = {}
        """By worker."""
        self._tasks: Counter[str] = Counter()
        self._shunned_until: dict[str, float] = {}
        self._tickets: dict[str, BotRun] = {}
        self._writers: dict[str, Write] = {}

    @property
    def is_open(self) -> bool:
        return bool(self._threads)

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
        with trio.move_on_after(source.build_s + BESIDES_BUILDING_S + 2 * _ANSWER_S):
            async with self._task(_judge_on_worker, source, pool) as task:
                while not task.done():  # noqa: ASYNC110
                    await trio.sleep(_POLL_S)
                verdict: Verdict = await _result(task)
                return verdict
        raise ArenaError("no worker gave a verdict")

    async def play(self, run: BotRun, source: Source, write: Write) -> Ending:
        secret = secrets.token_hex(16)
        self._tickets[secret], self._writers[run.entry] = run, write
        ticket, deadline = Hello(run.entry, secret), trio.current_time() + source.build_s + 2 * _ANSWER_S
        try:
            async with self._task(_play_on_worker, source, self._ladder, ticket, self._stderr) as task:
                while not task.done() and not run.lost:
                    if run.client and not run.client.closed:
                        deadline = trio.current_time() + _ANSWER_S
                    elif trio.current_time() > deadline:
                        raise ArenaError("its worker does not answer")
                    await trio.sleep(_POLL_S)
                if run.lost:
                    raise ArenaError("its worker was lost")
                ending: Ending = await _result(task)
                if not run.client:
                    raise ArenaError("its worker could not sign in")
                return ending
        finally:
            self._tickets.pop(secret, None)
            if run.client:
                self._server.lobby.disconnect(run.client, self._server.clock.now())

    async def forget(self, source: Source) -> None:
        if self.is_open:
            with suppress(ArenaError):  # Dask clears a lost worker's folder.
                await _answer(partial(self._client.run, _forget_on_worker, source))

    @asynccontextmanager
    async def _task(self, job: Callable[..., object], source: Source, *args: object) -> AsyncIterator[Any]:
        with trio.move_on_after(_ANSWER_S):
            while not self._threads:  # noqa: ASYNC110
                await trio.sleep(_POLL_S)
        if not self._threads:
            raise ArenaError("the cluster has no worker")
        # Dask takes a task that has left its thread pool to cost nothing, and so would not spread them.
        worker = min(self._threads, key=self._load)
        submit = partial(self._client.submit, workers=[worker], allow_other_workers=True, pure=False)
        self._tasks[worker] += 1
        try:
            task = await ask(lambda: submit(job, source, source.content(), *args))
            try:
                yield task
            except ArenaError:
                self._shunned_until[worker] = trio.current_time() + _SHUNNED_S
                raise
            finally:
                task.release()  # Or Dask would run it again when its worker dies.
        finally:
            self._tasks -= Counter([worker])

    def _load(self, worker: str) -> tuple[bool, float]:
        """One that fails every task would always have the fewest."""
        shunned = trio.current_time() < self._shunned_until.get(worker, 0)
        return shunned, self._tasks[worker] / self._threads[worker]

    async def _follow_scheduler(self) -> None:
        """Returns when it cannot be reached."""
        troubles, client = self._server.lobby.troubles, None
        try:
            self._client = client = await connect(self._scheduler)
            self._stderr = await _answer(partial(distributed.Queue, client=client))
            self._ladder = await ask(self._reachable)
            while True:
                self._threads = await _answer(client.nthreads)
                if self._threads:
                    troubles.clear(_TROUBLE)
                else:
                    troubles.report(_TROUBLE, "submitted bots wait, as the Dask cluster has no worker")
                for entry, text in await _answer(partial(self._stderr.get, batch=True)):
                    await self._writers[entry](text)
                await trio.sleep(_LOOK_S)
        except ArenaError as error:
            text = "submitted bots wait, as the Dask scheduler cannot be reached"
            if text not in troubles.texts():
                log.error("%s", error)
            troubles.report(_TROUBLE, text)
        finally:
            self._threads = {}
            with trio.CancelScope(shield=True, relative_deadline=2), suppress(ArenaError):
                if client:
                    await ask(client.close)

    def _reachable(self) -> tuple[str, int]:
        """A server that listens on every address gives workers the one that faces the scheduler."""
        host, port = self._ladder
        if ipaddress.ip_address(host).is_unspecified:
            scheduler = scheduler_host(self._scheduler, "scheduler")
            host = distributed.utils.get_ip(scheduler)  # type: ignore[no-untyped-call]
        return host, port


async def _answer(call: Callable[[], Any]) -> Any:
    with trio.move_on_after(_ANSWER_S):
        return await ask(call)
    raise ArenaError("the Dask scheduler does not answer")


async def _result(task: Any) -> Any:
    if isinstance(result := await _answer(task.result), ArenaError):
        raise result
    return result


def _judge_on_worker(source: Source, content: bytes, pool: Pool) -> Verdict | ArenaError:
    folder = Path(mkdtemp(dir=_settle_in()))
    try:
        refusal, words = trio.run(judge, _laid_out(source, content, folder), pool)
        return Verdict(refusal.replace(f"{folder}{os.sep}", ""), words.replace(f"{folder}{os.sep}", ""))
    except ArenaError as error:
        return error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _play_on_worker(
    source: Source, content: bytes, ladder: tuple[str, int], ticket: Hello, stderr: Any
) -> Ending | ArenaError:
    async def write(text: str) -> None:
        if text:
            with suppress(ArenaError):  # The matches go on without their logs.
                await _answer(partial(stderr.put, (ticket.name, text)))

    folder = _settle_in() / _folder_name(source)
    try:
        return trio.run(relay, _laid_out(source, content, folder), ladder, ticket, write)
    except ArenaError as error:  # Were it raised, the worker would print the task's arguments, code and all.
        return error


def _forget_on_worker(source: Source, dask_worker: Any) -> None:
    remove_builds(Path(dask_worker.local_directory, _FOLDER, _folder_name(source)))


def _folder_name(source: Source) -> str:
    return f"{source.name}-{source.sha256[:16]}"


def _settle_in() -> Path:
    """Give back the worker's thread, as the task only waits for a child. Returns our folder there."""
    distributed.secede()  # type: ignore[no-untyped-call]
    folder = Path(distributed.get_worker().local_directory, _FOLDER)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _laid_out(source: Source, content: bytes, folder: Path) -> Source:
    file = folder / "file" / source.file.name
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, content)
    except OSError as error:
        raise ArenaError(f"a worker cannot store {source.name}: {error.strerror}") from None
    return replace(source, file=file, builds=folder / "builds")
