"""Where a server is, as a user types it, and whether to reach it through TLS."""

import ipaddress
import re
import select
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.bots.tcp import READ_SIZE
from arena.errors import UsageError
from arena.protocol.addresses import BOT_PORT, TLS_PORT, format_address

_ADDRESS = re.compile(r"(?:\[(?P<six>[^\]\s]+)\]|(?P<host>[^\s:/\[\]]+))(?::(?P<port>[0-9]{1,5}))?")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        return format_address(self.host, self.port)

    @property
    def is_private(self) -> bool:
        """Whether nobody on the way can read what is sent."""
        with suppress(ValueError):
            return bool(self.tls) or ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"


def parse_address(text: str, *, tls: bool = False, ca: Path | None = None) -> Address:
    """`ca` implies TLS, and is then the only authority that is trusted."""
    found = _ADDRESS.fullmatch(text)
    if not found:
        raise UsageError(f"{text!r} is not an address: write HOST:PORT, such as localhost:{BOT_PORT}")
    context = None
    if tls or ca:
        try:
            context = ssl.create_default_context(cafile=ca)
        except ssl.SSLError:
            raise UsageError(f"{ca} holds no certificate in PEM form") from None
        except OSError as error:
            raise UsageError(f"cannot read {ca}: {error.strerror}") from None
        context.sslsocket_class = _SharedTls
    port = found["port"] or (TLS_PORT if context else BOT_PORT)
    return Address(found["six"] or found["host"], int(port), context)


class _SharedTls(ssl.SSLSocket):
    """OpenSSL cannot read and write one connection at the same time, so a reader waits outside the lock."""

    _turn = threading.Lock()

    def recv(self, buflen: int = READ_SIZE, flags: int = 0) -> bytes:
        patience = self.gettimeout()
        while True:
            with self._turn:
                self.setblocking(False)
                try:
                    with suppress(ssl.SSLWantReadError):
                        return super().recv(buflen, flags)
                finally:
                    self.settimeout(patience)
            if not select.select([self], [], [], patience)[0]:
                raise TimeoutError("timed out")

    def sendall(self, data: Any, flags: int = 0) -> None:
        with self._turn:
            super().sendall(data, flags)
