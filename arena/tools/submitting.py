"""The owner's side of handing a bot in: the site's API, and packing a folder for it."""

import io
import zipfile
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from arena.core.protocol.submissions import Logs, Overview, too_large
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.programs.submissions import read_submission
from arena.tools.site_client import PATIENCE_S, SiteClient

_VERDICT_S = 3600
_REFUSED = 422
_T = TypeVar("_T")


class RemoteAccount:
    """One account on one site. Failures are ArenaError."""

    def __init__(self, url: str, name: str, secret: str, ca: Path | None = None) -> None:
        self._site = SiteClient(url, ca)
        self.url = self._site.url
        self._credentials = b64encode(f"{name}:{secret}".encode(errors="replace")).decode()

    def overview(self) -> Overview:
        return self._ask("GET", "", Overview)

    def logs(self, name: str | None) -> Logs:
        return self._ask("GET", f"/logs/{_quoted(name)}" if name else "/logs", Logs)

    def use(self, version: str, pool: str | None) -> Overview:
        return self._ask("PUT", f"/current/{_quoted(version)}{_query(pool)}", Overview)

    def withdraw(self) -> Overview:
        return self._ask("DELETE", "/current", Overview)

    def submit(self, path: Path, pool: str | None) -> dict[str, Any]:
        """Waits for the verdict, whichever it is."""
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"there is no file or folder {path}")
        most = self.overview().most_bytes
        try:
            if path.is_dir():
                file, content = f"{path.resolve().name}.zip", _zipped(path, most)
            else:
                with path.open("rb") as stream:
                    file, content = path.name, stream.read(most + 1)
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        if len(content) > most:
            raise ArenaError(f"{path} is too large: {too_large(most)}")
        return self._ask("PUT", f"/uploads/{_quoted(file)}{_query(pool)}", dict[str, Any], content)

    def _ask(self, method: str, path: str, kind: type[_T], content: bytes | None = None) -> _T:
        with self._site.answer(
            f"/api/my{path}",
            method=method,
            content=content,
            authorization=f"Basic {self._credentials}",
            seconds=_VERDICT_S if content else PATIENCE_S,
            also=_REFUSED,
            if_cut_off="`arena my bots` shows whether the upload was taken" if content else "",
        ) as response:
            return msgspec.json.decode(response.read(), type=kind)


def _quoted(name: str) -> str:
    return quote(name, safe="@", errors="replace")


def _query(pool: str | None) -> str:
    return f"?{urlencode({'pool': pool}, errors='replace')}" if pool else ""


def _zipped(folder: Path, most_bytes: int) -> bytes:
    """What a tournament would take from the folder, and so none of its litter."""
    archive = io.BytesIO()
    with TemporaryDirectory(prefix="arena-") as scratch:
        copy = Path(scratch, "bot")
        read_submission(folder, copy, UnpackLimits(size=max(10 * most_bytes, UnpackLimits.size)))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(filter(Path.is_file, copy.rglob("*"))):
                member = zipfile.ZipInfo(path.relative_to(copy).as_posix())  # Undated: same files, same hash.
                member.external_attr = path.stat().st_mode << 16
                packed.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return archive.getvalue()
