"""A client's stay at a server: signing in, queueing, its matches, and coming back after a break. No I/O."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from arena.core.protocol import messages as said
from arena.core.protocol.errors import Malformed
from arena.core.protocol.framing import MAX_SERVER_LINE, LineReader
from arena.core.protocol.names import NAME_RULE, is_entry
from arena.core.protocol.requests import Command, Hello, Play, encode_request
from arena.errors import ArenaError, UsageError

SECRET_VARIABLE = "ARENA_SECRET"
SIGN_IN_TIMEOUT = 30.0
FIRST_DELAY = 0.25
LONGEST_DELAY = 5.0
NAME_PATIENCE = 180.0
"""Seconds for which `name-taken` may just mean that the server has not yet missed our last socket."""

_PASSING = ("shutdown", "server-full", "too-many-connections", "internal-error")
"""Reasons for a `BYE` that lie in the server's state, not in the client."""
_FOLLOWED = said.prefixes(
    *(said.Greeting, said.Welcome, said.Pong, said.Queued, said.Error, said.Done, said.Bye),
    *(said.MatchStarted, said.Fault, said.Out, said.End),
)

Heard = Iterator[tuple[str, said.Message | None]]
"""Lines, each with its message. Those that come with every move are left for whoever needs to decode them."""


class Refused(ArenaError):
    """An `ERROR` or a `BYE`, for a person."""

    def __init__(self, message: said.Error | said.Bye) -> None:
        verb = message.__struct_config__.tag
        super().__init__(f"the server says {verb} {message.code}: {message.comment}".removesuffix(": "))
        self.code = message.code
        self.advice = message.comment


class Signup(Struct, frozen=True):
    """Who a client is, and what it asks to play."""

    name: str
    pool: str | None = None
    """None for the server's first pool."""
    matches: int | None = None
    """None to play without end."""
    tables: int = 1
    vs: tuple[str, ...] = ()
    secret: str | None = None

    def __post_init__(self) -> None:
        for name in (self.name, *self.vs):
            if not is_entry(name):
                raise UsageError(f"{name!r} cannot be a name: use {NAME_RULE}")
        for what, number in (("matches", self.matches), ("tables", self.tables)):
            if number is not None and number < 1:
                raise UsageError(f"{what} must be at least 1, not {number}")
        for what, word in (("the pool", self.pool), (SECRET_VARIABLE, self.secret)):
            if word and (" " in word or not word.isprintable()):
                raise UsageError(f"{what} must be one word, with no spaces or control characters")

    def __repr__(self) -> str:
        return f"<Signup of {self.name}>"  # Keeps the secret out of tracebacks and logs.


class Session:
    """For each connection, a driver calls `connect`, and while `listening` it writes `output()` and reads
    into `follow(split(data))`. Then `retry_after` says whether to connect again.

    With no `address`, the server is the arena that started this client, and there is no coming back.
    """

    def __init__(self, signup: Signup, address: str | None = None) -> None:
        self.signup = signup
        self.matches: dict[str, said.MatchStarted] = {}
        """The running ones. The line that ends a match still finds it here."""
        self.listening = self.signed_in = self.done = False
        self._address = address
        self._outbox = ""
        self._asked = self._queued = self._stopping = False
        self._finished = 0
        self._cause: str | ArenaError = ""
        """Why the connection ended."""
        self._lost_at: float | None = None
        """When the last connection that had signed in was lost."""
        self._delay = FIRST_DELAY
        self._warned: set[str] = set()

    def connect(self) -> None:
        self._reader = LineReader(MAX_SERVER_LINE)
        self._outbox = encode_request(Hello(self.signup.name, self.signup.secret, self.signup.tables))
        self.listening, self._asked, self._queued = True, False, self._address is None
        if self._address is None:
            self._ask()

    def output(self) -> str:
        """What is to be written, once."""
        text, self._outbox = self._outbox, ""
        return text

    def stop(self) -> None:
        """Ask for no more matches, now or after a break."""
        self._stopping = True
        if self._asked:
            self._ask()

    def lose(self, cause: str | ArenaError) -> None:
        """The connection has ended, or could not be made."""
        self.listening, self._cause = False, cause

    def split(self, data: bytes) -> list[str]:
        """The lines that a read completes. An empty read is the end of the connection."""
        lines = self._reader.feed(data)
        if not data:
            self.lose("the server closed the connection")
        elif self._reader.failure:
            self.lose(ArenaError(f"{self._address or 'the input'} does not speak the arena's protocol"))
        return lines

    def follow(self, lines: Iterable[str]) -> Heard:
        """Act on each line as it is taken. A refusal that ends a connection to an address is held back."""
        for text in lines:
            message = None
            if text.startswith(_FOLLOWED):
                with suppress(Malformed):  # A bot behind `arena connect` may know rules that we do not.
                    message = said.decode(text)
                if refusal := self._hear(message):
                    self.lose(refusal)
                    if self._address:
                        return
            yield text, message
            if message and (over := said.match_ended(message)):
                self.matches.pop(over, None)
                self._finished += 1
            elif self.done:
                return

    def retry_after(self, now: float) -> tuple[float, str] | None:
        """The seconds to wait, and any new warning; None if the stay is over. Raises ArenaError."""
        cause = self._cause
        if isinstance(cause, Refused) and self._may_return(cause.code, now):
            cause = cause.advice or cause.code
        if isinstance(cause, ArenaError):
            raise cause
        if self.done or self._address is None or self._finished == self.signup.matches:
            return None
        if self.signed_in:
            self.signed_in, self._lost_at, self._delay, self._warned = False, now, FIRST_DELAY, set()
        elif self._lost_at is None:
            raise ArenaError(f"cannot sign in at {self._address}: {cause}")
        warning = f"{self._address}: {cause}; trying again, at most {LONGEST_DELAY:g} s apart"
        news = "" if cause in self._warned else warning
        self._warned.add(cause)
        delay, self._delay = self._delay, min(self._delay * 2, LONGEST_DELAY)
        return delay * random.uniform(0.5, 1), news  # Or every bot would return at once.

    def _hear(self, message: said.Message | None) -> Refused | None:
        match message:
            case said.MatchStarted():
                self.matches[message.match] = message
                self._queued |= not message.resumed
            case said.Welcome():
                self.signed_in = True
                self.matches.clear()  # Those that survived a break are announced again.
                if self._lost_at is not None and self.signup.matches is not None:
                    self._outbox += encode_request(Command("PING"))  # Its answer comes after all of them.
                elif not self._asked:
                    self._ask()
            case said.Pong() if not self._asked:
                self._ask()
            case said.Queued():
                self._queued = True
            case said.Done():
                self.done, self.listening = True, False
            case said.Error(id=None, match=None) if self._asked and not self._queued and not self.matches:
                return Refused(message)
            case said.Bye():
                return Refused(message)
        return None

    def _ask(self) -> None:
        signup, self._asked = self.signup, True
        left = signup.matches and signup.matches - self._finished - len(self.matches)
        enough = self._stopping or (left is not None and left <= 0)
        self._outbox += encode_request(Command("STOP") if enough else Play(signup.pool, left, signup.vs))

    def _may_return(self, code: str, now: float) -> bool:
        if code == "name-taken" and self._lost_at is not None:
            return now - self._lost_at < NAME_PATIENCE
        return code in _PASSING if self._address else code == "shutdown"
