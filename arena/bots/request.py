"""Who a client is and what it asks to play, as `HELLO` and `PLAY` lines."""

from msgspec import Struct

from arena.errors import UsageError
from arena.protocol.names import NAME_RULE, is_entry

SECRET_VARIABLE = "ARENA_SECRET"


class Request(Struct, frozen=True):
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
        return f"<Request of {self.name}>"  # Keeps the secret out of tracebacks and logs.

    def hello(self) -> str:
        return _line("HELLO", self.name, secret=self.secret, tables=self.tables)

    def play(self, already: int = 0) -> str:
        """The line that asks for the matches left after `already` of them."""
        if self.matches is not None and already >= self.matches:
            return "STOP\n"
        return _line("PLAY", self.pool, matches=self.matches and self.matches - already, vs=",".join(self.vs))


def _line(verb: str, argument: str | None, **keys: object) -> str:
    words = [verb, argument, *(f"{key}={value}" for key, value in keys.items() if value)]
    return " ".join(filter(None, words)) + "\n"
