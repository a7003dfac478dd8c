"""What a bot's author is told about its process, in the same words in every command."""

import re
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import trio

from arena.runtime.programs.program import Program
from arena.runtime.running.process import Running
from arena.text import printable, shortened

Kind = Literal["stray", "cut-off", "waiting", "late", "output"]
Tell = Callable[[Kind, str], None]
"""Is given printable words to follow the bot's name. `output` is a line of its own, shown on request."""

_EXAMPLES = 3
_LONGEST_LINE = 8192
_QUIET_WAIT_S = 3
_DEBUGGER = re.compile(r"> .*\(\d+\).*\(\)")


def sentence(name: str, kind: Kind, text: str) -> str:
    return {"output": f"{name}| {text}", "late": f"still waiting: {name} {text}"}.get(kind, f"{name} {text}")


class Remarks:
    def __init__(self, program: Program, tell: Tell | None) -> None:
        self.strays: deque[str] = deque(maxlen=5)
        """The latest."""
        self.ended: tuple[Running, bool] | None = None
        """A process that may have been saving, and whether it had all its time to exit."""
        self._program = program
        self.tell = tell or self._print
        self._told: set[str] = set()
        self._partial = b""

    def stray(self, text: str) -> None:
        self.strays.append(text)
        if self._program.show_stderr:
            self.tell("output", f"(on stdout) {printable(text)}")
        if len(self._told) < _EXAMPLES and text not in self._told:
            self._told.add(text)
            what = "sent stray text, which belongs on stderr"
            if _DEBUGGER.match(text):
                what = "stopped in a debugger, which takes `arena match --no-clock` in a terminal"
            self.tell("stray", f"{what}: {printable(shortened(text, 80))}")

    def stderr(self, data: bytes) -> None:
        if self._program.show_stderr:
            *lines, self._partial = (self._partial + data).split(b"\n")
            self._partial = self._partial[-_LONGEST_LINE:]
            for line in lines:
                text = line[-_LONGEST_LINE:].rstrip().rpartition(b"\r")[2].decode(errors="replace")
                self.tell("output", printable(text.expandtabs()))

    async def while_waiting(self) -> None:
        """For the process to exit. It never returns."""
        await trio.sleep(_QUIET_WAIT_S)
        self.tell("waiting", f"has not exited yet; it has {self._program.shutdown_s:g} s to save its state")
        await trio.sleep_forever()

    def close(self) -> None:
        if self._partial:
            self.stderr(b"\n")
        if self.ended and self.ended[0].cut_off:
            lost = "so a file that it was writing may be cut short"
            if self.ended[1]:
                late = f"was killed {self._program.shutdown_s:g} s after its input ended"
                self.tell("cut-off", f"{late}, {lost}: exit on DONE, or allow more time with --shutdown")
            else:
                self.tell("waiting", f"was killed before it had exited, {lost}")

    def _print(self, kind: Kind, text: str) -> None:
        with suppress(OSError):
            print(sentence(self._program.name, kind, text), file=sys.stderr, flush=True)
