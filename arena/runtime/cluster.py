"""The one driver of a Dask cluster, for Trio. To import this without Dask is a usage error."""

import math
import platform
import secrets
import threading
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import trio

from arena.errors import ArenaError, UsageError
from arena.runtime.running.cores import cores, our_cores
from arena.runtime.tasks import bare_errors, race

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
    from distributed.versions import VersionMismatchWarning
except ImportError:
    raise UsageError("a scheduler needs Dask: pip install distributed") from None

T = TypeVar("T")
Say = Callable[[bytes], None]

ANSWER_S = 15
"""How long the scheduler or a worker may take to answer."""
_LOOK_S = 0.2
_SHUNNED_S = 60
_ARENA = "liars-dice-arena"
_SCHEDULER = "the scheduler"
_LOOPS: dict[str, Future[trio.lowlevel.TrioToken]] = {}


class WorkerLost(ArenaError):
    """A task's worker left the cluster before the task was done."""


class _Task(NamedTuple):
    worker: str
    future: Any
    said: trio.MemorySendChannel[list[bytes]]


class Cluster:
    """Runs jobs on the workers of a Dask cluster. Get one from `open_cluster`."""

    def __init__(self, client: Any) -> None:
        self.threads: dict[str, int] = {}
        """By worker, of those that are given tasks."""
        self.unfit: dict[str, str] = {}
        """By worker, why it is given none."""
        self.differences: dict[tuple[str, str], str] = {}
        """Warnings of versions that may do no harm, by package and version."""
        self._client = client
        self._queue: Any = None
        """Of what the jobs say, each after its task's key."""
        self._tasks: dict[str, _Task] = {}
        self._shunned_until: dict[str, float] = {}

    async def run(
        self, job: Callable[..., Awaitable[T]], *args: object, hear: Callable[[list[bytes]], Awaitable[None]]
    ) -> T:
        """Await `job(folder, say, *args)` on the least busy worker, once there is one.

        `folder` is the arena's own there. `hear` is given whatever the job has said, or nothing, five times
        a second, and may give up by raising. Raises the job's ArenaError, or WorkerLost.
        """
        while not self.threads:  # noqa: ASYNC110 - the workers are known only by looking
            await trio.sleep(_LOOK_S)
        worker, key = min(self.threads, key=self._load), f"arena-{secrets.token_hex(8)}"
        send, said = trio.open_memory_channel[list[bytes]](math.inf)
        self._tasks[key] = _Task(worker, future := None, send)
        try:
            submit = partial(self._client.submit, _on_worker, job, self._queue, *args)
            future = await _ask(partial(submit, key=key, workers=[worker]))
            self._tasks[key] = _Task(worker, future, send)
            async for messages in said:
                await hear(messages)
            if not future.done():
                raise WorkerLost("its worker was lost")
            result: T | ArenaError = await _answer(future.result)
            if isinstance(result, ArenaError):
                raise result
            return result
        except ArenaError:
            self._shunned_until[worker] = trio.current_time() + _SHUNNED_S
            raise
        finally:
            del self._tasks[key]
            if future:
                future.release()

    def share(self, data: bytes) -> Any:
        """An argument for `run` that travels to each worker once, and arrives as the data."""
        return self._client.submit(bytes, data)  # Unlike scattered data, this outlives its workers.

    async def on_each_worker(self, job: Callable[..., None], *args: object) -> None:
        """Call `job(folder, *args)` on every worker."""
        await _answer(partial(self._client.run, _in_folder, job, *args, workers=list(self.threads)))

    def _load(self, worker: str) -> tuple[bool, float]:
        """One that fails every task would always have the fewest."""
        shunned = trio.current_time() < self._shunned_until.get(worker, 0)
        return shunned, sum(task.worker == worker for task in self._tasks.values()) / self.threads[worker]

    async def _keep_looking(self, looked: Callable[["Cluster"], None]) -> None:
        while True:
            await self._look()
            looked(self)
            await trio.sleep(_LOOK_S)

    async def _look(self) -> None:
        threads = await _answer(self._client.nthreads)
        fit = set(self.threads)  # Newcomers join together, or the first would get every waiting task.
        for worker in threads.keys() - self.threads.keys() - self.unfit.keys():
            with suppress(ArenaError):  # It is going, or is frozen.
                if problem := await _answer(partial(self._compare_versions, worker)):
                    self.unfit[worker] = problem
                else:
                    fit.add(worker)
        self.threads = {worker: count for worker, count in threads.items() if worker in fit}
        self.unfit = {worker: why for worker, why in self.unfit.items() if worker in threads}
        # Before the queue is read, which then holds all that these have said.
        tasks = {key: task for key, task in self._tasks.items() if task.future}
        over = [task for task in tasks.values() if task.future.done() or task.worker not in threads]
        said: dict[str, list[bytes]] = {key: [] for key in tasks}
        for key, messages in await _answer(partial(self._queue.get, batch=True)):
            said.setdefault(key, []).extend(messages)
        for key in said.keys() & self._tasks.keys():
            with suppress(trio.ClosedResourceError):
                self._tasks[key].said.send_nowait(said[key])
        for task in over:
            task.said.close()

    def _compare_versions(self, where: str) -> str:
        """Return what is wrong with the arena there, if anything, and note the other differences."""

        def theirs(call: Callable[..., str], *args: str) -> str:
            with suppress(ImportError):
                if where == _SCHEDULER:
                    return str(self._client.run_on_scheduler(call, *args))
                return str(self._client.run(call, *args, workers=[where])[where])
            return ""

        if (found := theirs(version, _ARENA)) != version(_ARENA):
            has = f"version {found} of the arena" if found else "no arena"
            return f"{where} has {has}, and this is {version(_ARENA)}; install the same wherever Dask runs"
        for name in ("python", "dask", "distributed", "msgpack", "cloudpickle"):
            call: Any = (platform.python_version,) if name == "python" else (version, name)
            there, here = (".".join(text.split(".")[:2]) for text in (theirs(*call), call[0](*call[1:])))
            if there != here:
                text = f"{where} has {name} {there}, and this machine {here}; Dask may fail unless they match"
                self.differences.setdefault((name, there), text)
        return ""


