"""Small logs for tests."""

import random

import msgspec

from arena.core.game.presets import PRESETS
from arena.core.times import from_ms
from arena.results.log.read import read_records
from arena.results.log.write import encode
from tests.support.games import random_record


def as_logged(record):
    """JSON turns the tuples among the rules into lists."""
    return msgspec.json.decode(encode(record), type=type(record))


RECORDS = [as_logged(random_record(PRESETS["classic"], number=number)) for number in range(6)]


def text_of(records):
    return b"".join(map(encode, records))


def load(*sources, read=read_records):
    """What the sources hold, and the warnings about them."""
    warnings = []
    return list(read(sources, warnings.append)), warnings


def ladder_records(count):
    """Duels and three-seat tables among four entries, an hour apart. Every seventh is unrated."""
    rng = random.Random(0)
    return [
        as_logged(
            random_record(
                PRESETS["classic"],
                rng.sample(["Alice", "bob@v1", "bob@v2", "house-odds"], 2 if number % 3 else 3),
                number,
                pool="duel" if number % 3 else "table",
                rated=number % 7 > 0,
                started=from_ms(number * 3_600_000),
            )
        )
        for number in range(count)
    ]


def day_file(data, day):
    """The path of a log file in a data folder."""
    (data / "matches").mkdir(parents=True, exist_ok=True)
    return data / "matches" / f"2026-01-{day:02}-001.jsonl"


def append(path, text):
    with path.open("ab") as file:
        file.write(text)
