"""What a submitted bot wrote, kept for its owner and the host alone."""

import os
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal, get_args

from arena.core.lobby.troubles import Troubles
from arena.core.protocol.errors import quoted
from arena.core.protocol.submissions import Logs, UploadRow
from arena.core.times import timestamp
from arena.errors import UsageError
from arena.ladder.submissions.versions import Upload, Versions
from arena.results.log.disk import write_whole
from arena.text import printable_lines

Kind = Literal["build", "crashes", "stderr"]
KINDS: tuple[Kind, ...] = get_args(Kind)
KEPT_BYTES = 64_000
"""Of each kind, for each upload. The oldest text goes first."""

FOLDER = "private-logs"


class PrivateLogs:
    def __init__(self, data: Path, troubles: Troubles) -> None:
        self._folder = data / FOLDER
        self._troubles = troubles

    def append(self, upload: Upload, kind: Kind, text: str) -> None:
        """Add some lines. A failure is announced, and not raised."""
        path = self._path(upload, kind)
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with path.open("ab") as file:
                file.write(text[-KEPT_BYTES:].rstrip("\n").encode(errors="replace") + b"\n")
                size = file.tell()
            if size > 2 * KEPT_BYTES:  # So that a busy log is not rewritten for every line.
                write_whole(path, _newest(path, KEPT_BYTES))
            self._troubles.clear(FOLDER)
        except OSError as error:
            self._troubles.report(FOLDER, f"the logs of submitted bots cannot be written: {error.strerror}")

    def read(self, upload: Upload, kind: Kind, most: int = KEPT_BYTES) -> str:
        """Return the end of a log, safe to show on a terminal."""
        with suppress(OSError):
            return printable_lines(_newest(self._path(upload, kind), most).decode(errors="replace"))
        return ""

    def _path(self, upload: Upload, kind: Kind) -> Path:
        return self._folder / f"{upload.key}-{kind}.log"


def files_of(data: Path, accounts: Container[str]) -> list[Path]:
    """Return these accounts' logs, with any draft of one that a kill has left."""
    return [path for path in (data / FOLDER).glob("*") if path.name.lstrip(".").rsplit("-", 2)[0] in accounts]


def _newest(path: Path, most: int) -> bytes:
    """From the start of a line, unless one line is all that there is room for."""
    with path.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - most, 0))
        text = file.read(most)
    return (text.partition(b"\n")[2] or text) if start else text


def upload_rows(versions: Versions, account: str) -> list[UploadRow]:
    """Return an account's uploads as its owner sees them, oldest first."""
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
            how=upload.how,
            by=upload.sender or None,
        )
        for upload in versions.uploads(account)
    ]


def find_upload(versions: Versions, account: str, name: str) -> tuple[Upload, UploadRow]:
    """Such as `ann@3`, `3` or `refused-2`; with no name, the latest. Raises UsageError."""
    uploads = list(zip(versions.uploads(account), upload_rows(versions, account), strict=True))
    if not uploads:
        raise UsageError(f"{account} has handed nothing in")
    for upload, row in reversed(uploads):
        if not name or row.name in (name.lower(), f"{account}@{name}"):
            return upload, row
    raise UsageError(f"{account} has no upload {quoted(name)}; its latest is {uploads[-1][1].name}")


def find_version(versions: Versions, account: str, name: str) -> Upload:
    upload, row = find_upload(versions, account, name)
    if not row.accepted:
        raise UsageError(f"{row.name} was refused, so it cannot play")
    return upload


def logs_of(logs: PrivateLogs, upload: Upload, row: UploadRow) -> Logs:
    return Logs(row, *(logs.read(upload, kind) for kind in KINDS))
