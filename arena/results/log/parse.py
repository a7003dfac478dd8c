"""From one line of a log to the records on it."""

import json
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import msgspec

from arena.core.record import VERSION, Record, Result
from arena.core.times import from_ms, to_ms
from arena.results.log.lines import MAX_SKIPPED
from arena.text import shortened

R = TypeVar("R", bound=Result)

MAX_PLAYERS = 64
MAX_NAME = 1000
MAX_WARNINGS = 1000
MAX_LINES_WITHOUT_MATCH = 100_000

_MOST_GLUED = 100_000
_PADDING = " \t\r\n\0\x1a\ufeff[],".encode()
"""What may lie between records: zeros after a power cut, what Windows adds to a file, an array's marks."""
# Quotes inside JSON strings are escaped, so no text from a bot can look like this.
_RECORD_START = re.compile(rb'(?=\{\s*"(?:%s)"\s*:)' % "|".join(Record.__struct_fields__).encode())
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)
_OUR_TIME = len("2026-12-25T11:00:00.000Z")
_NOT_A_LINE = "not a match record: a log has one JSON object on each line"
_NOT_A_LOG = (
    "this is not JSON Lines, which has one JSON object on each line, so it is skipped up to the first match, "
    "if any; `jq -c .` converts indented JSON"
)


class _Versioned(msgspec.Struct):
    v: Any = None


class Damage:
    """Passes on what is wrong with one file, within limits, so that a file of rubbish costs little."""

    def __init__(self, report: Callable[[str], None], reported: int = 0, *, is_log: bool = False) -> None:
        """`is_log` if a match was found in an earlier part of the file."""
        self._report = report
        self._count = reported
        self._lines = self._bytes = 0
        """Since the last match."""
        self._is_log = is_log
        self._is_foreign = False
        """The file was reported as another format, and no match has shown otherwise."""

    def __call__(self, cause: str) -> None:
        if self._is_foreign:
            return
        if cause == _NOT_A_LINE and not self._is_log:
            self._is_foreign, cause = True, _NOT_A_LOG
        self._count += 1
        if self._count <= MAX_WARNINGS:
            self._report(shortened(cause))
        elif self._count == MAX_WARNINGS + 1:
            self._report(f"more than {MAX_WARNINGS:,} lines are damaged; the rest are skipped unlisted")

    def ends_reading(self, size: int, *, has_match: bool) -> bool:
        """Count a line of this size, and return whether the rest of the file is to be given up."""
        if has_match:
            self._lines = self._bytes = 0
            self._is_log, self._is_foreign = True, False
            return False
        self._lines, self._bytes = self._lines + 1, self._bytes + size
        if self._lines < MAX_LINES_WITHOUT_MATCH and self._bytes <= MAX_SKIPPED:
            return False
        extent = f"{MAX_SKIPPED >> 20} MiB" if self._bytes > MAX_SKIPPED else f"{self._lines:,} lines"
        if not self._is_foreign:
            self._report(f"{extent} in a row hold no match, so the rest is not read")
        return True


class Parser(Generic[R]):
    """Reads lines as `Record`s, or more quickly as `Result`s."""

    def __init__(self, kind: type[R], damaged: Callable[[str], None]) -> None:
        self._kind = kind
        self._decode = msgspec.json.Decoder(kind, strict=False, float_hook=_number).decode
        self._damaged = damaged

    def parse(self, line: bytes) -> list[R]:
        """One record as a rule; none if the line is blank or damaged; more if `cat` glued some together."""
        problems: list[str] = []
        try:
            found = [self._decode(line)]
        except _UNREADABLE:
            found = list(self._decode_pieces(trim(line), problems))
        records = []
        for record in found:
            if problem := _problem(_normalized(record)):
                problems.append(problem)
            else:
                records.append(record)
        if problems:
            self._damaged(problems[0])
        return records

    def _decode_pieces(self, line: bytes, problems: list[str]) -> Iterator[R]:
        pieces = [line] if _as_object(line) else map(trim, _RECORD_START.split(line, _MOST_GLUED))
        for piece in filter(None, pieces):
            try:
                yield self._decode(msgspec.json.encode(_as_from_a_table(piece)))
            except _UNREADABLE as error:
                problems.append(_explain(piece, error))


def _number(text: str) -> float:
    """Data frames write 5 as 5.0."""
    return int(number) if (number := float(text)).is_integer() else number


def _as_from_a_table(text: bytes) -> Any:
    """Decode JSON in which null or NaN stands for no value, as pandas and DuckDB write it."""
    return json.loads(
        text,
        object_hook=lambda fields: {key: value for key, value in fields.items() if value is not None},
        parse_constant=lambda _: None,
        parse_float=_number,
    )


def _normalized(result: R) -> R:
    """Give its names and its time one spelling, so that equal ones compare equal."""
    if not (names := "".join(result.players) + (result.pool or "")).isascii() or " " in names:
        result.players = list(map(_normal_name, result.players))
        result.pool = result.pool and _normal_name(result.pool)
    if (time := result.started) and not (len(time) == _OUR_TIME and time[10] == "T" and time[-1] == "Z"):
        result.started = from_ms(to_ms(time)) or time
    return result


def _normal_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip(" ") or name


def fingerprint(record: Result) -> int:
    """Equal for equal records, however their JSON was laid out."""
    return zlib.crc32(msgspec.json.encode(record, order="deterministic"))


def clash(match: str) -> str:
    return f"an earlier, different record also has the match id {match}; this one is left out"


def _problem(result: Result) -> str | None:
    players, places = result.players, result.places
    if result.v is not None and result.v > VERSION:
        return _too_new(result.v)
    if not 2 <= len(players) <= MAX_PLAYERS:
        return f"a match needs 2 to {MAX_PLAYERS} players, not {len(players)}"
    if len(places) != len(players):
        return f"there are {len(players)} players but {len(places)} places"
    if min(places) != 1 or max(places) > len(places):
        return f"places must run from 1, for the winner, to at most {len(places)}, not {places}"
    if not all(players):
        return "a player has no name"
    if max(map(len, (*players, result.pool or "", result.match or ""))) > MAX_NAME:
        return f"a player, pool or match has a name of more than {MAX_NAME:,} characters"
    if len(set(map(str.lower, players))) < len(players):
        return f"one name has two seats, among {', '.join(players)}"
    return None


def _explain(piece: bytes, error: Exception) -> str:
    if whole := _as_object(piece):
        if isinstance(whole.v, int) and whole.v > VERSION:
            return _too_new(whole.v)
        return f"not a match record: {error}"
    if piece.startswith(b"{") and piece != b"{":
        return "the record is cut short or garbled"
    return _NOT_A_LINE


def _too_new(version: int) -> str:
    return f"the record is of log version {version}, and this arena reads version {VERSION}; upgrade it"


def _as_object(piece: bytes) -> _Versioned | None:
    try:
        return msgspec.json.decode(piece, type=_Versioned)
    except _UNREADABLE:
        return None


def trim(piece: bytes) -> bytes:
    return piece.strip(_PADDING)
