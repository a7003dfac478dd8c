"""The dialogue on stdin and stdout, for a bot that the arena starts."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from arena.bots.endings import goodbye
from arena.bots.request import Request
from arena.bots.tcp import MAX_SERVER_LINE, READ_SIZE
from arena.protocol.framing import LineReader
from arena.protocol.lines import parse_line
from arena.stderr import warn


class Pipe:
    """Takes stdout for the protocol, and sends whatever else the process prints to stderr."""

    def __init__(self, request: Request) -> None:
        self._request = request
        # The descriptor is moved before any flush, so that text printed earlier goes to stderr too.
        self._out = os.dup(1)
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr

    def batches(self) -> Iterator[list[str]]:
        """Sign in, then yield the lines of each read until `DONE`, `BYE` or the end of input."""
        if os.isatty(0):
            warn("speaking the protocol on stdin and stdout; to play on a server, give its HOST and PORT")
        self.send(self._request.hello() + self._request.play())
        reader = LineReader(MAX_SERVER_LINE)
        while data := os.read(0, READ_SIZE):
            lines = reader.feed(data)
            yield lines
            for text in lines:
                if text.startswith(("DONE", "BYE")):
                    line = parse_line(text)
                    if line.verb == "BYE" and line.keys.get("code") != "shutdown":
                        raise goodbye(line)
                    if line.verb in ("DONE", "BYE"):
                        return

    def send(self, text: str) -> None:
        data = text.encode()
        with suppress(BrokenPipeError):  # The arena has gone, and the end of input follows.
            while data:
                data = data[os.write(self._out, data) :]
