"""What people wait for, beside another version's `arena`.

    python -m tests.benchmarks.waits OTHER_ARENA analyze MATCHES
    python -m tests.benchmarks.waits OTHER_ARENA index|site MATCHES FOLDER

FOLDER keeps a log of that many matches, and each version's index of it, for the next run.
"""

import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.results.log.files import MATCHES
from tests.benchmarks.analysis import write
from tests.benchmarks.big_log import write_log
from tests.site.visiting import deaf_visitor, get
from tests.support.tools import ARENA

ABANDONED = 20


def timed(command, *args):
    """Seconds by the wall, and of processor time with its children's."""
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, *map(str, args)], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"wall": time.perf_counter() - began, "CPU": sum(after[:2]) - sum(before[:2])}


def analyze(commands, matches):
    with TemporaryDirectory() as folder:
        write(log := Path(folder, "log.jsonl"), matches)
        return [timed(command, "analyze", log, "--player", "ann") for command in commands]


def copies(matches, folder):
    """A data folder for each version."""
    ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
    if not theirs.exists():
        write_log(ours, matches)
        shutil.copytree(ours / MATCHES, theirs / MATCHES)
    return ours, theirs


def index(commands, matches, folder):
    versions = zip(commands, copies(matches, folder), strict=True)
    return [timed(command, "admin", "reindex", "--data", data) for command, data in versions]


def site(commands, matches, folder):
    return [*map(analyses, commands, copies(matches, folder))]


def analyses(command, data):
    def wait(path):
        began = time.perf_counter()
        assert get(address, path).status == 200
        return time.perf_counter() - began

    with subprocess.Popen([*command, "web", data, "--port", "0"], stdout=subprocess.PIPE, text=True) as web:
        try:
            address = web.stdout.readline().removeprefix("web on ").strip()
            wait("/entries/bot1")
            found = {"a house bot's duels": wait("/entries/house-odds/analysis?pool=duel")}
            with ThreadPoolExecutor() as thread:
                table = thread.submit(wait, "/entries/house-odds/analysis?pool=table")
                found["a page meanwhile"] = max(wait(f"/entries/bot{n}") for n in range(3))
                found["its matches of four seats"] = table.result()
            for visitor in [deaf_visitor(address, f"/entries/bot{n}/analysis") for n in range(ABANDONED)]:
                visitor.close()
            found["after requests that were abandoned"] = wait("/entries/house-random/analysis?pool=duel")
            return found
        finally:
            web.terminate()


def main(other, what, matches, *folder):
    ours, theirs = {"analyze": analyze, "index": index, "site": site}[what](
        [ARENA, [other]], int(matches), *folder
    )
    for name, seconds in ours.items():
        ratio = theirs[name] / seconds
        print(f"{what}, {name}: {seconds:.2f} s against {theirs[name]:.2f}; {ratio:.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
