"""Entry names. `alice@v2` is an entry of the account `alice`; letter case never tells two apart."""

import re

HOUSE_PREFIX = "house-"
SOLVER = "house-solver"
HOUSE_BOTS = ("house-random", "house-odds", "house-bluffer", "house-reader", SOLVER)
ANCHOR = "house-odds"
FRIENDLY = "friendly"
"""The pool that is given for a match on terms of its players' own."""
SEED_VARIABLE = "ARENA_BOT_SEED"
"""Makes the play of the house bots repeatable."""

LONGEST_PART = 32
"""Of an account, and of what follows its `@`."""

_PART = f"[A-Za-z0-9][A-Za-z0-9_.-]{{0,{LONGEST_PART - 1}}}"
_ACCOUNT = re.compile(_PART)
_ENTRY = re.compile(f"{_PART}(@{_PART})?")
_VISITOR = re.compile("guest-[0-9a-f]{8}")

NAME_RULE = f"1 to {LONGEST_PART} of A-Z a-z 0-9 _ . -, starting with a letter or digit"


def is_entry(name: str) -> bool:
    return _ENTRY.fullmatch(name) is not None


def is_account(name: str) -> bool:
    return _ACCOUNT.fullmatch(name) is not None


def is_house(name: str) -> bool:
    return name.lower().startswith(HOUSE_PREFIX)


def visitor_name(digest: bytes) -> str:
    return f"guest-{digest[:4].hex()}"


def is_visitor(name: str) -> bool:
    return _VISITOR.fullmatch(account_of(name)) is not None


def account_of(entry: str) -> str:
    """The account's key: the part before `@`, in lower case."""
    return entry.partition("@")[0].lower()
