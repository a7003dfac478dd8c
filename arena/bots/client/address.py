"""Where a server is, as a user types it, and whether to reach it through TLS."""

import ipaddress
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from arena.bots.client.keepalive import keepalive_options
from arena.core.protocol.addresses import BOT_PORT, TLS_PORT, format_address, parse_url
from arena.errors import UsageError

if TYPE_CHECKING:
    from ssl import SSLContext

_UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)
"""Among OpenSSL's codes for a certificate that fails."""
_TOO_LAX = range(78, 95)
"""Those of the strict checks that Python makes from 3.13."""

_ADDRESS = r"(?:\[(?P<six>[^\]\s]+)\]|(?P<host>[^\s:/\[\]]+))(?::(?P<port>[0-9]{1,5}))?"


class Address(Struct, frozen=True):
    host: str
    port: int
    tls: "SSLContext | None" = None
    ca: Path | None = None
    """The authority that `tls` trusts, if the user named one."""
    site: str | None = None
    """The address of the site through whose WebSocket the server is reached, if it is."""

    def __post_init__(self) -> None:
        if not 0 < self.port < 65536:
            raise UsageError(f"the port must be from 1 to 65535, not {self.port}")
        try:
            self.host.encode("idna")
        except UnicodeError:
            raise UsageError(f"{self.host!r} is not a host name") from None

    def __str__(self) -> str:
        return self.site or format_address(self.host, self.port)

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"

    def explain(self, error: OSError) -> str:
        """Why a connection failed."""
        if (code := getattr(error, "verify_code", None)) is None:
            if getattr(error, "reason", None) == "WRONG_VERSION_NUMBER":
                return "it does not speak TLS on that port"
            return error.strerror or str(error)
        advice = ""
        if code in _TOO_LAX:
            advice = "; Python 3.13 and later are strict about that, so ask the host to issue it anew"
        elif code in _UNKNOWN_AUTHORITY:
            advice = f"; {self.ca} did not issue it" if self.ca else "; if it is private, give --ca FILE"
        return f"its certificate is not trusted ({getattr(error, 'verify_message', code)}){advice}"


def set_socket_options(setsockopt: Callable[[int, int, int], None]) -> None:
    for option in [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), *keepalive_options(60)]:
        with suppress(OSError):  # Some systems name an option and yet refuse it. Play needs none of them.
            setsockopt(*option)


def parse_address(text: str, *, tls: bool = False, ca: Path | None = None) -> Address:
    """`HOST:PORT`, or the address of a site or of its WebSocket. `ca` implies TLS."""
    if url := parse_url(re.sub(r"(?i)^ws(s?://.+?)(/ws/?)?$", r"http\1", text)):
        if url.scheme == "http" and (tls or ca):
            raise UsageError(f"{url} is not encrypted; for TLS, write https://")
        return Address(url.host, url.port, tls_context(ca) if url.scheme == "https" else None, ca, str(url))
    found = re.fullmatch(_ADDRESS, text)
    if not found:
        raise UsageError(
            f"{text!r} is not an address: write HOST:PORT, such as localhost:{BOT_PORT}, "
            "or that of the site's home page, such as https://example.edu/arena"
        )
    context = tls_context(ca) if tls or ca else None
    port = found["port"] or (TLS_PORT if context else BOT_PORT)
    return Address(found["six"] or found["host"], int(port), context, ca)


def tls_context(ca: Path | None = None) -> "SSLContext":
    """`ca`, if given, is the only authority that is trusted."""
    import ssl  # Slow to import, and rarely wanted.

    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError:
        raise UsageError(f"{ca} holds no certificate in PEM form") from None
    except OSError as error:
        raise UsageError(f"cannot read {ca}: {error.strerror}") from None
