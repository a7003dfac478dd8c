"""The outcomes of forms, kept from the form's redirect until its page shows them."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import trio

_KEPT_S = 15 * 60
_KEPT_PER_ACCOUNT = 20


@dataclass(frozen=True)
class Form:
    """A form as it was sent. A field that is missing is empty."""

    fields: dict[str, str]
    file: str = ""
    content: bytes = b""

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def digest(self) -> str:
        return hashlib.sha256(ascii((self.fields, self.file)).encode() + self.content).hexdigest()


@dataclass(frozen=True)
class Note:
    words: str
    is_problem: bool = False
    moment: str | None = None
    """A time that ends the words."""
    warnings: Sequence[str] = ()
    table: Sequence[Sequence[str | None]] = ()
    """Its first row has the headings."""
    download: str = ""
    """The name under which the table is offered as a file."""
    content: bytes = b""
    """That file, if it is not the table."""
    asks: tuple[str, Form] | None = None
    """The action that waits for a yes, and its form."""
    typed: dict[str, str] = field(default_factory=dict)
    """What was in a form that failed, so that it need not be typed again."""


class Notes:
    """They are in memory alone, as some have secrets. Each is for one account, under a random token."""

    def __init__(self) -> None:
        self._notes: dict[str, dict[str, tuple[float, str, Note]]] = {}
        self._turns: WeakValueDictionary[tuple[str, str], trio.Lock] = WeakValueDictionary()

    def turn(self, account: str, path: str) -> trio.Lock:
        """Return the lock by which the second click on a button waits for the outcome of the first."""
        return self._turns.setdefault((account, path), trio.Lock())

    def keep(self, account: str, note: Note, digest: str = "") -> str:
        """Return its token. `digest` is that of the form, if sending that again is to do nothing more."""
        own = self._own(account)
        own[token := secrets.token_urlsafe(9)] = time.monotonic(), digest, note
        self._notes.pop(account, None)
        self._notes[account] = dict([*own.items()][-_KEPT_PER_ACCOUNT:])
        while not self._own(oldest := next(iter(self._notes))):
            del self._notes[oldest]
        return token

    def get(self, account: str, token: str) -> Note | None:
        kept = self._own(account).get(token)
        return kept[2] if kept else None

    def drop(self, account: str, token: str) -> None:
        self._notes.get(account, {}).pop(token, None)

    def token_of(self, account: str, digest: str) -> str | None:
        return next((token for token, kept in self._own(account).items() if kept[1] == digest), None)

    def _own(self, account: str) -> dict[str, tuple[float, str, Note]]:
        since = time.monotonic() - _KEPT_S
        return {token: kept for token, kept in self._notes.get(account, {}).items() if kept[0] > since}
