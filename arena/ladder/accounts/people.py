"""The people whom a host invites, and the account that each of them gets."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from anyascii import anyascii

from arena.core.protocol.names import LONGEST_PART, is_account
from arena.errors import UsageError

_EMAIL = re.compile(r"(?:[^<>@]*<)?(?P<user>[^\s@<>]+)@[^\s@<>.]+\.[^\s@<>]+>?")
_NOT_IN_NAMES = re.compile(r"[@#=/\\<>|;\x00-\x1f\ufffd]")


class Person(NamedTuple):
    account: str
    listed_as: str
    """What the account was made of: itself, an e-mail address or a real name."""
    columns: dict[str, str]
    """Their row of the class list, by heading. Only the host may see it."""


def is_email(text: str) -> bool:
    return _EMAIL.fullmatch(text) is not None


def account_for(text: str) -> str | None:
    """`Müller, Zoë` and `Zoe.Muller@example.edu` both give `zoe.muller`. None if it is no name at all."""
    if is_account(text):
        return text
    if email := _EMAIL.fullmatch(text):
        text = email["user"]
    elif not _NOT_IN_NAMES.search(text):
        family, _, given = text.partition(",")
        text = f"{given} {family}"
    else:
        return None
    words = re.findall(r"[a-z0-9_-]+", re.sub("['`]", "", anyascii(text).lower()))
    account = ".".join(words).strip("._-")[:LONGEST_PART].rstrip("._-")
    return account or None


def with_distinct_accounts(people: Iterable[Person], known: Mapping[str, Person]) -> list[Person]:
    """Number the accounts that were made for different people and came out alike: `ann`, `ann2`.

    Whoever is `known` from an earlier list keeps their account, so a list can be given again in any order.
    """
    people = list(people)
    earlier = {person.listed_as.lower(): person.account for person in known.values()}
    taken = {key for key, person in known.items() if person.account != person.listed_as}
    taken |= {person.account.lower() for person in people if person.account == person.listed_as}
    numbers: dict[str, count[int]] = {}
    seen, distinct = set(), []
    for person in people:
        key, account = person.listed_as.lower(), person.account
        if key in seen:
            raise UsageError(
                f"{person.listed_as} comes twice (letter case does not count), so nobody was invited"
            )
        seen.add(key)
        if account != person.listed_as and key in earlier:
            account = earlier[key]
        elif account != person.listed_as:
            while account in taken:
                number = str(next(numbers.setdefault(person.account, count(2))))
                account = person.account[: LONGEST_PART - len(number)] + number
            taken.add(account)
        distinct.append(person._replace(account=account))
    return distinct
