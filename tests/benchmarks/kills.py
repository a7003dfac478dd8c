"""SIGKILL the server 50 times under load. Every `END` that a client saw must be in the log exactly once."""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.support.mishaps import logged_ids
from tests.support.serving import serving
from tests.support.tools import arena

KILLS = 50


def play_until_killed(wire):
    with suppress(AssertionError, OSError):
        wire.play_until("BYE")
    # Some more may have been sent before the kill, unread because our own write failed first.
    with suppress(AssertionError, OSError):
        wire.until("BYE")
    return {line.keys["match"] for line in wire.heard if line.verb == "END" and "match" in line.keys}


def main():
    rng, seen = random.Random(1), set()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
        for _ in range(KILLS):
            with serving(Path(folder), config="[pools.duel]\npace = 0") as server:
                wires = [server.connect(f"HELLO {name} tables=64\nPLAY") for name in "ab"]
                playing = [threads.submit(play_until_killed, wire) for wire in wires]
                time.sleep(rng.uniform(0.3, 1.5))
                server.process.kill()
                seen.update(*(future.result() for future in playing))
        time.sleep(2)  # The last indexer is noticing that its server has gone.
        ids, torn = logged_ids(server.data)
        with_index = arena("rank", server.data, "--json").stdout
        for file in server.data.glob("index.sqlite*"):
            file.unlink()
        verified = arena("verify", server.data)
        print(f"{KILLS} kills: {len(seen):,} ENDs seen, {len(ids):,} matches logged, {torn} torn lines")
        print(f"missing: {len(seen - set(ids))}; repeated: {sum(count > 1 for count in ids.values())}")
        print(f"verify exits {verified.returncode}: {verified.stdout.strip()}")
        print(f"same ratings without the index: {arena('rank', server.data, '--json').stdout == with_index}")


if __name__ == "__main__":
    main()
