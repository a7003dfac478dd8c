"""Whether a sandboxed bot's result depends on the load or on its neighbours.

    python -m tests.benchmarks.fair_clock [CASE...] [--turns N] [--against CLONE]

The cases are idle, loaded, work, cheats, match-speed and ladder-speed. The last two compare with the clone of
a release, which has its own .venv. The first three run a ladder with a 50 ms move, no bank, and no more.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from arena.results.log.read import read_records
from tests.site.visiting import get
from tests.support.clock_bots import CHEATS, clock_bot, saved, steps_of
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, private_log
from tests.support.tools import ARENA
from tests.support.uploads import Student
from tests.support.zips import zipped

MOVE_MS = 50
CONFIG = f"[submissions]\n[pools.duel]\nmove_ms = {MOVE_MS}\nbank_ms = 0\n"
COUNTED = r"steps=(\d+) us=(\d+)"
SPINNING_BUILD = zipped({"run": "#!/bin/sh", "build": "#!/bin/sh\nwhile :; do :; done"})


@contextmanager
def ladder(bots, **options):
    """Yields the server, and the versions by name, once each has been built."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        versions = {name: hand_in(data, name, text, "bot.c") for name, text in bots.items()}
        with serving(Path(scratch), config=CONFIG, **options) as server:
            eventually(lambda: len(list(data.glob("builds/submitted/*/[0-9a-f]*/built.json"))) == len(bots))
            yield server, versions


@contextmanager
def outside_load(processes):
    with ExitStack() as stack:
        for _ in range(processes):
            busy = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            stack.enter_context(busy)
            stack.callback(busy.kill)
        yield


def name_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.name()


def sandboxes(server):
    return [child for child in psutil.Process(server.process.pid).children() if name_of(child) == "bwrap"]


def cpu_of(processes):
    return sum(sum(one.cpu_times()[:2]) for leader in processes for one in leader.children(recursive=True))


def logged_steps(server):
    records = server.records() if any(server.data.glob("matches/*")) else []
    return [step for record in records for step in record.steps()]


def thinkers(turns, busy=0, builds=0):
    bots = {f"bot{number}": clock_bot("works", MOVE_MS * 0.8) for number in range(16)}
    with ThreadPoolExecutor() as threads, ladder(bots, web=True) as (server, _), outside_load(busy):
        eventually(lambda: get(server.web, "/api/my").status == 401)
        for number in range(builds):
            threads.submit(Student(server.web, f"builder{number}", "secret").upload, SPINNING_BUILD, "b.zip")

        def upload():
            began = time.monotonic()
            answer = Student(server.web, "late", "secret").upload(clock_bot("works", 1), "bot.c")
            return f"an upload was {answer.json['verdict']} in {time.monotonic() - began:.1f} s"

        verdict = None if builds else threads.submit(upload)
        began, pages = time.monotonic(), []
        psutil.cpu_percent()
        while len(steps := logged_steps(server)) < turns:
            for path in ("/", "/pools/duel", "/matches"):
                time.sleep(0.7)
                asked = time.monotonic()
                assert get(server.web, path).status == 200
                pages.append(time.monotonic() - asked)
        seconds, used = time.monotonic() - began, psutil.cpu_percent()
        thought = sum(sum(filter(None, record.cpu_ms)) for record in server.records()) / 1000
        print(f"  {sum(step.reason == 'timeout' for step in steps)} timeouts in {len(steps):,} turns")
        print(*{f"  {step.detail}" for step in steps if step.detail}, sep="\n", end="")
        print(
            f"  charged: median {statistics.median(s.ms for s in steps)} ms, most {max(s.ms for s in steps)}"
        )
        print(f"  the cores were {used:.0f}% busy, {thought / seconds / psutil.cpu_count():.0%} with turns")
        print(f"  the slowest of {len(pages)} pages took {max(pages):.2f} s")
        if verdict:
            print(f"  {verdict.result()}")


def work_beside(rivals, habit="counts", turns=100, most_s=90):
    """Return the steps and the CPU time of each turn, for a bot that thinks by the wall."""
    bots = {"ann": clock_bot(habit, MOVE_MS * 0.8)} | {f"rival{n}": text for n, text in enumerate(rivals)}
    with ladder(bots) as (server, versions):

        def counted():
            return re.findall(COUNTED, private_log(server.data, versions["ann"], "stderr"))

        time.sleep(3)  # The log lags, and its first turns were taken while the rivals were being built.
        earlier, end = len(eventually(counted)), time.monotonic() + most_s
        while len(counted()) < earlier + turns and time.monotonic() < end:
            time.sleep(1)
        return [[*map(int, column)] for column in zip(*counted()[earlier:], strict=True)]


def work_in_tournament(habit):
    """The same, in a gauntlet against three rivals."""
    with tempfile.TemporaryDirectory() as folder:
        rivals = (saved(folder, f"rival{number}", habit, MOVE_MS * 0.2) for number in range(3))
        flags = f"--sandbox --gauntlet --show-stderr --move-ms {MOVE_MS} -n 6".split()
        command = [*ARENA, "tournament", saved(folder, "ann", "counts", MOVE_MS * 0.8), *rivals, *flags]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return [[*map(int, column)] for column in zip(*re.findall(COUNTED, printed), strict=True)]


