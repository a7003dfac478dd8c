"""Real sandboxes under the timer. tests/benchmarks/fair_clock.py has the figures."""

import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import trio

from arena.results.log.read import read_records
from arena.runtime.meter import Meter, Reading, own_wait, stolen_time
from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.running.bot import run_bot
from arena.runtime.running.cores import Cores, our_cores
from arena.runtime.sandbox.bubblewrap import Sandbox, wrappers
from tests.support.clock_bots import CHEATS, saved, steps_of
from tests.support.serving import eventually
from tests.support.tools import arena, need_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of waits")
TURN = b"TURN id=%d match=m history=- can=raise\n"


@pytest.fixture
async def sandboxed(tmp_path):
    """Starts a bot in C, and returns it once it is in a queue."""
    need_program("bwrap")
    need_program("cc")

    async def start(stack, name, habit, ms, **limits):
        program = resolve(str(saved(tmp_path, name, habit, ms)))
        program = replace(program, sandbox=Sandbox(**limits), shutdown_s=0.01)
        bot = await stack.enter_async_context(run_bot(await prepare(program, tmp_path / "builds")))
        bot.link()
        while await bot.next_line() != "PLAY":
            pass
        bot.timer.send(b"QUEUED pool=duel\n")
        return bot

    return start


def threads(bot):
    return psutil.Process(bot.process.pid).children(recursive=True)[wrappers() - 1 :]


async def reply(bot):
    (usage,) = bot.timer.heard(await bot.next_lines(), 0, every=True)
    return usage


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await trio.sleep(0.01)


@pytest.mark.parametrize(
    ("runnable", "cpu", "unseen", "credit"),
    [
        ({1: 100}, 40, 0, 60),  # Others had the core.
        ({1: 100, 2: 100, 3: 100}, 100, 0, 0),  # Its threads held each other up.
        ({1: 100, 2: 100}, 40, 0, 60),  # One wait is not counted for each thread.
        ({1: 40}, 40, 0, 0),  # It slept for the rest.
        ({1: 300}, 100, 0, 0),  # A wait of an earlier turn was counted late.
        ({1: 100}, 10, 90, 0),  # Processes came and went.
    ],
)
def test_only_a_wait_that_others_caused_is_credited(runnable, cpu, unseen, credit):
    assert Reading(cpu, unseen, runnable, idle=100).kept_waiting(Reading(0, 0, {}), 100) == credit


@pytest.mark.parametrize(("idle", "tasks", "credit"), [(0, 5, 60), (40, 5, 20), (60, 5, 10), (0, 2, 40)])
def test_the_waits_of_threads_add_up_as_far_as_the_load_explains_them(idle, tasks, credit):
    assert Reading(40, 0, {1: 50, 2: 50}, idle).kept_waiting(Reading(0, 0, {}, 0, tasks), 100) == credit


@pytest.mark.parametrize(("lost", "credit"), [(25, 35), (500, 60)])
def test_lost_time_is_credited_but_never_from_the_cpu_time(lost, credit):
    assert Reading(40, 0, {1: 50}).kept_waiting(Reading(0, 0, {}), 100, lost) == credit


def test_stolen_time_is_read_for_each_core(monkeypatch):
    assert stolen_time().keys() >= os.sched_getaffinity(0)
    text = b"cpu  9 9 9 9 9 9 9 9 0\ncpu0 1 2 3 4 5 6 7 250 0\ncpu12 1 2 3 4 5 6 7 7 0\ncpu13 1 2 3 4 5 6 7 8"
    monkeypatch.setattr("arena.runtime.meter._read", lambda *_: text)
    assert stolen_time() == pytest.approx({0: 2.5, 12: 0.07})


@pytest.mark.parametrize(
    ("habit", "before", "within", "is_charged"),
    [("sleeps", 0, 60, False), ("works", 0, 60, False), ("sleeps", 60, 0, True), ("works", 0, 0.01, True)],
)
async def test_only_what_a_hypervisor_took_from_its_core_in_its_turn_is_taken_off(
    sandboxed, monkeypatch, habit, before, within, is_charged
):
    """Stolen time looks like sleep or like work."""
    stolen = dict.fromkeys([-1, *os.sched_getaffinity(0)], 0)
    monkeypatch.setattr("arena.runtime.running.cores.stolen_time", stolen.copy)
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", habit, 200)
        our_cores().count_stolen()
        stolen[bot.timer.cpu] += before
        our_cores().count_stolen()
        bot.timer.send(TURN % 1)
        lines = await bot.next_lines()
        stolen[bot.timer.cpu] += within
        stolen[-1] += 60
        (usage,) = bot.timer.heard(lines, 0)
        assert (usage.charged > (0.195 if habit == "works" else 0.1)) == is_charged


