"""Builds a large data folder for other benchmarks, once: python -m tests.benchmarks.big_log FOLDER [MATCHES]

The matches are real ones from the engine, and verify. A stock of them is reused under new ids, names and
times, too far apart for gzip to notice. Three in four are duels, and the rest have four seats.
"""

import random
import sys
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.core.game.dice import commitment, derive_seed
from arena.core.game.moves import LIAR
from arena.core.game.odds import chance
from arena.core.game.presets import PRESETS
from arena.core.record import VERSION, Record, Step, TimeControl
from arena.core.referee.recorder import Recorder
from arena.core.times import from_ms, to_ms
from arena.ladder.accounts.hashing import new_secret, quick_hash
from arena.results.index.build import build_index
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.log.files import pack
from arena.results.log.write import LogFolder, finished_files
from arena.results.ratings.fit import ELO
from arena.results.state.manifest import Manifest, PoolManifest
from tests.support.state import accounts_of, write_manifest

RULES = PRESETS["classic"]
POOLS = {"duel": 2, "table": 4}
ENTRIES = 2000
HOUSE = {"house-odds": 0, "house-bluffer": 40, "house-random": -450}
STOCK = 1000
FIRST_DAY = to_ms("2026-09-01")
MS_APART = 8640


def play(pool, number):
    """A match between seats that bid likely things, call unlikely ones and now and then run out of time."""
    rng = random.Random(f"{pool}{number}")
    seed = derive_seed(pool, number)
    recorder = Recorder(RULES, POOLS[pool], seed)
    recorder.start()
    game = recorder.game
    while not game.over:
        view = game.view()
        raises = view.raises()[:12]
        ms = int(rng.expovariate(1 / 15))
        if rng.random() < 0.0005:
            recorder.fault(Step(view.seat, "fault", 11000, reason="timeout", detail="no reply in 11000 ms"))
        elif view.bid and (not raises or chance(view, view.bid) < rng.uniform(0.3, 0.6)):
            recorder.play(LIAR, ms)
        else:
            recorder.play(max(rng.sample(raises, min(3, len(raises))), key=lambda bid: chance(view, bid)), ms)
    return Record(
        v=VERSION,
        pool=pool,
        rated=True,
        players=[],
        places=game.places,
        reason=game.reason,
        rules=RULES.options(),
        clock=TimeControl(1000, 10000),
        commit=commitment(seed),
        seed=seed,
        rounds=recorder.rounds,
    )


def records(matches):
    rng = random.Random(0)
    elos = HOUSE | {f"bot{number}": rng.gauss(0, 150) for number in range(ENTRIES - len(HOUSE))}
    names = sorted(elos, key=elos.get)
    stock = {pool: [play(pool, number) for number in range(min(STOCK, matches))] for pool in POOLS}
    for number in range(matches):
        pool = "table" if number % 4 == 0 else "duel"
        record = stock[pool][(number // 4 if pool == "table" else number) % len(stock[pool])]
        # As on a ladder: opponents of like strength, and a house bot at one table in three.
        middle = rng.randrange(len(names))
        table = rng.sample(names[max(middle - 100, 0) : middle + 100], POOLS[pool])
        if rng.random() < 1 / 3 and (house := rng.choice(list(HOUSE))) not in table:
            table[0] = house
        table.sort(key=lambda name: np.log(rng.expovariate(1)) - elos[name] / ELO)
        yield replace(
            record,
            match="".join(rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=12)),
            started=from_ms(FIRST_DAY + number * MS_APART + rng.randrange(MS_APART)),
            players=[table[place - 1] for place in record.places],
        )


def write_log(data, matches):
    now = FIRST_DAY
    with LogFolder(data, clock=lambda: now / 1000) as log:
        for number, record in enumerate(records(matches)):
            now = to_ms(record.started)
            log.append(record)
            if number % 10_000 == 0:
                log.sync()
    for path in finished_files(data):
        pack(path)


def big_log(data, matches=1_000_000):
    """The data folder, with its index and accounts. One that an earlier run finished is used as it is."""
    done = data / f"built-{matches}"
    if not done.exists():
        if data.exists() and any(data.iterdir()):
            sys.exit(f"{data} holds something else; name an empty or new folder")
        write_log(data, matches)
        pools = {
            name: PoolManifest(seats, True, RULES.options(), 1000, 10000) for name, seats in POOLS.items()
        }
        write_manifest(data, Manifest(pools=pools))
        done.touch()
    if not Index(data / INDEX).standings():
        began, processor = time.perf_counter(), time.process_time()
        build_index(data / INDEX, [data], print)
        print(
            f"indexed in {time.perf_counter() - began:.0f} s ({time.process_time() - processor:.0f} s of CPU)"
        )
    with accounts_of(data) as accounts, accounts.db.transaction():
        for name in {row.name for row in Index(data / INDEX).standings()} - HOUSE.keys():
            accounts.set_secret(name, quick_hash(new_secret()))
            accounts.add_entry(name)
    return data


if __name__ == "__main__":
    big_log(Path(sys.argv[1]), *map(int, sys.argv[2:]))