def off_turn_share(habit, seconds=5):
    """Of a core, for a bot that answers at once and spins meanwhile, beside one that thinks."""

    def on_turn():
        return sum(step.ms for step in steps_of(server.records(), "bob@1")) / 1000

    with ladder({"ann": clock_bot("works", 10), "bob": clock_bot(habit)}) as (server, _):
        eventually(lambda: logged_steps(server))
        bob = max(sandboxes(server), key=lambda one: sum(p.num_threads() for p in one.children(True)))
        before = cpu_of([bob]) - on_turn()
        time.sleep(seconds)
        return (cpu_of([bob]) - on_turn() - before) / seconds


def work(options):
    def show(what, result):
        steps, cpu = (statistics.mean(a) / statistics.mean(b) for a, b in zip(result, alone, strict=True))
        print(
            f"  {what}: {steps:.1%} of the steps, {cpu:.1%} of the CPU, in {len(result[0])} turns", flush=True
        )

    alone = work_beside([clock_bot()], turns=200)
    show("beside 15 like it", work_beside([clock_bot("counts", MOVE_MS * 0.8)] * 15))
    for habit in ("spins", "forks", "threads"):
        for ms in (0, MOVE_MS * 0.6):
            show(f"beside 15 of '{habit}' that take {ms:g} ms", work_beside([clock_bot(habit, ms)] * 15))
    show(
        "beside 15 that think in 32 threads",
        work_beside([clock_bot("counts in threads", MOVE_MS * 0.6)] * 15),
    )
    for habit in ("spins", "forks", "threads"):
        show(f"in a tournament with 3 of '{habit}'", work_in_tournament(habit))
    show("with 32 threads of its own", work_beside([clock_bot()], "counts in threads"))
    print(f"  off its turn, one that spins has {off_turn_share('spins'):.1%} of a core")


def cheats(options):
    for busy in (0, 4):
        with tempfile.TemporaryDirectory() as folder, outside_load(busy):
            for habit in CHEATS:
                bots = saved(folder, "cheat", habit, MOVE_MS * 2), saved(folder, "ann", "works", 10)
                log, clock = Path(folder, f"{habit}.jsonl"), f"--move-ms {MOVE_MS} --bank-ms 0 -n 2 -j 1"
                subprocess.run(
                    [*ARENA, "match", *bots, "--sandbox", "--log", log, *clock.split()], capture_output=True
                )
                steps = steps_of(read_records([log], print), "cheat")
                late = sum(step.reason == "timeout" for step in steps)
                print(f"  {habit}, beside {busy} busy processes: {late} timeouts in {len(steps)} turns")


def commands(options):
    return {"this": ARENA, "the release": [options.against / ".venv/bin/python", "-P", "-m", "arena"]}


def match_speed(options):
    samples = options.against / "sample_bots"
    for bot in (samples / "bot.py", samples / "bot.c"):
        rates = defaultdict(list)
        for name, command in [*commands(options).items()] * 2:
            words = "match", bot, bot, "--sandbox", "-n", "2000", "--json"
            report = json.loads(subprocess.run([*command, *words], capture_output=True).stdout)
            rates[name].append(report["matches"] / report["seconds"])
        compare(f"match --sandbox, of {bot.name}", rates)


def ladder_speed(options):
    bot, rates = options.against / "sample_bots/bot.py", defaultdict(list)
    for name, command in [*commands(options).items()] * 2:
        rates[name].append(ladder_rate(command, bot))
    compare("a ladder of 16 of bot.py", rates)


def ladder_rate(command, bot, seconds=4):
    config = "[submissions]\n[pools.duel]\npace = 0\n"
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch), config=config, web=True, command=command) as server,
    ):
        eventually(lambda: get(server.web, "/api/my").status == 401)
        with ThreadPoolExecutor(4) as threads:
            list(
                threads.map(
                    lambda number: Student(server.web, f"bot{number}", "secret").upload(bot.read_bytes()),
                    range(16),
                )
            )
        eventually(lambda: len(sandboxes(server)) == 16)
        wire = server.connect()
        before = int(wire.ask("STATUS")[-1]["matches"])
        time.sleep(seconds)
        return (int(wire.ask("STATUS")[-1]["matches"]) - before) / seconds


def compare(what, rates):
    ours, theirs = map(max, rates.values())
    print(f"  {what}: {ours:.0f} matches a second, {ours / theirs:.2f} times the release's")


CASES = {
    "idle": lambda options: thinkers(options.turns),
    "loaded": lambda options: thinkers(options.turns, busy=4, builds=2),
    "work": work,
    "cheats": cheats,
    "match-speed": match_speed,
    "ladder-speed": ladder_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=[*CASES][:-2])
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--against", type=Path)
    for case in (options := parser.parse_args()).cases:
        print(case, flush=True)
        CASES[case](options)
        sys.stdout.flush()