@pytest.mark.parametrize("look_s", [0.01, 1])
async def test_a_reply_is_not_charged_for_the_arenas_own_wait_since_a_look(sandboxed, monkeypatch, look_s):
    monkeypatch.setattr("arena.runtime.running.turns.LOOK_S", look_s)
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "works", 30)
        bot.timer.send(TURN % 1)
        lines = await bot.next_lines()
        time.sleep(0.3)  # noqa: ASYNC251
        monkeypatch.setattr("arena.runtime.running.cores.own_wait", lambda: own_wait() + 60)
        (usage,) = bot.timer.heard(lines, 0)
        assert usage.charged >= 0.03
        assert (usage.charged < 0.15) == (look_s == 1)


async def test_a_turn_waits_uncharged_for_the_core_and_a_sandbox_is_stopped_after_it(sandboxed):
    our_cores().most = 1
    async with AsyncExitStack() as stack:
        ann, bob = await sandboxed(stack, "ann", "sleeps", 200), await sandboxed(stack, "bob", "forks", 5)
        ann.timer.send(TURN % 1)
        bob.timer.send(TURN % 2)
        assert [usage.charged for usage in bob.timer.at_least()] == [0]
        assert (await reply(ann)).charged > 0.15
        assert (await reply(bob)).wait > 0.15
        await until(lambda: {one.status() for one in threads(bob)} == {psutil.STATUS_STOPPED})
        assert {tuple(one.cpu_affinity()) for one in threads(bob)} == {(bob.timer.cpu,)}
        assert len(threads(bob)) > 8


async def test_the_meter_reads_every_process_that_a_bot_can_see_and_no_other(sandboxed):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "forks", 0)
        family = psutil.Process(bot.process.pid).children(recursive=True)
        spaces = {one.pid: Path(f"/proc/{one.pid}/ns/pid").readlink() for one in family}  # noqa: ASYNC240
        meter = Meter(bot.process.pid, wrappers())
        meter.read()
        assert {pid for pid, _ in meter.threads} == {
            pid for pid in spaces if spaces[pid] == spaces[family[-1].pid]
        }


async def test_a_turn_is_not_charged_for_the_time_that_it_takes_to_read_it(sandboxed, monkeypatch):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "sleeps", 10)
        bot.timer.send(TURN % 1)
        with monkeypatch.context() as stalled:
            stalled.setattr(our_cores(), "move_to", lambda cpu: time.sleep(0.5))
            stalled.setattr(our_cores(), "lag", lambda: 0)
            (usage,) = bot.timer.at_least()
        assert usage.charged < 0.5


async def test_a_process_that_missed_the_signal_to_go_on_is_sent_it_again(sandboxed):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "works", 30)
        bot.timer.send(TURN % 1)
        threads(bot)[-1].suspend()
        assert (await reply(bot)).cpu >= 0.03


@pytest.mark.slow
async def test_a_sandbox_that_runs_though_it_is_stopped_is_killed(sandboxed):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "spins", 0)
        await until(lambda: threads(bot)[-1].status() == psutil.STATUS_STOPPED)
        threads(bot)[-1].resume()
        assert await bot.process.wait() == "killed for running while it was not its turn"


@pytest.mark.slow
async def test_a_sandbox_is_not_killed_because_the_arena_was_slow_to_stop_it(sandboxed, monkeypatch):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "spins", 10)
        bot.timer.send(TURN % 1)
        lines = await bot.next_lines()
        with monkeypatch.context() as stalled:
            stalled.setattr(our_cores(), "move_to", lambda cpu: time.sleep(1))
            bot.timer.heard(lines, 0)
        bot.timer.send(TURN % 2)
        assert (await reply(bot)).turn_id == "2"
        assert bot.process.returncode is None


@pytest.mark.slow
@pytest.mark.parametrize(("habit", "turns", "pause"), [("frees", 15, 0.05), ("spins", 200, 0.01)])
async def test_a_sandbox_that_does_not_undo_its_stop_is_not_killed(
    sandboxed, monkeypatch, habit, turns, pause
):
    """One is in a long system call when it is stopped, and the other's short turns each end on a tick."""
    monkeypatch.setattr("arena.runtime.running.stopping._MOST_UNEARNED_S", 0.05)
    monkeypatch.setattr(our_cores(), "move_to", lambda cpu: None)
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", habit, 0)
        for number in range(1, turns):
            bot.timer.send(TURN % number)
            lines = await bot.next_lines()
            await trio.sleep(0.001 if habit == "frees" else 0)
            bot.timer.heard(lines, 0)
            await trio.sleep(pause)
        assert bot.process.returncode is None


@pytest.mark.parametrize("ms", [1, 600_000], ids=["after a short turn", "within a long one"])
async def test_a_timed_sandbox_is_held_to_its_memory(sandboxed, ms):
    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "grows", ms, memory_mb=16)
        bot.timer.send(TURN % 1)
        bot.timer.heard(await bot.next_lines(), 0)
        assert await bot.process.wait() == "killed for using more than 16 MB of memory"


