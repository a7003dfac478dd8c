"""Requests to a ladder's site: its JSON, and its log. Every failure is an ArenaError."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
import msgspec

from arena.bots.client.address import Address, tls_context
from arena.core.protocol.addresses import WEB_PORT, parse_url
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import temporary_folder, write_all
from arena.text import printable, warn

_T = TypeVar("_T")
_PATIENCE_S = 60
_FROM_A_PROXY = {
    413: "refuses anything so large; ask the host to raise its limit (in nginx, client_max_body_size)",
    502: "gets no answer from the arena, which may be restarting",
    503: "gets no answer from the arena, which may be restarting",
    504: "has stopped waiting for the arena's answer",
}


class NoAnswer(ArenaError):
    """The site may have carried the request out, or it may not."""


class _Refusal(msgspec.Struct):
    error: str


class SiteClient:
    def __init__(self, url: str, ca: Path | None = None, auth: tuple[str, str] | None = None) -> None:
        """`url` may be that of the page "My bots". With no scheme, it is HTTP only if it has a port."""
        has_port = re.match(r"[^/]*:\d+(/|$)", url)
        whole = url if "://" in url else f"{'http' if has_port and not ca else 'https'}://{url}"
        if not (found := parse_url(re.sub("(?<!/)/my/?$", "", whole))):
            raise UsageError(f"{url!r} is not a site's address, such as http://localhost:{WEB_PORT}")
        self.url = str(found)
        if auth and found.scheme == "http" and not Address(found.host, found.port).is_local:
            warn("without https://, anybody on the way to the server can read your secret")
        self._tls = tls_context(ca)
        self._auth = auth and httpx.BasicAuth(*(text.encode(errors="replace") for text in auth))

    def json(self, method: str, path: str, kind: type[_T], **options: Any) -> _T:
        """Return the answer as a `kind`. `options` are those of `httpx.stream`, and `also`: a good status."""
        with self._answer(method, path, **options) as response:
            return msgspec.json.decode(response.read(), type=kind)

    def download_log(self, **wanted: str | int | None) -> Path:
        """Return a file that lasts as long as this program. `wanted` are the parameters of `/api/log`."""
        name = re.sub(r"[^\w.]+", "-", self.url.partition("://")[2])[:100]
        path = temporary_folder() / f"{name}.jsonl.gz"
        with self._answer("GET", "/api/log", params=wanted) as response:
            if response.headers.get("content-type") != "application/gzip":
                raise self._not_an_arena()
            try:
                write_all(path, response.iter_bytes())
            except OSError as error:
                raise ArenaError(f"cannot save the matches in {path.parent}: {error.strerror}") from None
        return path

    @contextmanager
    def _answer(
        self, method: str, path: str, *, also: int = 200, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        options = {"timeout": _PATIENCE_S, "auth": self._auth, "verify": self._tls} | options
        options["params"] = {key: value for key, value in (params or {}).items() if value is not None}
        response = None
        try:
            with httpx.stream(method, self.url + path, follow_redirects=True, **options) as response:
                if response.status_code not in (200, also):
                    raise self._refusal(response.status_code, next(response.iter_bytes(1 << 16), b""))
                yield response
        except (msgspec.DecodeError, httpx.InvalidURL):
            raise self._not_an_arena() from None
        except (httpx.HTTPError, UnicodeError, OverflowError) as error:
            words = "its answer broke off" if response else _cause(error)
            if "content" in options:
                words += "; `arena my bots` shows whether the upload was taken"
            elif not response and isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
                raise self._not_an_arena() from None
            raise NoAnswer(f"cannot reach {self.url}: {words}") from None

    def _refusal(self, status: int, body: bytes) -> ArenaError:
        """The site gives its reasons in JSON, and a proxy in front of it does not."""
        with suppress(msgspec.DecodeError):
            return ArenaError(msgspec.json.decode(body, type=_Refusal).error)
        if status != 413 and not 502 <= status < 600:
            return self._not_an_arena()
        words = f"a proxy at {self.url} {_FROM_A_PROXY.get(status, _FROM_A_PROXY[504])} (HTTP {status})"
        return ArenaError(words) if status == 413 else NoAnswer(words)

    def _not_an_arena(self) -> ArenaError:
        advice = f"give the site's address, usually on port {WEB_PORT}, and not that for bots"
        if self.url.startswith("http:"):
            advice += "; if it speaks HTTPS, write https://"
        return ArenaError(f"{self.url} does not answer as an arena's site does; {advice}")


def _cause(error: BaseException) -> str:
    """Say why a request failed, by the system's own error if httpx wraps one."""
    while not isinstance(error, OSError) and (cause := error.__cause__ or error.__context__):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "if the host gave you a certificate, name it with --ca or in the variable SSL_CERT_FILE"
        return f"{error.verify_message.rstrip('.')}; {advice}"
    if isinstance(error, ssl.SSLError):
        return "it does not speak HTTPS; try http://"
    return printable(getattr(error, "strerror", None) or str(error))
