"""An account's uploads and logs, as its owner and the host are shown them."""

from datetime import UTC, datetime
from itertools import count

from arena.accounts.database import Upload
from arena.errors import UsageError
from arena.hosting.private_logs import KINDS, PrivateLogs
from arena.hosting.store import Store
from arena.protocol.errors import quoted
from arena.protocol.submissions import Logs, UploadRow
from arena.records.times import timestamp


def upload_rows(store: Store, account: str) -> list[UploadRow]:
    """Oldest first."""
    refusals = count(1)
    return [
        UploadRow(
            name=upload.entry or f"refused-{next(refusals)}",
            accepted=bool(upload.entry),
            entry=upload.entry or None,
            verdict=upload.refusal or "accepted",
            time=timestamp(datetime.fromtimestamp(upload.time, UTC)),
            file=upload.file,
            bytes=upload.size,
            sha256=upload.sha256,
        )
        for upload in store.uploads(account)
    ]


def find_upload(store: Store, account: str, name: str) -> tuple[Upload, UploadRow]:
    """Such as `ann@3`, `3` or `refused-2`; with no name, the latest. Raises UsageError."""
    uploads = list(zip(store.uploads(account), upload_rows(store, account), strict=True))
    if not uploads:
        raise UsageError(f"{account} has handed nothing in")
    for upload, row in reversed(uploads):
        if not name or row.name in (name.lower(), f"{account}@{name}"):
            return upload, row
    raise UsageError(f"{account} has no upload {quoted(name)}; its latest is {uploads[-1][1].name}")


def find_version(store: Store, account: str, name: str) -> Upload:
    upload, row = find_upload(store, account, name)
    if not row.accepted:
        raise UsageError(f"{row.name} was refused, so it cannot play")
    return upload


def logs_of(logs: PrivateLogs, upload: Upload, row: UploadRow) -> Logs:
    return Logs(row, *(logs.read(upload, kind) for kind in KINDS))
