"""Undoing what data tools do to a record on its way through them."""

import unicodedata
from contextlib import suppress
from typing import Any

from arena.core.record import Record, Result
from arena.core.times import from_ms, to_ms

_TEXTS = ("match", "pool", "deal")
_AFTER_ANY_SECONDS = 10**11
"""As seconds since 1970 it is in the year 5138, and as milliseconds in 1973."""
_OUR_TIME = len("2026-12-25T11:00:00.000Z")


def retyped(fields: dict[str, Any]) -> dict[str, Any]:
    """Without nulls, and with the types that the arena writes."""
    fields = dict(_plain(fields))
    for key in _TEXTS:  # pandas takes a pool called 2026 for a number.
        if type(fields.get(key)) is int:
            fields[key] = str(fields[key])
    if isinstance(started := fields.get("started"), int | float) and not isinstance(started, bool):
        fields["started"] = _from_epoch(started) or started
    return fields


def _plain(value: Any) -> Any:
    """A table has a null for each field that only other rows have, and may hold 5 as 5.0."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def respell(result: Result) -> None:
    """Give its names, rules and time one spelling, so that equal ones compare equal."""
    if not (names := "".join(result.players) + (result.pool or "")).isascii() or " " in names:
        result.players = list(map(_tidy_name, result.players))
        result.pool = result.pool and _tidy_name(result.pool)
    if isinstance(result, Record) and result.rules:
        with suppress(RecursionError):  # Such rules are refused when they are used.
            result.rules = _plain(result.rules)
    time = result.started
    if time and not (len(time) == _OUR_TIME and time[10] == "T" and time[-1] == "Z"):
        result.started = from_ms(to_ms(time.replace("/", "-").removesuffix(" UTC"))) or time


def _tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip(" ") or name


def _from_epoch(number: float) -> str | None:
    """Seconds since 1970, or thousandths, millionths or billionths of them: the size tells which."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if 0 <= number < _AFTER_ANY_SECONDS * per_second:
            return from_ms(int(number * 1000 // per_second))
    return None
