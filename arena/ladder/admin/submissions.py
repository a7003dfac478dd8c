"""The host's actions on the bots that have been handed in."""

import time
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from arena.core.lobby.troubles import Troubles
from arena.core.protocol.names import account_of
from arena.core.protocol.submissions import Logs, UploadRow
from arena.errors import ArenaError, UsageError, suggest
from arena.ladder.admin.actions import (
    Code,
    Download,
    Export,
    Extend,
    Listing,
    Submissions,
    UploadFor,
    UploadLogs,
    Uploads,
    Use,
    Withdraw,
)
from arena.ladder.admin.admin import Admin, changes, reports
from arena.ladder.submissions.deadlines import as_text, deadlines_in
from arena.ladder.submissions.private_logs import PrivateLogs, find_upload, find_version, logs_of, upload_rows
from arena.ladder.submissions.source import Source
from arena.results.state.manifest import Manifest
from arena.runtime.programs.archives import Allowance, members
from arena.runtime.programs.submissions import read_submission

_LONGEST_SHOWN = 300_000


@reports.add
def _submissions(admin: Admin, action: Submissions) -> Uploads:
    versions = admin.versions
    for upload, _ in versions.queue():
        if (action.account or upload.account).lower() == upload.account:
            admin.warn(f"{upload.file} of {upload.account} is waiting to be built")
    if not action.account:
        everybody = sorted(versions.everybody().items(), reverse=True)
        return Uploads([find_upload(versions, name, each.version.entry)[1] for name, each in everybody], None)
    current = versions.current(account := admin.known_account(action.account))
    return Uploads(upload_rows(versions, account)[::-1], current.version.entry if current else None)


@reports.add
def _logs(admin: Admin, action: UploadLogs) -> Logs:
    account = admin.known_account(account_of(action.name))
    found = find_upload(admin.versions, account, action.upload or (action.name if "@" in action.name else ""))
    return logs_of(PrivateLogs(admin.data, Troubles()), *found)


def _stored(admin: Admin, version: str) -> Source:
    account = admin.known_account(account_of(version))
    return admin.versions.source_of(find_version(admin.versions, account, version))


@reports.add
def _download(admin: Admin, action: Download) -> tuple[str, bytes]:
    source = _stored(admin, action.version)
    return source.file.name, source.content()


@reports.add
def _code(admin: Admin, action: Code) -> Listing:
    source = _stored(admin, action.version)
    with members(source.file, Allowance(source.limits)) as found:
        files = {str(each.path): each for each in found if each.open and not each.problem}
        main = min(
            files,
            key=lambda name: (PurePosixPath(name).stem.lower() not in ("bot", "main"), name),
            default="",
        )
        if not (chosen := files.get(action.file or main)) or not chosen.open:
            raise UsageError(f"{action.version} has no file {action.file or 'that can be read'}")
        with chosen.open() as file:
            content = file.read(_LONGEST_SHOWN + 1)
    is_text = len(content) <= _LONGEST_SHOWN and b"\0" not in content
    return Listing(sorted(files), str(chosen.path), content.decode(errors="replace") if is_text else None)


@changes.add
def _extend(admin: Admin, action: Extend) -> str:
    account = None if action.account is None else admin.known_account(action.account)
    with admin.db.transaction():
        deadline = deadlines_in(admin.db).extend(account, action.when)
        admin.record("extend", account=account, detail=f"until {as_text(deadline)}")
    if deadline < time.time():
        admin.warn("that deadline has passed too, so nothing more can be handed in")
    return as_text(deadline)


@changes.add
async def _upload_for(admin: Admin, action: UploadFor) -> UploadRow | None:
    account, server = admin.known_account(action.account), admin.need_server(", so nothing can be built")
    if not server.intake:
        raise UsageError("this ladder takes no uploads: its config has no [submissions] table")
    admin.check_between_finals("upload")  # It could change an entrant's bot in mid-round.
    pool = server.ladder.pool_for(account, action.pool or "")
    await server.intake.hand_in(account, action.file, action.content, pool, sender=admin.by, is_limited=False)
    admin.record("upload", account=account)
    if not action.wait:
        return None
    await server.intake.await_verdict(account)
    return find_upload(admin.versions, account, "")[1]


@changes.add
def _use(admin: Admin, action: Use) -> str:
    account, pools = admin.known_account(account_of(action.version)), admin.db.fact(Manifest).pools
    if "@" not in action.version:
        raise UsageError(f"name a version, such as {account}@1")
    version = find_version(admin.versions, account, action.version)
    pool = next((name for name in pools if name.lower() == (action.pool or "").lower()), None)
    if action.pool and not pool:
        raise UsageError(f"there is no pool {action.pool}; {suggest(action.pool, pools)}")
    own = admin.versions.pool_of(version)
    pool = pool or (own if own in pools else admin.versions.last_pool(account))
    # As with the host's upload, marks and finals take it for the account's version at its deadline.
    if is_late := (deadline := deadlines_in(admin.db).of(account)) is not None and deadline < time.time():
        admin.check_between_finals("change the version")
    with admin.change("use", entry=version.entry, detail=pool):
        admin.versions.choose(version, pool, deadline if is_late else None)
    return pool


@changes.add
def _withdraw(admin: Admin, action: Withdraw) -> None:
    account, versions = admin.known_account(action.account), admin.versions
    versions.check_current(account, action.version, "")
    if not ((queued := versions.queued(account)) or versions.current(account)):
        raise UsageError(f"{action.account} has no version on the ladder")
    with admin.change("withdraw", account=account):
        if queued:
            versions.refuse(queued, "the host withdrew it before it had been built")
        versions.withdraw(account)


@reports.add
def _export(admin: Admin, action: Export) -> list[str]:
    """All are exported, or none."""
    target, retired, wanted = action.folder, admin.accounts.retired(), []
    for account, (version, _) in sorted(admin.versions.everybody().items()):
        if admin.accounts.account(account).banned or version.entry in retired:
            admin.warn(f"{version.entry} is left out, as it is banned or retired")
        else:
            wanted.append(version)
    if not wanted:
        raise UsageError("nobody has a version on the ladder, so there is nothing to export")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists; export to a new or empty folder")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target, prefix=".") as draft:
        for version in wanted:
            if not admin.versions.is_whole(version):
                advice = "put a backup's copy back, or retire it"
                raise ArenaError(f"the stored file of {version.entry} has been removed or changed; {advice}")
            source = admin.versions.source_of(version)
            read_submission(source.file, Path(draft, version.account), source.limits)
        for folder in list(Path(draft).iterdir()):
            folder.rename(target / folder.name)
    return [version.entry for version in wanted]
