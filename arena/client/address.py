"""Where a server is, as a user types it, and whether to reach it through TLS."""

import re
import socket
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from arena.errors import UsageError
from arena.keepalive import keepalive_options
from arena.protocol.addresses import BOT_PORT, TLS_PORT, format_address

if TYPE_CHECKING:
    from ssl import SSLContext

SOCKET_OPTIONS = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), *keepalive_options(60)]

_ADDRESS = r"(?:\[(?P<six>[^\]\s]+)\]|(?P<host>[^\s:/\[\]]+))(?::(?P<port>[0-9]{1,5}))?"


class Address(Struct, frozen=True):
    host: str
    port: int
    tls: "SSLContext | None" = None

    def __post_init__(self) -> None:
        if not 0 < self.port < 65536:
            raise UsageError(f"the port must be from 1 to 65535, not {self.port}")
        try:
            self.host.encode("idna")
        except UnicodeError:
            raise UsageError(f"{self.host!r} is not a host name") from None

    def __str__(self) -> str:
        return format_address(self.host, self.port)


def parse_address(text: str, *, tls: bool = False, ca: Path | None = None) -> Address:
    """`ca` implies TLS."""
    found = re.fullmatch(_ADDRESS, text)
    if not found:
        raise UsageError(f"{text!r} is not an address: write HOST:PORT, such as localhost:{BOT_PORT}")
    context = tls_context(ca) if tls or ca else None
    port = found["port"] or (TLS_PORT if context else BOT_PORT)
    return Address(found["six"] or found["host"], int(port), context)


def tls_context(ca: Path | None = None) -> "SSLContext":
    """`ca`, if given, is the only authority that is trusted."""
    import ssl  # Slow to import, and rarely wanted.

    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError:
        raise UsageError(f"{ca} holds no certificate in PEM form") from None
    except OSError as error:
        raise UsageError(f"cannot read {ca}: {error.strerror}") from None
