"""What a host can do with the bots that have been handed in. The deadline does not bind the host."""

from pathlib import Path

from arena.core.lobby.troubles import Troubles
from arena.core.protocol.names import account_of
from arena.core.protocol.submissions import Logs, UploadRow
from arena.errors import UsageError, suggest
from arena.ladder.admin.accounts import Admin
from arena.ladder.store.database import Upload
from arena.ladder.submissions import copies
from arena.ladder.submissions.private_logs import PrivateLogs, find_upload, find_version, logs_of, upload_rows
from arena.ladder.submissions.versions import Current, Store
from arena.results.index.manifest import read_manifest


class SubmissionsAdmin:
    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        self._store = Store(admin.data, admin.accounts)

    def everybody(self) -> dict[str, Current]:
        return dict(sorted(self._store.everybody().items()))

    def current_uploads(self) -> list[UploadRow]:
        return [
            find_upload(self._store, name, each.version.entry)[1] for name, each in self.everybody().items()
        ]

    def uploads(self, account: str) -> list[UploadRow]:
        """Newest first."""
        return upload_rows(self._store, self._admin.known_account(account).lower())[::-1]

    def logs(self, name: str, upload: str | None) -> Logs:
        """`name` is a version, or an account."""
        account = self._admin.known_account(account_of(name))
        found = find_upload(self._store, account, upload or (name if "@" in name else ""))
        return logs_of(PrivateLogs(self._admin.data, Troubles()), *found)

    def use(self, entry: str, pool: str | None) -> str:
        """Returns the pool."""
        account, pools = self._admin.known_account(account_of(entry)), read_manifest(self._admin.data).pools
        if "@" not in entry:
            raise UsageError(f"name a version, such as {account}@1")
        version = find_version(self._store, account, entry)
        chosen = next((name for name in pools if name.lower() == (pool or "").lower()), None)
        if pool and not chosen:
            raise UsageError(f"there is no pool {pool}; {suggest(pool, pools)}")
        self._store.choose(version, chosen := chosen or self._store.last_pool(account))
        self._admin.tell_server()
        return chosen

    def withdraw(self, account: str) -> None:
        if not self._store.current(self._admin.known_account(account).lower()):
            raise UsageError(f"{account} has no version on the ladder")
        self._store.withdraw(account.lower())
        self._admin.tell_server()

    def export(self, target: Path) -> list[Upload]:
        retired, versions = self._admin.accounts.retired(), []
        for account, (version, _) in self.everybody().items():
            if self._admin.accounts.account(account).banned or version.entry in retired:
                self._admin.warn(f"{version.entry} is left out, as it is banned or retired")
            else:
                versions.append(version)
        if not versions:
            raise UsageError("nobody has a version on the ladder, so there is nothing to export")
        copies.export(self._store, versions, target)
        return versions
