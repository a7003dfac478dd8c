"""The server's part in handing bots in: it answers the site, and looks over the stored files."""

import socket
from collections.abc import Callable, Sequence
from itertools import filterfalse

import trio

from arena.core.lobby.troubles import Troubles
from arena.core.referee.pool import Pool
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.store.database import Upload
from arena.ladder.submissions import site_socket
from arena.ladder.submissions.executor import Executor
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.owners import Owners
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.ladder.submissions.versions import FOLDER, Store, loss_trouble
from arena.results.log.disk import Stamp, stamp

_LOOK_S = 1
_LOOK_S_PER_VERSION = 0.002
"""So that thousands of versions stay cheap."""


async def take_uploads(
    listener: socket.socket,
    store: Store,
    logs: PrivateLogs,
    executor: Executor,
    authenticator: Authenticator,
    pools: Callable[[], Sequence[Pool]],
) -> None:
    async with trio.open_nursery() as tasks:
        owners = Owners(store, logs, Intake(store, logs, executor, tasks), authenticator, pools)
        await site_socket.serve(listener, owners.answer)


async def watch_files(store: Store, retired: Callable[[], Sequence[str]], troubles: Troubles) -> None:
    """Announce the versions whose files are lost. Each is hashed at the start, and when it has changed."""
    known: dict[Upload, tuple[Stamp | None, bool]] = {}

    def is_whole(version: Upload) -> bool:
        found = stamp(store.path(version))
        if version not in known or known[version][0] != found:
            known[version] = found, store.is_whole(version)
        return known[version][1]

    while True:
        versions = store.versions()
        lost = await trio.to_thread.run_sync(list, filterfalse(is_whole, versions), abandon_on_cancel=True)
        trouble = loss_trouble(lost, retired())
        troubles.report_all(FOLDER, {"lost": trouble} if trouble else {})
        await trio.sleep(_LOOK_S + _LOOK_S_PER_VERSION * len(versions))
