"""The usual host and ports, and how an address is written."""

import re

LOOPBACK = "127.0.0.1"
BOT_PORT = 7654
WEB_PORT = 7655
TLS_PORT = 7656

_ADDRESS = re.compile(r"(?:([A-Za-z0-9][A-Za-z0-9.-]{0,252})|\[([0-9A-Fa-f:.]{2,45})\])(?::([0-9]{1,5}))?")


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split_address(text: str) -> tuple[str, int | None] | None:
    """`HOST` or `HOST:PORT`. None unless it is plain enough to go into a command."""
    found = _ADDRESS.fullmatch(text)
    if not found or not 0 < int(found[3] or 1) < 65536:
        return None
    return found[1] or found[2], int(found[3]) if found[3] else None
