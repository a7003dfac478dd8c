"""The owner's side of handing a bot in: the site's API, and packing a folder for it."""

import io
import time
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from arena.core.protocol.submissions import Logs, Overview, too_large, verdict_of
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.archives import UnpackLimits, archive_stem, heaviest, is_archive
from arena.runtime.programs.submissions import read_submission
from arena.tools.site_client import NoAnswer, SiteClient

_VERDICT_S = 3600
_REFUSED = 422
_ASK_EVERY_S = 1


class RemoteAccount:
    """One account on one site. Failures are ArenaError."""

    def __init__(self, url: str, name: str, secret: str, ca: Path | None = None) -> None:
        self._site = SiteClient(url, ca, (name, secret))
        self.url = self._site.url

    def overview(self) -> Overview:
        return self._site.json("GET", "/api/my", Overview)

    def logs(self, name: str | None) -> Logs:
        return self._site.json("GET", f"/api/my/logs/{_quoted(name)}" if name else "/api/my/logs", Logs)

    def use(self, version: str, pool: str | None) -> Overview:
        return self._site.json("PUT", f"/api/my/current/{_quoted(version)}", Overview, params={"pool": pool})

    def withdraw(self) -> Overview:
        return self._site.json("DELETE", "/api/my/current", Overview)

    def submit(self, path: Path, pool: str | None) -> dict[str, Any]:
        """Waits for the verdict, whichever it is."""
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"there is no file or folder {path}")
        most = (before := self.overview()).most_bytes
        try:
            file, content = path.name, b""
            if path.is_file():
                with path.open("rb") as stream:
                    content = stream.read(most + 1)
            if path.is_dir() or (len(content) > most and is_archive(path)):
                file, content = f"{archive_stem(file) or path.resolve().name}.zip", _zipped(path, most)
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        if len(content) > most:
            raise ArenaError(f"{path} is too large: {too_large(most)}")
        options = {"params": {"pool": pool}, "content": content, "timeout": _VERDICT_S, "also": _REFUSED}
        try:
            return self._site.json("PUT", f"/api/my/uploads/{_quoted(file)}", dict[str, Any], **options)
        except NoAnswer as error:  # A proxy may give up during a long build.
            with suppress(NoAnswer):
                if verdict := self._awaited_verdict(before):
                    return verdict
            raise error from None

    def _awaited_verdict(self, before: Overview) -> dict[str, Any] | None:
        """Ask until the build is over. None if no upload has come since `before`."""
        while (now := self.overview()).building:
            time.sleep(_ASK_EVERY_S)
        if now.failure and not before.failure:
            raise ArenaError(now.failure)
        if before.building or _latest(now) == _latest(before):
            return None
        return verdict_of(self.logs(None), now.pool)


def _latest(overview: Overview) -> list[tuple[str, str]]:
    return [(row.name, row.time) for row in overview.uploads[:1]]


def _quoted(name: str) -> str:
    return quote(name, safe="@", errors="replace")


def _zipped(source: Path, most_bytes: int) -> bytes:
    """What the ladder would take from a folder or an archive, and so none of its litter."""
    archive = io.BytesIO()
    with TemporaryDirectory(prefix="arena-") as scratch:
        copy = Path(scratch, "bot")
        read_submission(source, copy, UnpackLimits(size=max(10 * most_bytes, UnpackLimits.size)))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(filter(Path.is_file, copy.rglob("*"))):
                member = zipfile.ZipInfo(path.relative_to(copy).as_posix())  # Undated: same files, same hash.
                member.external_attr = path.stat().st_mode << 16
                packed.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
    if archive.tell() > most_bytes:
        blamed = heaviest((PurePosixPath(each.filename), each.compress_size) for each in packed.infolist())
        raise ArenaError(f"with {blamed}, {source} is too large: {too_large(most_bytes)}")
    return archive.getvalue()
