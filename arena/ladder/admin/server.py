"""The host's actions on the server and its folder."""

import shutil
from itertools import filterfalse
from typing import Any

from arena.core.gate import Gate
from arena.core.times import timestamp
from arena.errors import ArenaError, UsageError
from arena.ladder.accounts.lost_names import loss_troubles
from arena.ladder.admin.actions import (
    Accept,
    Announce,
    Backup,
    History,
    Reindex,
    Reload,
    Reloaded,
    Status,
    Unannounce,
)
from arena.ladder.admin.admin import Admin, changes, reports
from arena.ladder.store.backup import back_up
from arena.ladder.submissions.versions import loss_trouble
from arena.results.index.losses import AcceptedLosses, LogLosses, log_troubles
from arena.results.log.files import log_files
from arena.results.state.announcements import LONGEST, Announcement, Announcements
from arena.results.state.database import Fact, Loss
from arena.results.state.decisions import Decision, decisions_in, history
from arena.results.state.reading import read
from arena.runtime.channel import Request

_LEAST_ROOM = 4096


class Address(Fact, tag="address", frozen=True):
    """Where a running server takes actions. The caller sends the `token`, and the server the `proof`."""

    port: int = 0
    token: bytes = b""
    proof: bytes = b""


class Unresponsive(ArenaError):
    """A process holds the folder, and does not answer."""


class _AskWriter(Request[dict[str, Any]], frozen=True):
    """The state and the troubles that the folder's writer knows."""


@changes.add
def _ask_writer(admin: Admin, _: _AskWriter) -> dict[str, Any]:
    if admin.server:
        return admin.server.status()
    troubles = [*loss_troubles(admin.db), *log_troubles(admin.db, admin.db.fact(LogLosses)).values()]
    return {"state": "stopped", "troubles": troubles}


async def _state(admin: Admin) -> dict[str, Any]:
    """With no server, find what one would, as far as that can be told without reading the log."""
    try:
        state = await admin.ask(_AskWriter())
    except Unresponsive as error:
        state = {"state": "unresponsive", "troubles": [str(error)]}
    admin.db = read(admin.data, in_memory=True)  # The writer may have mended it.
    if "online" not in state:
        versions = admin.versions
        if lost := loss_trouble(
            filterfalse(versions.is_whole, versions.versions()), admin.accounts.retired()
        ):
            state["troubles"].append(lost)
        if shutil.disk_usage(admin.data).free < _LEAST_ROOM:
            state["troubles"].append("play is paused until the data folder has room: its disk is full")
    return state


@reports.add
async def _status(admin: Admin, _: Status) -> dict[str, Any]:
    state, files, decisions = await _state(admin), log_files(admin.data), decisions_in(admin.db)
    return state | {
        "accounts": len(admin.accounts.accounts()),
        "staff": admin.accounts.staff(),
        "banned": sorted(admin.accounts.banned()),
        "retired": admin.accounts.retired(),
        "voided": [name for names in decisions.voided.values() for name in sorted(names)],
        "hidden": {name: Gate(decisions.hidden).name(name) for name in decisions.hidden},
        "seasons": [season.name for season in decisions.seasons],
        "log_files": len(files),
        "log_bytes": sum(file.stat().st_size for file in files if file.exists()),
    }


@changes.add
async def _reload(admin: Admin, _: Reload) -> Reloaded:
    server = admin.need_server("; one reads its config as it starts")
    reloaded = await server.reload()
    admin.warnings += server.ladder.warnings()
    try:
        admin.record("reload", detail=", ".join(reloaded.changed))
    except ArenaError as error:
        admin.warn(f"the history does not have this: {error}")
    return reloaded


@reports.add
async def _backup(admin: Admin, action: Backup) -> int:
    for trouble in (await _state(admin))["troubles"]:
        admin.warn(f"trouble: {trouble}")
    admin.db.keep(Address())  # In our own copy, or actions on the backup would reach this folder's server.
    return back_up(admin.db, action.folder, admin.warn)


@reports.add
def _reindex(admin: Admin, _: Reindex) -> None:
    from arena.results.index.build import reindex  # No other action should wait for numpy.

    reindex(admin.data, admin.warn)


@changes.add
def _accept(admin: Admin, action: Accept) -> None:
    losses = admin.db.fact(LogLosses)
    troubles = log_troubles(admin.db, losses).values() if action.loss == "log" else loss_troubles(admin.db)
    if not troubles:
        nothing = "the log is not known to have lost anything"
        raise UsageError(nothing if action.loss == "log" else "no account is locked, and nothing is missing")
    with admin.change("accept", detail=" ".join(text.partition("; ")[0] for text in troubles)):
        if action.loss == "log":
            admin.db.keep(AcceptedLosses(losses.last, losses.gone, losses.damaged))
        else:
            admin.db.keep(Loss())
            admin.accounts.unlock()


@reports.add
def _history(admin: Admin, _: History) -> list[Decision]:
    return history(admin.db)


@changes.add
def _announce(admin: Admin, action: Announce) -> int:
    text, earlier = "\n".join(action.text.strip().splitlines()), admin.db.fact(Announcements)
    if not 0 < len(text) <= LONGEST:
        raise UsageError(f"an announcement has 1 to {LONGEST:,} characters, not {len(text):,}")
    new = Announcement(earlier.count + 1, timestamp(), text)
    with admin.change("announce", detail=f"number {new.number}"):
        admin.db.keep(Announcements((new, *earlier.posted), new.number))
    return new.number


@changes.add
def _unannounce(admin: Admin, action: Unannounce) -> None:
    earlier = admin.db.fact(Announcements)
    if (kept := tuple(each for each in earlier.posted if each.number != action.number)) == earlier.posted:
        raise UsageError(f"there is no announcement {action.number}")
    with admin.change("unannounce", detail=f"number {action.number}"):
        admin.db.keep(Announcements(kept, earlier.count))
