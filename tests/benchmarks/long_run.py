"""long_run FOLDER: start-up time on a big data folder (see big_log), and memory over many more matches."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.baseline import compile_c
from tests.benchmarks.memory import peaks_of
from tests.support.serving import serving

LAPS, MATCHES_A_LAP = 10, 10_000


def main(big):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(big, Path(folder) / "data")
        bot = compile_c("trivial", folder)
        start = time.perf_counter()
        with serving(Path(folder), config="[pools.duel]\npace = 0", house=True, web=True) as server:
            server.connect("HELLO first").until("WELCOME")
            print(f"first sign-in {time.perf_counter() - start:.2f} s after the command")
            for lap in range(1, LAPS + 1):
                argv = [[bot, str(server.port), f"{name}{lap}", "64", str(MATCHES_A_LAP)] for name in "ab"]
                with peaks_of(server.process.pid) as peaks:
                    for process in list(map(subprocess.Popen, argv)):
                        process.wait(300)
                print(
                    f"{lap * MATCHES_A_LAP:7,} matches: server {peaks.own:.1f} MB, "
                    f"with its children {peaks.family:.0f} MB"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
