"""Whole records of chosen matches, read from the log at the places that the index has noted."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from arena.core.record import Record
from arena.results.index.database import reading
from arena.results.log.files import open_log
from arena.results.log.lines import GZIP_MAGIC, Lines
from arena.results.log.parse import Parser

_PAGE = 500
_NAMED = "(SELECT id FROM entries WHERE key IN (SELECT value FROM json_each({})))"
_LAST_NUMBER = (1 << 63) - 1


class Excerpt(Struct, frozen=True, kw_only=True):
    """Some of the log; by default, all."""

    entries: Sequence[str] | None = None
    """Only the matches of any of these."""
    opponents: Sequence[str] | None = None
    """With `entries`: only those in which one of them met any of these."""
    match: str | None = None
    """Only those whose id starts so."""
    last: int | None = None
    """Only so many of the latest."""


class _Place(NamedTuple):
    file: str
    match: str | None
    verbatim: bool
    offset: int
    """Of the record's line, in the text."""
    member_offset: int
    member_position: int
    """Where the line's gzip member starts in the file."""


def excerpt(index: Path, wanted: Excerpt) -> Iterator[Record]:
    """Yield the wanted records, oldest first, up to the match that was the latest at the start."""
    if not (latest := _numbers(index, wanted, "DESC", 1)):
        return
    older = _numbers(index, wanted, "DESC", 1, skip=wanted.last, top=latest[0]) if wanted.last else []
    after = older[0] if older else 0
    while numbers := _numbers(index, wanted, "ASC", _PAGE, after=after, top=latest[0]):
        yield from records_at(index, numbers)
        after = numbers[-1]


def records_at(index: Path, numbers: Sequence[int]) -> Iterator[Record]:
    """The matches with these numbers, oldest first, without any that their file has since lost."""
    with reading(index) as db:
        rows = db.execute(
            "SELECT name, match, verbatim, matches.offset, coalesce(members.offset, 0), coalesce(position, 0)"
            " FROM matches JOIN files ON files.id = matches.file"
            " LEFT JOIN members ON verbatim AND members.file = files.id AND members.offset = ("
            "    SELECT max(offset) FROM members WHERE file = files.id AND offset <= matches.offset"
            ") WHERE matches.id IN (SELECT value FROM json_each(?)) ORDER BY matches.id",
            (json.dumps(numbers),),
        ).fetchall()
    for name, places in groupby(map(_Place._make, rows), key=lambda place: place.file):
        with suppress(OSError), open_log(index.parent / name) as file:
            yield from _read(file, places)


def _read(file: BinaryIO, places: Iterator[_Place]) -> Iterator[Record]:
    """One pass serves all the records of a gzip member, or of a file that can only be read from its start."""
    packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC

    def starting_point(place: _Place) -> tuple[int, int]:
        direct = place.verbatim and not packed
        return (place.offset, place.offset) if direct else (place.member_offset, place.member_position)

    for (start, position), neighbours in groupby(places, key=starting_point):
        first, *others = neighbours
        file.seek(position)
        lines = Lines(file, lambda _: None)
        lines.skip(first.offset - start)
        texts, text = iter(lines), b""
        for place in (first, *others):
            while start + lines.offset <= place.offset:
                if (line := next(texts, None)) is None:
                    return
                text = line
            records = Parser(Record, lambda _: None).parse(text)
            yield from [record for record in records if record.match == place.match][:1]


def _numbers(
    index: Path,
    wanted: Excerpt,
    order: str,
    limit: int,
    *,
    skip: int = 0,
    after: int = 0,
    top: int = _LAST_NUMBER,
) -> list[int]:
    query = "SELECT id FROM matches WHERE id > :after AND id <= :top"
    if wanted.entries is not None:
        query = (
            "SELECT DISTINCT match FROM seats WHERE match > :after AND match <= :top"
            f" AND entry IN {_NAMED.format(':entries')}"
        )
    if wanted.opponents is not None:
        query += (
            " AND EXISTS (SELECT 1 FROM seats other WHERE other.match = seats.match"
            f" AND other.entry != seats.entry AND other.entry IN {_NAMED.format(':opponents')})"
        )
    if wanted.match is not None:
        number = "id" if wanted.entries is None else "match"
        starting_so = "SELECT id FROM matches WHERE match BETWEEN :match AND :match || char(1114111)"
        query += f" AND {number} IN ({starting_so})"
    values = asdict(wanted) | {"after": after, "top": top, "limit": limit, "skip": skip}
    for key, names in (("entries", wanted.entries), ("opponents", wanted.opponents)):
        values[key] = json.dumps([name.lower() for name in names or ()])
    query += f" ORDER BY 1 {order} LIMIT :limit OFFSET :skip"
    with reading(index) as db:
        return [number for (number,) in db.execute(query, values)]
