"""What the fuzzer runs. Each target takes any bytes, and raises only if it has found a bug."""

import gzip
import logging
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from arena.errors import UsageError
from arena.game.presets import PRESETS
from arena.ladder.config import parse_config
from arena.ratings.rank import standings_of
from arena.records.read import read_records
from arena.records.write import encode
from arena.referee.rerun import BadRecord, verify
from tests.support.games import random_record
from tests.support.lobby import Hall, pool

CONFIG = b"""auth = "open"
window = 5
limits = { connections = 9 }
tls = { cert = "a.pem" }
[pools.duel]
rules = "stacked,weights=1,2,3,4,5,6,wild=until-round-3"
[pools.final]
rules = { preset = "perudo", exact = false }
roster = ["a", "b"]
start = 2027-03-01T14:00:00Z
[[bots]]
name = "a"
command = ["x"]
"""


@contextmanager
def nothing_logged():
    """The server contains its own bugs and logs them, which would hide them from the fuzzer."""
    logged = []
    handler = logging.Handler()
    handler.emit = logged.append
    logging.getLogger("arena").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("arena").removeHandler(handler)
    assert not logged, logged[0].exc_info


def lines(data):
    """The first byte picks the rules. The rest, cut at each 0x01, comes from two players and a stranger."""
    hall = Hall(pool(list(PRESETS)[sum(data[:1]) % len(PRESETS)], coach=sum(data[:1]) > 127))
    peers = [hall.join("alice"), hall.join("bob"), hall.connect()]
    with nothing_logged():
        for number, piece in enumerate(data[1:].split(b"\x01")):
            peers[(number + 1) % len(peers)].send(piece)
    for peer in peers:
        peer.read()
        assert all(line.isascii() and line.isprintable() for line in peer.text)


def log(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "fuzz.jsonl"
        path.write_bytes(data)
        with suppress(UsageError):
            records = list(read_records([path], lambda warning: None))
            for record in records:
                with suppress(BadRecord):
                    verify(record)
            assert all(row.low <= row.rating <= row.high for row in standings_of(records))


def config(data):
    with suppress(UsageError):
        for name, terms in parse_config(data).pools.items():
            terms.pool(name)
            if terms.start:
                terms.start.timestamp()


def _short_matches():
    for rules in PRESETS.values():
        short = {"counters": 1} if rules.game == "common" else {"start_dice": 2}
        yield encode(random_record(msgspec.structs.replace(rules, **short), mishaps=0.1))


SEEDS = {
    lines: [
        b"\0BID 2 4 id=1\n\x01HELLO c secret=s tables=2\nWATCH duel matches=1\nRANK\n\x01LIAR id=2\nSTOP\n",
        b"\x04REROLL 2 4 keep=5 id=1\r\n\x01\xff\xfb\x1fWHO\nLIVE\nPOOLS\nUNWATCH\n\x01RESIGN\nPLAY vs=bob\n",
        b"\x83CLAIM pair-3\n\x01HELP # hi\n\x01ACCEPT\nREROLL keep=-\nRAISE\nEXACT\nSUM 7\nQUIT\n",
    ],
    log: [*_short_matches(), gzip.compress(b'{"players":["a","b","c"],"places":[1,2,2],"deal":"d"}\n')],
    config: [CONFIG],
}
