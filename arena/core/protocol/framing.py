"""Bytes to lines, however they are split, and whatever a terminal wraps them in."""

import re

from arena.core.protocol.errors import Refusal

MAX_CLIENT_LINE = 1024
MAX_SERVER_LINE = 1 << 16

# Telnet commands: a subnegotiation, an option request, or any other two-byte command. 0xFF is never UTF-8.
# One that has not all come yet matches too, as a newline's byte within it ends no line.
_COMMAND = rb"\xff(?:\xfa(?:[^\xff]|\xff[^\xf0])*+(?:\xff\xf0|\xff?\Z)|[\xfb-\xfe].?|[\xec-\xf9])"
_TELNET = re.compile(_COMMAND, re.DOTALL)
_TELNET_OR_END = re.compile(_COMMAND + rb"|(?P<end>\n|(?<=\r)\0)", re.DOTALL)
_REFUSALS = {b"\xff\xfd": b"\xff\xfc", b"\xff\xfb": b"\xff\xfe"}  # WONT to a DO, and DONT to a WILL.
_ERASE_CHARACTER = b"\xff\xf7"
_NUL, _BACKSPACE, _DELETE = b"\0\b\x7f"
_TLS_HANDSHAKE = b"\x16"
_UTF16_MARKS = (b"\xff\xfeH\x00", b"\xff\xfeh\x00", b"\xfe\xff")


class LineReader:
    """Holds at most `limit` bytes between calls."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = b""
        self._started = False
        self.owed = b""
        """Refusals of telnet's requests, for the caller to send and clear. Telnet waits for them."""
        self.failure: Refusal | None = None
        """Why the stream cannot be read any further. Lines before that point are still returned."""

    @property
    def unfinished(self) -> bytes:
        """What has come since the last newline."""
        return self._partial.strip()

    def feed(self, data: bytes) -> list[str]:
        """The lines that `data` completes. Bytes that are not UTF-8 become U+FFFD."""
        if self.failure:
            return []
        if not self._started and data.startswith(_TLS_HANDSHAKE):
            self.failure = Refusal("not-arena", "this port speaks plain text, not TLS; connect without TLS")
            return []
        self._started = True
        data = self._partial + data
        if data.isascii() and not (_NUL in data or _BACKSPACE in data or _DELETE in data):
            lines = data.decode().split("\n")
            if len(data) <= self._limit or max(map(len, lines)) <= self._limit:
                self._partial = lines.pop().encode()
                return lines
        return self._feed_slowly(data)

    def finish(self) -> list[str]:
        """At the end of input: a last line that lacks its newline."""
        return self.feed(b"\n") if self._partial else []

    def _feed_slowly(self, data: bytes) -> list[str]:
        lines: list[str] = []
        start = 0
        for found in _TELNET_OR_END.finditer(data):
            if found["end"]:
                line, start = data[start : found.start()], found.end()
                if self._fails(line):
                    return lines
                lines.append(_as_typed(line))
            elif found[0][:2] in _REFUSALS and found[0][2:] and found.end() > len(self._partial):
                self.owed += _REFUSALS[found[0][:2]] + found[0][2:]
        self._partial = b"" if self._fails(data[start:]) else data[start:]
        return lines

    def _fails(self, line: bytes) -> bool:
        if line.startswith(_UTF16_MARKS):
            self.failure = Refusal("bad-encoding", "this looks like UTF-16; send ASCII or UTF-8")
        elif len(line.removesuffix(b"\r")) > self._limit:
            self.failure = Refusal(
                "line-too-long", f"end each line with a newline within {self._limit} bytes"
            )
        return self.failure is not None


def _as_typed(line: bytes) -> str:
    """The line as its typist saw it: without telnet's commands, and with each backspace applied."""
    line = _TELNET.sub(lambda command: b"\b" * (command[0] == _ERASE_CHARACTER), line)
    text, *pieces = re.split("[\b\x7f]", line.replace(b"\0", b"").decode("utf-8-sig", "replace"))
    for piece in pieces:
        text = text[:-1] + piece
    return text
