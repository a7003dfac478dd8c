"""The templates, and the rules by which anybody's text gets into them."""

import re
import shlex
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from urllib.parse import urlencode

import jinja2
import msgspec
from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.core.narration.words import percent
from arena.core.protocol.names import is_visitor
from arena.core.times import NO_TIME, from_ms, timestamp, to_ms
from arena.results.ratings import words
from arena.results.replay.analysis import report
from arena.site import charts
from arena.text import csv_file, plural, printable, printable_lines

STATIC = Path(__file__).with_name("static")
ROOT = ContextVar("root", default="")
"""The path of the site's home page for this request, such as `/arena`; empty at the root of a host."""
UNFIT_NAME = "-"
"""Stands in a path for a name that no path can hold, such as `..` or `a/b`, which goes in `?name=`."""

_LONGEST_NAME = 16
_FIT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@~-]*")


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def link(path: str, name: str | None = None, /, **query: object) -> str:
    """Return a path of the site's as a browser needs it. Every link, redirect and cookie's path is made here.

    `name` takes the place of `*`. Empty parameters are left out.
    """
    path = ROOT.get() + path
    if name is not None:
        fits = _FIT_NAME.fullmatch(name)
        path = path.replace("*", name if fits else UNFIT_NAME)
        query = query if fits else {"name": name, **query}
    asked = urlencode({key: value for key, value in query.items() if value}, safe="@,")
    return f"{path}?{asked}" if asked else path


def _script_json(value: object) -> Markup:
    """Without a `<`, nothing in it can end its script element or open a comment."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


@lru_cache(maxsize=256)
def _markdown(text: str) -> Markup:
    """HTML in it stays text, and only harmless kinds of address become links."""
    return Markup(MarkdownIt("js-default").disable(["image", "table"]).render(printable_lines(text)))


def _csv_address(table: bytes | Iterable[Iterable[object]]) -> str:
    """Return a link that has the file in it, so that nothing is kept to serve it from."""
    return (
        f"data:text/csv;base64,{b64encode(table if isinstance(table, bytes) else csv_file(table)).decode()}"
    )


def _moment(text: str | None) -> str:
    ms = to_ms(text)
    return "" if ms == NO_TIME else str(from_ms(ms))[:16].replace("T", " ")


def _time_left(text: str) -> str:
    """Return its two largest units, rounded down: `2 days and 3 hours`."""
    hours, minutes = divmod(max(to_ms(text) - to_ms(timestamp()), 0) // 60_000, 60)
    counts = (
        [(hours // 24, "day"), (hours % 24, "hour")]
        if hours >= 24
        else [(hours, "hour"), (minutes, "minute")]
    )
    return " and ".join(plural(count, unit) for count, unit in counts if count) or "under a minute"


def _duration(ms: float) -> str:
    if ms >= 120_000:
        # A number in a log may be too large for a float.
        return f"{Decimal(ms) / 60_000:,.1f}".removesuffix(".0") + " min"
    return f"{round(ms, 2):.3g} ms" if ms < 999.5 else f"{ms / 1000:,.1f}".removesuffix(".0") + " s"


def _ordinal(place: int) -> str:
    ending = "th" if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place:,}{ending}"


def _without_controls(value: object) -> object:
    """Escaping leaves in the invisible characters that reorder or hide the text around them."""
    return printable(value) if type(value) is str else value


def short_names(names: Sequence[str]) -> list[str]:
    """`cs101-student-team-07`, beside its classmates, is `cs101-…-team-07`."""
    return [_shortened(name, names) if len(name) > _LONGEST_NAME else name for name in names]


def _shortened(name: str, names: Sequence[str]) -> str:
    """It keeps the letters nearest to its ends, and to where it first differs from each other name."""
    marks = {0, len(name) - 1, *(_first_difference(name, other) for other in names)}
    nearest = sorted(range(len(name)), key=lambda at: (min(abs(at - mark) for mark in marks), -at))
    kept = {*nearest[: _LONGEST_NAME - 2], *marks}
    runs = [(is_kept, [*run]) for is_kept, run in groupby(range(len(name)), kept.__contains__)]
    return "".join(name[run[0] : run[-1] + 1] if is_kept or len(run) == 1 else "…" for is_kept, run in runs)


def _first_difference(name: str, other: str) -> int:
    return next((at for at, letter in enumerate(name) if letter != other[at : at + 1]), 0)


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("arena.site"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_without_controls,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(
    link=link,
    plural=plural,
    charts=charts,
    rating_words=words,
    analysis_words=report,
    short_names=short_names,
    is_visitor=is_visitor,
)
_ENVIRONMENT.filters.update(
    script_json=_script_json,
    markdown=_markdown,
    csv_address=_csv_address,
    moment=_moment,
    time_left=_time_left,
    duration=_duration,
    ordinal=_ordinal,
    percent=percent,
    chance=words.chance_text,
    grouped="{:,}".format,
    whole="{:.0f}".format,
    shell=shlex.quote,
    printable=printable,
)