async def test_the_arena_reads_a_sandbox_on_its_core_and_is_not_left_pinned_there(sandboxed, monkeypatch):
    our_cores().most, allowed, ours = 1, os.sched_getaffinity(0), []
    pin = os.sched_setaffinity

    def watched(thread, cpus):
        pin(thread, cpus)
        if not thread:
            ours.append(set(cpus))

    async with AsyncExitStack() as stack:
        bot = await sandboxed(stack, "bot", "works", 30)
        monkeypatch.setattr(os, "sched_setaffinity", watched)
        bot.timer.send(TURN % 1)
        await reply(bot)
        assert ours[-2:] == [{bot.timer.cpu}, allowed]
        assert os.sched_getaffinity(0) == allowed


class Asker:
    def __init__(self, is_quick):
        self.cpu, self.is_quick = None, is_quick

    def grant(self, cpu):
        self.cpu = cpu


@pytest.mark.parametrize("ours", [0, 1])
def test_quick_turns_share_a_core_that_the_arena_is_not_on_and_a_slow_one_shares_none(monkeypatch, ours):
    monkeypatch.setattr("arena.runtime.running.cores._our_cpu", lambda: ours)
    cores, askers = Cores(), [Asker(is_quick) for is_quick in (True, True, False, False)]
    cores.most, cores.holders, askers[0].cpu = 2, {0: {}, 1: {}}, ours
    for asker in askers:
        cores.request(asker, 0)
    assert [asker.cpu for asker in askers] == [1 - ours, 1 - ours, ours, None]


def test_the_time_in_which_a_child_came_or_went_is_unseen():
    script = "read -r _; head -n 1; read -r _"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, bufsize=0) as shell:
        meter, family = Meter(shell.pid), psutil.Process(shell.pid).children
        meter.read()
        for children in (1, 0):
            before = meter.read(watchful=True).unseen
            assert meter.read(watchful=True).unseen == before
            shell.stdin.write(b"\n")
            eventually(lambda: len(family()) == children)  # noqa: B023
            assert meter.read(watchful=True).unseen > before


def test_a_process_is_read_again_only_if_it_has_run():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        meter = Meter(cat.pid)
        eventually(lambda: meter.read() is meter.read() and meter.has_state(b"S"))
        before = meter.last
        cat.stdin.write(b"x")
        eventually(lambda: meter.read().cpu > before.cpu)


@pytest.mark.slow
async def test_other_work_gives_way_once_a_bot_thinks(sandboxed):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:  # noqa: ASYNC220
        async with AsyncExitStack() as stack:
            stack.enter_context(our_cores().giving_way(other.pid))
            bot = await sandboxed(stack, "bot", "works", 100)
            assert psutil.Process(other.pid).nice() == psutil.Process().nice()
            bot.timer.send(TURN % 1)
            await reply(bot)
            assert psutil.Process(other.pid).nice() > threads(bot)[-1].nice()


async def test_work_that_starts_while_a_bot_thinks_gives_way_from_its_start(sandboxed):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:  # noqa: ASYNC220
        async with AsyncExitStack() as stack:
            bot = await sandboxed(stack, "bot", "sleeps", 100)
            bot.timer.send(TURN % 1)
            await reply(bot)
            stack.enter_context(our_cores().giving_way(other.pid))
            assert psutil.Process(other.pid).nice() > threads(bot)[-1].nice()


def played(tmp_path, *bots, flags=()):
    need_program("cc")
    log, clock = tmp_path / "log.jsonl", "--move-ms 100 --bank-ms 0 -n 1 -j 1 --shutdown 0.1"
    done = arena("match", *bots, "--log", log, *clock.split(), "--rules", "classic,start_dice=2", *flags)
    assert done.returncode == 0, done.stderr
    return list(read_records([log], pytest.fail))


@pytest.mark.slow
@pytest.mark.parametrize("habit", CHEATS)
def test_no_bot_buys_time(tmp_path, habit):
    need_program("bwrap")
    records = played(tmp_path, saved(tmp_path, "cheat", habit, 300), "house-odds", flags=["--sandbox"])
    assert {step.reason for step in steps_of(records, "cheat")} == {"timeout"}
    assert "ms of CPU, and was not charged for" in steps_of(records, "cheat")[0].detail


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--sandbox"], []])
def test_load_from_outside_is_not_charged_and_the_record_says_so(tmp_path, flags):
    need_program("bwrap")
    us, cpu = psutil.Process(), psutil.Process().cpu_affinity()
    us.cpu_affinity(cpu[:1])
    spin = ["sh", "-c", "while :; do :; done"]
    busy = [subprocess.Popen(spin, start_new_session=True) for _ in range(2)]
    try:
        (record,) = played(tmp_path, saved(tmp_path, "ann", "works", 60), "house-odds", flags=flags)
    finally:
        us.cpu_affinity(cpu)
        for process in busy:
            process.kill()
            process.wait()
    steps, seat = steps_of([record], "ann"), record.players.index("ann")
    assert [step.detail for step in steps if step.reason] == []
    assert record.cpu_ms[seat] >= 60 * len(steps)
    assert record.wait_ms[seat] > 40 * len(steps)
