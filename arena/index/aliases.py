"""What the site shows in place of a name that the host has hidden."""

import re
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b

from msgspec.structs import replace

from arena.protocol.names import account_of
from arena.ratings.standing import Standing
from arena.records.schema import Record

_ALIAS = "hidden~"
"""No name that signs in can have a `~`, so an alias is nobody else's."""
_NUMBERED = re.compile(r"v?[0-9]+", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]*[A-Za-z0-9_-])?")


class Aliases:
    def __init__(self, hidden: Mapping[str, int]) -> None:
        self.hidden = hidden
        """The number of each account, or with `@` of each entry, in lower case."""

    def name(self, name: str) -> str:
        """`rude@v2` of a hidden account is `hidden~1@v2`; the hidden entry `ann@rude` is `ann@hidden~2`."""
        account, at, version = name.partition("@")
        if at and (number := self.hidden.get(name.lower())):
            version = f"{_ALIAS}{number}"
        elif at and account.lower() in self.hidden and not _NUMBERED.fullmatch(version):
            version = blake2b(version.lower().encode(), digest_size=3).hexdigest()  # It may be as rude.
        if number := self.hidden.get(account.lower()):
            account = f"{_ALIAS}{number}"
        return account + at + version

    def real(self, name: str, names: Callable[[], Iterable[str]]) -> str:
        """For an alias, the entry among `names`, or the account of one, that it stands for."""
        if _ALIAS not in name.lower():
            return name
        known = (each for entry in names() for each in (entry, account_of(entry)))
        return next((each for each in known if self.name(each).lower() == name.lower()), name)

    def text(self, text: str) -> str:
        """For a trouble or a fault's cause, which may quote a name."""
        return _WORD.sub(lambda word: self.name(word[0]), text) if self.hidden else text

    def standing(self, row: Standing) -> Standing:
        if not self.hidden:
            return row
        surprise = row.surprise and replace(row.surprise, opponent=self.name(row.surprise.opponent))
        return replace(row, name=self.name(row.name), surprise=surprise)

    def record(self, record: Record) -> Record:
        """It changes the record in place. The dice do not depend on names, so it verifies as before."""
        record.players = list(map(self.name, record.players))
        for step in record.steps():
            step.detail = step.detail and self.text(step.detail)
        return record
