"""The people on a class list: how each is recognised, and the account that each of them gets."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import count, product
from random import SystemRandom
from typing import NamedTuple

from anyascii import anyascii

from arena.core.protocol.names import LONGEST_PART, is_account
from arena.errors import UsageError
from arena.text import first_few

_EMAIL = re.compile(r"(?:[^<>@]*<)?(?P<user>[^\s@<>]+)@[^\s@<>.]+\.[^\s@<>]+>?")
_NOT_IN_NAMES = re.compile(r"[@#=/\\<>|;\x00-\x1f\ufffd]")
_QUALITIES = """
    agile amber arctic azure balmy bold brave breezy bright brisk bronze calm candid cheery clever cobalt
    copper cosmic crimson dapper daring deft dusky eager fabled festive frosty gentle golden hardy honest
    indigo jaunty jolly keen lively lucid lunar mellow merry mighty misty nimble noble ochre plucky polar
    proud quick quiet rapid russet serene silver sleek solar spry steady sturdy swift tawny tidal vivid witty
"""
_ANIMALS = """
    alpaca auk badger beetle bison bittern caribou cheetah condor cougar coyote cricket curlew dingo dolphin
    egret elk falcon ferret firefly gazelle gecko grebe heron ibex ibis iguana impala jaguar kestrel koala
    lemur leopard llama lynx magpie manatee marmot meerkat mantis moose narwhal newt ocelot okapi orca oriole
    osprey otter owl panda pelican penguin plover puffin quokka salmon stoat tapir tern toucan walrus wombat
    yak
"""


class Person(NamedTuple):
    """A member of an account. Only the account is public."""

    account: str
    """In a list that has just been read, it is empty for one who is to get a pseudonym."""
    listed_as: str
    """Their login, e-mail address or real name. No two people share it, and it never changes."""
    columns: dict[str, str]
    """Their row of the class list, by heading. One who has none is only an account, and is not stored."""
    team: str = ""
    """As the list last had it. They may have been moved since."""
    name: str = ""
    ids: tuple[str, ...] = ()
    """Their logins, addresses and numbers, by which another system's list may know them."""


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
    return _simplified(text)


def team_account(team: str) -> str | None:
    """`Team 1` gives `team.1`. None if it has no letter or digit."""
    return team if is_account(team) else _simplified(team)


def _simplified(text: str) -> str | None:
    words = re.findall(r"[a-z0-9_-]+", re.sub("['`]", "", anyascii(text).lower()))
    return ".".join(words).strip("._-")[:LONGEST_PART].rstrip("._-") or None


def find_person(text: str, known: Sequence[Person]) -> Person | None:
    """Find somebody by a login, address or number, their real name or their account. Raises UsageError."""
    key, name = text.strip().casefold(), account_for(text.strip().lower())
    for found in (
        (one for one in known if one.listed_as.casefold() == key),
        (one for one in known if key in map(str.casefold, (one.account, *one.ids))),
        (one for one in known if name and not is_email(text) and account_for(one.name.lower()) == name),
    ):
        if len(people := list(found)) > 1:
            raise UsageError(f"say who is meant by {text}: {first_few([one.listed_as for one in people])}")
        if people:
            return people[0]
    return None


def with_accounts(
    people: Sequence[Person], known: Sequence[Person], accounts: Collection[str]
) -> list[Person]:
    """Settle the account of everybody on a list, given the `accounts` that exist, in lower case.

    Whoever is `known` from an earlier list keeps theirs, unless their team has changed since that list.
    Accounts that were made for different people and came out alike are numbered: `ann`, `ann2`.
    """
    _check_teams(people)
    without_members = set(accounts).difference(one.account.lower() for one in known)
    taken = {*accounts, *(one.account.lower() for one in people if one.team or one.account == one.listed_as)}
    drawn = pseudonyms(taken)
    numbers: dict[str, count[int]] = {}
    placed = {}
    for person, earlier in zip(people, _recognised(people, known), strict=True):
        account, listed_as, team = person.account, (earlier or person).listed_as, person.team
        if earlier and (not team or team_account(team.lower()) == team_account(earlier.team.lower())):
            account, team = earlier.account, earlier.team
        elif not account:  # Earlier releases named an account after its login, and kept nothing else.
            account = listed_as if listed_as.lower() in without_members else next(drawn)
        elif not team and account != person.listed_as:
            while account in taken:
                number = str(next(numbers.setdefault(person.account, count(2))))
                account = person.account[: LONGEST_PART - len(number)] + number
        taken.add(account.lower())
        if (key := listed_as.casefold()) in placed:
            raise UsageError(f"{listed_as} comes twice (letter case does not count), so nobody was invited")
        placed[key] = person._replace(account=account, listed_as=listed_as, team=team)
    return list(placed.values())


def _recognised(people: Sequence[Person], known: Sequence[Person]) -> Iterator[Person | None]:
    """An id that several people have, such as `n/a`, tells nothing."""

    def keys(person: Person) -> list[str]:
        return list(dict.fromkeys(map(str.casefold, (person.listed_as, *person.ids))))

    old, new = (Counter(key for one in group for key in keys(one)) for group in (known, people))
    by_key = {key: one for one in known for key in keys(one) if old[key] == new[key] == 1}
    by_key |= {one.listed_as.casefold(): one for one in known}
    for person in people:
        yield next((by_key[key] for key in keys(person) if key in by_key), None) if person.columns else None


def _check_teams(people: Iterable[Person]) -> None:
    teams: dict[str, str] = {}
    for person in (one for one in people if one.team):
        if (other := teams.setdefault(person.account.lower(), person.team)).lower() != person.team.lower():
            raise UsageError(
                f"the teams {other} and {person.team} would both be {person.account}, so nobody was invited; "
                "spell them alike, or rename one"
            )


def pseudonyms(taken: Container[str]) -> Iterator[str]:
    """Yield unused names such as `amber-otter` at random, so that not even their order tells of anybody."""
    pairs = list(map("-".join, product(_QUALITIES.split(), _ANIMALS.split())))
    for number in count(1):
        SystemRandom().shuffle(pairs)
        names = pairs if number == 1 else (f"{pair}-{number}" for pair in pairs)
        yield from (name for name in names if name not in taken)
