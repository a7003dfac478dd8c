"""The usual host and ports, and how an address is written."""

import re
from typing import NamedTuple

LOOPBACK = "127.0.0.1"
LOOPBACK_NETWORKS = ("127.0.0.0/8", "::1")
BOT_PORT = 7654
WEB_PORT = 7655
TLS_PORT = 7656
_USUAL_PORTS = {"http": 80, "https": 443}

_ADDRESS = re.compile(r"(?:([A-Za-z0-9][A-Za-z0-9_.-]{0,252})|\[([0-9A-Fa-f:.]{2,45})\])(?::([0-9]{1,5}))?")
_URL = re.compile(r"(?i:(https?))://([^/]+)((?:/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*)/?")


class SiteUrl(NamedTuple):
    """Where a site's home page is."""

    scheme: str
    host: str
    port: int
    path: str = ""
    """Empty, or such as `/arena`."""

    @property
    def origin(self) -> str:
        """As a browser writes it."""
        usual = f":{_USUAL_PORTS[self.scheme]}"
        return f"{self.scheme}://{format_address(self.host, self.port).removesuffix(usual)}"

    def __str__(self) -> str:
        return self.origin + self.path


def parse_url(text: str) -> SiteUrl | None:
    """None unless it is plain enough to go into a command, a header or a page as it is."""
    if not (found := _URL.fullmatch(text)) or not (address := split_address(found[2])):
        return None
    scheme = found[1].lower()
    return SiteUrl(scheme, address[0].lower(), address[1] or _USUAL_PORTS[scheme], found[3])


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split_address(text: str) -> tuple[str, int | None] | None:
    """`HOST` or `HOST:PORT`. None unless it is plain enough to go into a command."""
    found = _ADDRESS.fullmatch(text)
    if not found or not 0 < int(found[3] or 1) < 65536:
        return None
    return found[1] or found[2], int(found[3]) if found[3] else None
