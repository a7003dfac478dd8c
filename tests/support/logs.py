"""Small logs for tests."""

import msgspec

from arena.game.presets import PRESETS
from arena.records.read import read_records
from arena.records.write import encode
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
