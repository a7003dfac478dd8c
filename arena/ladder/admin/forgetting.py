"""Erasing people from a data folder. The log stays, as it has no name but the accounts'."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import trio

from arena.errors import ArenaError, UsageError
from arena.ladder.admin.actions import Forget
from arena.ladder.admin.admin import Admin, changes
from arena.ladder.marking.markings import Markings, notes_in
from arena.ladder.submissions import private_logs
from arena.results.state.database import COPY, FILE
from arena.results.state.decisions import decisions_in, redact
from arena.text import first_few


@changes.add
async def _forget(admin: Admin, action: Forget) -> list[str]:
    """It can be repeated, which finishes one that was cut short."""
    accounts, versions = admin.accounts, admin.versions
    if action.accounts is None:
        keys = set(accounts.accounts()).difference(admin.hosted, accounts.staff())
    else:
        keys = set(map(admin.known_account, action.accounts))
    for key in keys.intersection(admin.hosted):
        raise UsageError(f"{key} is a hosted bot in the config, so nothing was forgotten")
    if admin.server:
        await admin.server.marker.stop()  # Or it would store their feedback again.
    people = {one.listed_as for one in accounts.people() if one.account.lower() in keys}
    hidden = decisions_in(admin.db).hidden
    with admin.db.transaction():
        redact(admin.db, None if action.accounts is None else keys, people)
        versions.forget(keys, people)
        Markings(admin.db).forget(keys)
        for key in sorted(keys):
            accounts.forget(key)
            admin.record("forget", account=key)
            if key not in hidden:
                admin.record("hide", account=key)
    for key in keys:
        admin.dismiss(key, "kicked")
    try:
        admin.db.compact()
    finally:
        if admin.server:
            admin.server.ladder.changes.announce()  # So that no build goes on.
        left = await trio.to_thread.run_sync(
            lambda: _erase(
                [
                    *versions.files_of(keys),
                    *private_logs.files_of(admin.data, keys),
                    *_old_copies(admin.data),
                    *notes_in(admin.data),
                ]
            )
        )
    if left:
        raise ArenaError(
            f"the people are forgotten, but {first_few(left)} cannot be removed; mend that and repeat"
        )
    return sorted(keys)


def _old_copies(data: Path) -> list[Path]:
    """Return the databases that were set aside as damaged, and the drafts that a kill has left."""
    drafts = (path for name in (FILE, COPY) for path in data.glob(f".{name}.*.tmp"))
    return [
        *data.glob(f"{FILE}.damaged-*"),
        *(path for path in drafts if f".{os.getpid()}." not in path.name),
    ]


def _erase(paths: Iterable[Path]) -> list[str]:
    """Return those that remain."""
    left = []
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()
        left += [str(path)] * path.exists()
    return left
