"""Reading a request's parameters. An empty one counts as absent, as a form sends its blank fields too."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request

from arena.ladder.index.rows import MatchFilter
from arena.web.templating import UNFIT_NAME

_NUMBER = re.compile(r"[0-9]{1,18}")
_LONGEST = 1000


def subject(request: Request) -> str:
    """The pool, entry, match or log that the path names."""
    name: str = request.path_params["name"]
    return (text(request, "name") or name) if name == UNFIT_NAME else name


def text(request: Request, key: str) -> str | None:
    value = request.query_params.get(key, "")
    if len(value) > _LONGEST:
        raise HTTPException(400, f"{key} can have at most {_LONGEST} characters.")
    return value or None


def number(request: Request, key: str, most: int = 10**18) -> int | None:
    value = text(request, key)
    if value is not None and not (_NUMBER.fullmatch(value) and 1 <= int(value) <= most):
        bounds = f"from 1 to {most}" if most < 10**18 else "from 1 up"
        raise HTTPException(400, f"{key} must be a whole number {bounds}, not {value!r}.")
    return int(value) if value else None


def choice(request: Request, key: str, *choices: str) -> str | None:
    value = text(request, key)
    if value not in (None, *choices):
        raise HTTPException(400, f"{key} must be {' or '.join(choices)}, not {value!r}.")
    return value


def match_filter(request: Request) -> MatchFilter:
    entry, outcome = text(request, "entry"), choice(request, "outcome", "won", "lost")
    if outcome and not entry:
        raise HTTPException(400, "Every match is won and lost by somebody: give an entry with the outcome.")
    return MatchFilter(
        pool=text(request, "pool"),
        entry=entry,
        opponent=text(request, "opponent"),
        outcome=None if outcome is None else "won" if outcome == "won" else "lost",
        fault=choice(request, "faults", "yes", "no") == "yes",
    )
