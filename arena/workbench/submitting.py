"""The owner's side of handing a bot in: the site's API, and packing a folder for it."""

import http.client
import io
import re
import ssl
import urllib.request
import zipfile
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode

import msgspec

from arena.client.address import tls_context
from arena.errors import ArenaError, UsageError
from arena.processes.archives import UnpackLimits
from arena.processes.submissions import read_submission
from arena.protocol.addresses import WEB_PORT
from arena.protocol.submissions import Logs, Overview, too_large
from arena.text import printable

_PATIENCE_S = 60
_VERDICT_S = 3600
_REFUSED = 422
_T = TypeVar("_T")


class _Problem(msgspec.Struct):
    error: str


class Account:
    """One account on one site. Failures are ArenaError."""

    def __init__(self, url: str, name: str, secret: str, ca: Path | None = None) -> None:
        """`url` may be that of the page "My bots", and lack its `http://`."""
        found = re.fullmatch(r"(https?://)?([^\s/?#@]+)(?:/(?:my/?)?)?", url, re.IGNORECASE)
        if not found:
            raise UsageError(f"{url!r} is not a site's address, such as http://localhost:{WEB_PORT}")
        self.url = (found[1] or ("https://" if ca else "http://")) + found[2]
        self._credentials = b64encode(f"{name}:{secret}".encode(errors="replace")).decode()
        self._tls = tls_context(ca) if self.url.lower().startswith("https") else None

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
        request = urllib.request.Request(f"{self.url}/api/my{path}", content, method=method)
        request.add_unredirected_header("Authorization", f"Basic {self._credentials}")
        try:
            status, text = self._exchange(request, _VERDICT_S if content else _PATIENCE_S)
            if status in (200, _REFUSED):
                return msgspec.json.decode(text, type=kind)
            raise ArenaError(msgspec.json.decode(text, type=_Problem).error)
        except (msgspec.DecodeError, http.client.BadStatusLine, http.client.InvalidURL) as error:
            if not isinstance(error, ConnectionError):
                advice = f"give the site's address, usually on port {WEB_PORT}, and not that for bots"
                raise ArenaError(f"{self.url} does not answer as an arena's site does; {advice}") from None
            raise self._unreachable(error, content) from None
        except (OSError, ValueError, OverflowError, http.client.HTTPException) as error:
            raise self._unreachable(error, content) from None

    def _exchange(self, request: urllib.request.Request, seconds: float) -> tuple[int, bytes]:
        try:
            response = urllib.request.urlopen(request, timeout=seconds, context=self._tls)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    def _unreachable(self, error: Exception, content: bytes | None) -> ArenaError:
        cause = error.reason if isinstance(error, URLError) else error
        words = printable(getattr(cause, "strerror", None) or str(cause))
        if isinstance(cause, ssl.SSLCertVerificationError):
            words = (
                f"{cause.verify_message.rstrip('.')}; if the host gave you a certificate, name it with --ca"
            )
        elif isinstance(cause, ssl.SSLError):
            words = "it does not speak HTTPS; try http://"
        elif content:
            words += "; `arena my bots` shows whether the upload was taken"
        elif not self._tls and isinstance(cause, ConnectionResetError):
            words += "; if it speaks HTTPS, write https://"
        return ArenaError(f"cannot reach {self.url}: {words}")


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
