"""Requests to a ladder's site, with each way in which they fail put into words."""

import http.client
import re
import ssl
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError, URLError

import msgspec

from arena.bots.client.address import tls_context
from arena.core.protocol.addresses import WEB_PORT
from arena.errors import ArenaError, UsageError
from arena.text import printable

PATIENCE_S = 60
_LONGEST_REFUSAL = 1 << 16


class _Refusal(msgspec.Struct):
    error: str


class SiteClient:
    def __init__(self, url: str, ca: Path | None = None, *, ca_advice: str = "name it with --ca") -> None:
        """`url` may be that of the page "My bots", and lack its `http://`."""
        found = re.fullmatch(r"(https?://)?([^\s/?#@]+)(?:/(?:my/?)?)?", url, re.IGNORECASE)
        if not found:
            raise UsageError(f"{url!r} is not a site's address, such as http://localhost:{WEB_PORT}")
        self.url = (found[1] or ("https://" if ca else "http://")) + found[2]
        self._tls = tls_context(ca) if self.url.lower().startswith("https") else None
        self._ca_advice = ca_advice

    @contextmanager
    def answer(
        self,
        path: str,
        *,
        method: str = "GET",
        content: bytes | None = None,
        authorization: str | None = None,
        seconds: float = PATIENCE_S,
        also: int = 200,
        if_cut_off: str = "",
    ) -> Iterator[http.client.HTTPResponse]:
        """The response, if its status is 200 or `also`. A failure to read or decode it is ArenaError too."""
        try:
            request = urllib.request.Request(self.url + path, content, method=method)
            if authorization:
                request.add_unredirected_header("Authorization", authorization)
            try:
                response = urllib.request.urlopen(request, timeout=seconds, context=self._tls)
            except HTTPError as error:
                response = error
            with response:
                if response.status not in (200, also):
                    raise ArenaError(
                        msgspec.json.decode(response.read(_LONGEST_REFUSAL), type=_Refusal).error
                    )
                yield response
        except (msgspec.DecodeError, http.client.BadStatusLine, http.client.InvalidURL) as error:
            is_cut_off = isinstance(error, ConnectionError)
            raise self._unreachable(error, if_cut_off) if is_cut_off else self.not_an_arena() from None
        except (OSError, ValueError, OverflowError, http.client.HTTPException) as error:
            raise self._unreachable(error, if_cut_off) from None

    def not_an_arena(self) -> ArenaError:
        advice = f"give the site's address, usually on port {WEB_PORT}, and not that for bots"
        return ArenaError(f"{self.url} does not answer as an arena's site does; {advice}")

    def _unreachable(self, error: Exception, advice: str) -> ArenaError:
        cause = error.reason if isinstance(error, URLError) else error
        words = printable(getattr(cause, "strerror", None) or str(cause))
        if isinstance(cause, http.client.IncompleteRead):
            words = "its answer broke off"
        if isinstance(cause, ssl.SSLCertVerificationError):
            words = (
                f"{cause.verify_message.rstrip('.')}; if the host gave you a certificate, {self._ca_advice}"
            )
        elif isinstance(cause, ssl.SSLError):
            words = "it does not speak HTTPS; try http://"
        elif advice:
            words += f"; {advice}"
        elif not self._tls and isinstance(cause, ConnectionResetError):
            words += "; if it speaks HTTPS, write https://"
        return ArenaError(f"cannot reach {self.url}: {words}")
