"""Bytes to lines, however they are split, and whatever a terminal wraps them in."""

import re

from arena.protocol.errors import Refusal

MAX_CLIENT_LINE = 1024
MAX_SERVER_LINE = 1 << 16

# Telnet commands: a subnegotiation, an option request, or any other two-byte command. 0xFF is never UTF-8.
_TELNET = re.compile(rb"\xff(?:\xfa.*?\xff\xf0|[\xfb-\xfe].|[\xec-\xf9])", re.DOTALL)
_TELNET_OPTION_START = re.compile(rb"\xff[\xfb-\xfe]\Z")
_TLS_HANDSHAKE = b"\x16"
_UTF16_MARKS = (b"\xff\xfeH\x00", b"\xff\xfeh\x00", b"\xfe\xff")


class LineReader:
    """Holds at most `limit` bytes between calls."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = b""
        self._started = False
        self.failure: Refusal | None = None
        """Why the stream cannot be read any further. Lines before that point are still returned."""

    def feed(self, data: bytes) -> list[str]:
        """The lines that `data` completes. Bytes that are not UTF-8 become U+FFFD."""
        if self.failure:
            return []
        if not self._started and data.startswith(_TLS_HANDSHAKE):
            self.failure = Refusal("not-arena", "this port speaks plain text, not TLS; connect without TLS")
            return []
        self._started = True
        data = self._partial + data
        if len(data) <= self._limit and data.isascii() and b"\0" not in data:
            whole, newline, self._partial = data.rpartition(b"\n")
            return whole.decode().split("\n") if newline else []
        return self._feed_slowly(data)

    def finish(self) -> list[str]:
        """At the end of input: a last line that lacks its newline."""
        return self.feed(b"\n") if self._partial else []

    def _feed_slowly(self, data: bytes) -> list[str]:
        *pieces, partial = data.split(b"\n")
        lines: list[str] = []
        pending = b""
        for piece in pieces:
            pending += piece
            if self._fails(pending):
                return lines
            if _TELNET_OPTION_START.search(pending):  # The newline's byte is this option's number.
                pending += b"\n"
                continue
            lines.append(_TELNET.sub(b"", pending).replace(b"\0", b"").decode("utf-8-sig", "replace"))
            pending = b""
        pending += partial
        self._partial = b"" if self._fails(pending) else pending
        return lines

    def _fails(self, line: bytes) -> bool:
        if line.startswith(_UTF16_MARKS):
            self.failure = Refusal("bad-encoding", "this looks like UTF-16; send ASCII or UTF-8")
        elif len(line.removesuffix(b"\r")) > self._limit:
            self.failure = Refusal(
                "line-too-long", f"end each line with a newline within {self._limit} bytes"
            )
        return self.failure is not None