@asynccontextmanager
async def open_cluster(address: str, looked: Callable[[Cluster], None]) -> AsyncIterator[Cluster]:
    """Call `looked` after each look at who is in the cluster. Raises ArenaError if the scheduler fails."""

    warnings.simplefilter("ignore", VersionMismatchWarning)  # It is a whole table, and we say it in a line.
    connect = partial(distributed.Client, address, timeout=10, set_as_default=False)
    client: Any = await _ask(connect, f"cannot reach a Dask scheduler at {address}")
    cluster = Cluster(client)
    try:
        cluster._queue = await _answer(partial(distributed.Queue, client=client))
        if problem := await _answer(partial(cluster._compare_versions, _SCHEDULER)):
            raise ArenaError(problem)
        with bare_errors():
            async with trio.open_nursery() as tasks:
                tasks.start_soon(cluster._keep_looking, looked)
                yield cluster
                tasks.cancel_scope.cancel()
    finally:
        for task in cluster._tasks.values():
            task.said.close()
        with trio.CancelScope(shield=True, relative_deadline=2), suppress(ArenaError):
            await _ask(client.close)


def scheduler_host(address: str, option: str) -> str:
    """Return the host in a scheduler's address. Raises UsageError, which names the user's `option`."""
    try:
        return get_address_host_port(address, strict=False)[0]
    except (ValueError, KeyError):
        raise UsageError(f"{option} takes an address such as tcp://10.0.0.1:8786, not {address}") from None


async def address_facing(scheduler: str) -> str:
    """This machine's address on the network that leads to the scheduler."""
    return str(await _ask(partial(distributed.utils.get_ip, scheduler_host(scheduler, "scheduler"))))


async def _ask(call: Callable[[], T], failure: str = "the cluster failed") -> T:
    """Dask's client blocks, and raises whatever went wrong anywhere in the cluster."""
    try:
        return await trio.to_thread.run_sync(call, abandon_on_cancel=True)
    except distributed.KilledWorker:
        raise WorkerLost("its worker was lost") from None
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ArenaError(f"{failure}: {cause}") from None


async def _answer(call: Callable[[], T]) -> T:
    with trio.move_on_after(ANSWER_S):
        return await _ask(call)
    raise ArenaError("the Dask scheduler does not answer")


def _in_folder(job: Callable[..., T], *args: object, dask_worker: Any) -> T:
    (folder := Path(dask_worker.local_directory, "arena")).mkdir(mode=0o700, exist_ok=True)
    return job(folder, *args)


def _worker_loop(worker: Any) -> trio.lowlevel.TrioToken:
    """All of a worker's jobs share one Trio run, and so its cores: one for each of the worker's threads."""

    async def serve() -> None:
        our_cores().most = min(worker.state.nthreads, cores())
        token.set_result(trio.lowlevel.current_trio_token())
        await trio.sleep_forever()

    if (token := _LOOPS.setdefault(worker.address, ours := Future[trio.lowlevel.TrioToken]())) is ours:
        threading.Thread(target=trio.run, args=[serve], daemon=True).start()
    return token.result()


def _on_worker(job: Callable[..., Awaitable[object]], queue: Any, *args: object) -> object:
    worker = distributed.get_worker()
    key, unsent, results = worker.get_current_task(), list[bytes](), list[object]()
    distributed.secede()  # type: ignore[no-untyped-call]  # A job only waits for its children.

    def is_wanted() -> bool:
        """Dask cannot interrupt a task, so the task looks whether its client has gone."""
        return key in worker.state.tasks and worker.state.tasks[key].state != "cancelled"

    async def send() -> None:
        messages, unsent[:] = unsent[:], []
        if messages and is_wanted():
            await _answer(partial(queue.put, (key, messages)))

    async def keep_sending() -> None:
        while is_wanted():
            with trio.CancelScope(shield=True):
                await send()
            await trio.sleep(_LOOK_S)

    async def work() -> None:
        try:
            results.append(await _in_folder(job, unsent.append, *args, dask_worker=worker))
        except ArenaError as error:  # Were it raised, the worker would print the arguments, code and all.
            results.append(error)

    async def main() -> None:
        await race(work, keep_sending)
        await send()

    trio.from_thread.run(main, trio_token=_worker_loop(worker))
    return results[0] if results else None
