"""How a bot's run ended, as data and in words."""

import signal
from enum import Enum, auto
from typing import Literal

from msgspec import Struct

from arena.core.protocol.messages import Bye
from arena.runtime.programs.advice import remedy
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.sandbox.watchdog import Excess
from arena.text import printable

FLUSH_ADVICE = "flush stdout after each line"
_SIGNALS = {number.value: number.name for number in signal.Signals}
_ENDED_BY_US = (9, 15)
"""SIGKILL and SIGTERM."""

Awaited = Literal["connection", "HELLO", "PLAY"]


class Exit(Struct, frozen=True):
    """How a process ended. As text it is `exited with status 1`, `killed by SIGSEGV` or `still running`."""

    code: int | None
    sandbox: Sandbox | None = None
    excess: Excess | None = None
    """The limit of its sandbox that it was killed for breaking."""

    def __str__(self) -> str:
        if self.code is None:
            return "still running"
        if self.excess:
            return f"killed for {self.excess.value.format(self.sandbox)}"
        # bubblewrap reports a signal as a shell does.
        number = self.code - 128 if self.sandbox and self.code > 128 else -self.code
        return f"killed by {_SIGNALS[number]}" if number in _SIGNALS else f"exited with status {self.code}"


class Cause(Enum):
    ENDED = auto()
    """Its process or its dialogue came to an end, whether or not that was asked of it."""
    LATE = auto()
    """It used up its time to start."""
    HUNG = auto()


class Outcome(Struct, frozen=True):
    """As text it follows the bot's name: `exited with status 1 before it said HELLO`."""

    exit: Exit
    cause: Cause = Cause.ENDED
    awaited: Awaited | None = None
    """What it had yet to make or say, if it never reached a queue."""
    bye: Bye | None = None
    """What the server dismissed it with."""
    startup_s: float = 0
    hello_advice: str = ""
    """What is wrong with a line that it may have meant as its `HELLO`."""
    stderr: str = ""
    """The last of it."""
    strays: tuple[str, ...] = ()
    """The last lines on its stdout that were not of the protocol."""

    @property
    def last_output(self) -> str:
        return "\n".join([*(f"(on stdout) {printable(line)}" for line in self.strays), self.stderr]).strip()

    def __str__(self) -> str:
        within = f"within {self.startup_s:g} s"
        if self.awaited == "connection":
            why = within if self.cause is Cause.LATE else f"({self.exit})"
            return f"did not connect to {{host}} and {{port}} {why}"
        if self.cause is Cause.LATE:
            if self.awaited == "HELLO" and self.hello_advice:
                return f"sent no valid HELLO {within}: {self.hello_advice}"
            return f"did not say {self.awaited} {within}: {FLUSH_ADVICE}, and end it with a newline"
        if self.cause is Cause.HUNG:
            return "stopped answering"
        if self.bye and self.bye.code != "quit":
            return f"was sent BYE {self.bye.code}: {self.bye.comment}"
        ending = f"was {self.exit}".replace("was exited", "exited")
        ending += f" before it said {self.awaited}" if self.awaited else ""
        return f"{ending}. {self.remedy.removesuffix('.')}" if self.remedy else ending

    @property
    def remedy(self) -> str:
        """What to do about it, if it crashed because of the arena's own terms."""
        crashed = self.exit.code and abs(self.exit.code) % 128 not in _ENDED_BY_US
        return remedy(self.stderr, sandboxed=bool(self.exit.sandbox)) if crashed else ""
