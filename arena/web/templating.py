"""The templates, and the rules by which anybody's text gets into them."""

import re
import shlex
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlencode

import jinja2
import msgspec
from markupsafe import Markup

from arena.narration.words import percent
from arena.ratings import words
from arena.records.times import NO_TIME, from_ms, to_ms
from arena.replay.analysis import report
from arena.text import plural, printable
from arena.web import charts
from arena.web.names import short_names

STATIC = Path(__file__).with_name("static")
UNFIT_NAME = "-"
"""Stands in a path for a name that no path can hold, such as `..` or `a/b`, which goes in `?name=`."""

_FIT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@~-]*")


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def link(path: str, name: str | None = None, /, **query: object) -> str:
    """`name` takes the place of `*` in the path. Empty parameters are left out."""
    if name is not None:
        fits = _FIT_NAME.fullmatch(name)
        path = path.replace("*", name if fits else UNFIT_NAME)
        query = query if fits else {"name": name, **query}
    asked = urlencode({key: value for key, value in query.items() if value}, safe="@,")
    return f"{path}?{asked}" if asked else path


def _script_json(value: object) -> Markup:
    """Without a `<`, nothing in it can end its script element or open a comment."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def _moment(text: str | None) -> str:
    ms = to_ms(text)
    return "" if ms == NO_TIME else str(from_ms(ms))[:16].replace("T", " ")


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


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("arena.web"),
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
)
_ENVIRONMENT.filters.update(
    script_json=_script_json,
    moment=_moment,
    duration=_duration,
    ordinal=_ordinal,
    percent=percent,
    chance=words.chance_text,
    grouped="{:,}".format,
    whole="{:.0f}".format,
    shell=shlex.quote,
    printable=printable,
)
