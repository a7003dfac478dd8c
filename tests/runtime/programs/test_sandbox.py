import os
import socket
import sys
import threading
import venv
from dataclasses import replace

import pytest
import trio

from arena.errors import ArenaError, UsageError
from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.running import groups
from arena.runtime.running.process import start
from arena.runtime.sandbox import bubblewrap as sandbox
from arena.runtime.sandbox.bubblewrap import Sandbox
from tests.runtime.programs.helpers import Lifeline, output, read_line, run, write
from tests.support.tools import need_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

HELLO = {
    "bot.js": ("node", "console.log('hi')"),
    "bot.c": ("cc", 'int puts(const char *); int main(void) { puts("hi"); }'),
    "bot.cpp": ("c++", '#include <cstdio>\nint main() { std::puts("hi"); }'),
    "my_test.go": ("go", 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("hi") }'),
    "my bot.v2.rs": ("rustc", 'fn main() { println!("hi"); }'),
    "alice.java": (
        "javac",
        'public class Bot { public static void main(String[] a) { System.out.print("hi"); } }',
    ),
}


@pytest.fixture(autouse=True)
def bubblewrap():
    need_program("bwrap")


async def boxed(folder, name, text, **limits):
    write(folder / name, text)
    return await prepare(replace(resolve(name, folder), sandbox=Sandbox(**limits)), folder / "builds")


@pytest.mark.parametrize("name", HELLO)
@pytest.mark.slow
async def test_each_language_builds_and_runs(tmp_path, name):
    tool, text = HELLO[name]
    need_program(tool)
    assert await output(await boxed(tmp_path, name, text)) == "hi"


async def test_a_house_bot_runs(tmp_path):
    assert (await run("house-odds", tmp_path, Sandbox())).startswith("HELLO")


async def test_there_is_no_network_for_a_bot_or_its_build(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempt = f"(: </dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && echo open || echo shut"
        write(tmp_path / "team/build", f"#!/bin/bash\n({attempt}) >built")
        write(tmp_path / "team/run", f"#!/bin/bash\ncat built; {attempt}")
        assert await run("team", tmp_path) == "open\nopen"
        assert await run("team", tmp_path, Sandbox()) == "shut\nshut"


async def test_a_bot_sees_neither_its_neighbours_nor_the_data_in_its_own_folder(tmp_path):
    secrets = [write(tmp_path / name, "secret", 0o644) for name in ("rival.py", "team/data/log")]
    write(tmp_path / "team/run", f"cat link data/log {secrets[0]} {secrets[1]} 2>/dev/null; ls")
    (tmp_path / "team/link").symlink_to(secrets[0])
    box = Sandbox(hide=(tmp_path / "team/data",))
    assert await run("team", tmp_path, box) == "link\nrun"
    write(tmp_path / "lone.sh", "ls")
    assert await run("lone.sh", tmp_path, box) == "lone.sh"
    assert await run("sh lone.sh team/data/log", tmp_path, box) == "lone.sh"


async def test_hidden_paths_under_a_system_folder_are_covered(tmp_path, monkeypatch):
    system = tmp_path / "system"
    for name in ("shown", "log", "data/log", "data/deeper/log", "closed/data/log"):
        write(system / name, name + "\n", 0o644)
    (system / "closed").chmod(0o700)
    (tmp_path / "alias").symlink_to(system / "data")
    software = sandbox.installed(None)
    monkeypatch.setattr(sandbox, "installed", lambda _: replace(software, mounts=(*software.mounts, system)))
    hide = (tmp_path / "alias", system / "data/deeper", system / "log", system / "closed/data")
    script = (
        f"cd {system}; cat shown log data/log data/*/log closed/*/log; touch data/new && echo wrote; true"
    )
    assert await output(await boxed(tmp_path, "bot.sh", script, hide=hide)) == "shown"


async def test_only_a_small_private_tmp_is_writable(tmp_path):
    script = """
        for folder in . / /usr /dev /etc /tmp; do touch $folder/new && echo $folder; done
        find /tmp -maxdepth 1 -type f | cut -c6-  # Folders may lead to the mounts of a checkout there.
        for name in a b c; do head -c 400000 /dev/zero >/tmp/$name && echo $name; done; true
    """
    program = await boxed(tmp_path, "bot.sh", script, tmp_mb=1)
    for _ in range(2):
        assert (await output(program)).split() == ["/tmp", "new", "a", "b"]


async def test_a_bot_has_no_privileges_and_none_of_our_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("CLOUD_TOKEN", "secret")
    script = "env; cat /proc/*/environ /proc/self/status; unshare --user true && echo nested; true"
    seen = await output(await boxed(tmp_path, "bot.sh", script))
    assert "CLOUD_TOKEN" not in seen
    assert "nested" not in seen
    assert "CapEff:\t0000000000000000" in seen
    assert "Uid:\t0" not in seen


async def test_each_sandbox_has_a_process_limit_of_its_own(tmp_path):
    script = """
        import os
        forks = 0
        try:
            while forks < 30:
                if os.fork() == 0:
                    os.read(0, 1)
                    os._exit(0)
                forks += 1
        except BlockingIOError:
            pass
        print(forks, flush=True)
        os.read(0, 1)
    """
    program = await boxed(tmp_path, "bot.py", script, processes=10)
    async with start(program) as first:
        forks = await read_line(first.stream)
        assert 5 < int(forks) < 10
        assert await first_line(program) == forks


async def first_line(program):
    async with start(program) as bot:
        return await read_line(bot.stream)


async def test_one_process_cannot_allocate_far_past_the_limit_at_once(tmp_path):
    script = """
        for megabytes in (8, 1200):
            try:
                print(len(bytearray(megabytes << 20)) >> 20)
            except MemoryError:
                print("refused")
    """
    assert await output(await boxed(tmp_path, "bot.py", script, memory_mb=64)) == "8\nrefused"


@pytest.mark.parametrize(
    "grab",
    [
        "os.fork(); os.fork(); held = b'x' * (20 << 20)",
        "held = mmap.mmap(-1, 80 << 20); held[::4096] = bytes(20480)",
    ],
    ids=["among children", "in a shared mapping"],
)
async def test_memory_past_the_limit_is_found_wherever_it_is_held(tmp_path, grab):
    program = await boxed(tmp_path, "bot.py", f"import mmap, os, time; {grab}; time.sleep(30)", memory_mb=64)
    async with start(program) as bot:
        assert await bot.wait() == "killed for using more than 64 MB of memory"


async def test_a_child_in_a_session_of_its_own_is_not_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "GRACE_SECONDS", 0.02)
    script = "setsid sh -c 'trap \"\" TERM; exec 3>lifeline; echo ready; exec sleep 60' & wait"
    program = await boxed(tmp_path, "bot.sh", script)
    lifeline = Lifeline(program.folder / "lifeline")
    assert await first_line(program) == "ready"
    await lifeline.wait_until_dropped()


async def test_the_sandbox_is_tied_to_the_main_thread_and_reports_signals(tmp_path):
    async with start(await boxed(tmp_path, "bot.sh", "read line; kill -SEGV $$")) as bot:
        children = trio.Path(f"/proc/self/task/{threading.get_native_id()}/children")
        assert str(bot.pid) in (await children.read_text("utf-8")).split()
    assert bot.status == "killed by SIGSEGV"


async def test_a_tcp_only_bot_and_an_unknown_program_are_refused(tmp_path):
    with pytest.raises(UsageError, match="speaks only TCP"):
        await run("cat {port}", tmp_path, Sandbox())
    program = resolve("cat")
    program = replace(program, recipe=replace(program.recipe, run=("/nowhere/cat",)))
    with pytest.raises(UsageError, match="the sandbox has no such program"):
        await prepare(replace(program, sandbox=Sandbox()), tmp_path)


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("", "install bubblewrap"),
        ("no userns", "no userns$"),
        ("bwrap: setting up uid map: Permission denied", ".*AppArmor profile"),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", ".*AppArmor profile"),
        ("bwrap: No permissions to create new namespace, likely because", ".*seccomp=unconfined"),
        ("bwrap: Creating new namespace failed: Operation not permitted", ".*seccomp=unconfined"),
        ("bwrap: Failed to make / slave: Permission denied", ".*apparmor=unconfined"),
        ("bwrap: Can't mount proc on /newroot/proc: Operation not permitted", ".*systempaths=unconfined"),
        ("bwrap: Unknown option --disable-userns", ".*0.8 or later"),
    ],
)
async def test_nothing_runs_when_bubblewrap_is_missing_or_broken(tmp_path, monkeypatch, said, message):
    script = said and f'echo "{said}" >&2; exit 1'
    tools = tmp_path / "tools"
    for name in ("setpriv", "prlimit", "nice", "env", *(["bwrap"] if script else [])):
        write(tools / name, f"#!/bin/sh\n{script}", 0o755)
    monkeypatch.setattr(sandbox, "SYSTEM_PATH", (str(tools),))
    with pytest.raises(ArenaError, match=f"the sandbox is unavailable: {message}"):
        await run(["touch", str(tmp_path / "ran")], tmp_path, Sandbox())
    assert not (tmp_path / "ran").exists()


async def test_it_works_on_a_python_without_pidfd_open(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    assert await output(await boxed(tmp_path, "bot.sh", "echo hi")) == "hi"


@pytest.mark.parametrize("home", ["/nowhere", "/" + "x" * 300], ids=["missing", "unreadable, even by root"])
async def test_it_works_without_a_home(tmp_path, monkeypatch, home):
    monkeypatch.setenv("HOME", home)
    assert await output(await boxed(tmp_path, "bot.sh", "echo hi")) == "hi"


@pytest.mark.parametrize("python", ["env", "env/bin/python"])
async def test_a_bot_can_be_given_another_python_environment(tmp_path, python):
    venv.create(tmp_path / "env", symlinks=True)
    write(next(tmp_path.glob("env/lib/*/site-packages")) / "offered.py", "", 0o644)
    script = "import arena.bots, offered, importlib.util; print(importlib.util.find_spec('trio'))"
    assert await output(await boxed(tmp_path, "bot.py", script, python=tmp_path / python)) == "None"


@pytest.mark.parametrize(("python", "cause"), [("/nowhere", "No such file"), ("/bin/true", "does not run")])
async def test_what_is_no_python_environment_is_refused(tmp_path, python, cause):
    with pytest.raises(UsageError, match=f"cannot use the Python {python}: .*{cause}"):
        await boxed(tmp_path, "bot.py", "", python=tmp_path / python)


async def test_rare_system_calls_are_refused_to_a_bot_and_its_build(tmp_path):
    write(
        tmp_path / "team/try.py",
        """
        import ctypes, errno, socket
        libc = ctypes.CDLL(None, use_errno=True)
        number = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
        for name in "io_uring_setup bpf ptrace keyctl userfaultfd mount memfd_create shmget".split():
            libc.syscall(number(name.encode()), -1, 0, 0, 0, 0)
            print(errno.errorcode[ctypes.get_errno()])
        libc.socket(socket.AF_NETLINK, socket.SOCK_RAW, 0)
        print(errno.errorcode[ctypes.get_errno()])
        """,
    )
    write(tmp_path / "team/build", f"{sys.executable} try.py >built")
    write(tmp_path / "team/run", f"cat built; {sys.executable} try.py")
    assert (await run("team", tmp_path, Sandbox())).split() == ["ENOSYS"] * 18


async def test_threads_pools_of_processes_and_numpy_work(tmp_path):
    script = """
        import asyncio, multiprocessing, subprocess, numpy
        if __name__ == "__main__":
            with multiprocessing.Pool(2) as pool:
                total = numpy.sum(pool.map(abs, [-1, -2]))
            asyncio.run(asyncio.to_thread(subprocess.run, ["echo", str(total)], start_new_session=True))
    """
    assert await output(await boxed(tmp_path, "bot.py", script)) == "3"


async def test_a_bot_can_neither_leave_its_group_core_and_priority_nor_undo_a_stop(tmp_path):
    script = """
        import fcntl, os, signal
        def standing():
            return os.getsid(0), os.getpgrp(), os.nice(0), os.sched_getscheduler(0), os.sched_getaffinity(0)
        before = standing()
        os.setsid(), os.setpgid(0, 0), os.nice(3), os.sched_setaffinity(0, [min(before[-1])])
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        print(standing() == before, os.nice(0))
        os.kill(os.getpid(), signal.SIGWINCH)
        for call, *how in ((os.kill, 0), (fcntl.fcntl, 0, fcntl.F_SETSIG)):
            try:
                call(*how, signal.SIGCONT)
            except OSError:
                print("refused")
    """
    niceness = min(os.nice(0) + 5, 19)
    assert await output(await boxed(tmp_path, "bot.py", script)) == f"True {niceness}\nrefused\nrefused"


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
async def test_a_bot_cannot_fill_memory_with_empty_files(tmp_path, folder):
    program = await boxed(tmp_path, "bot.sh", f"cd {folder}; touch $(seq 300); sleep 20", tmp_mb=1)
    async with start(program) as bot:
        assert await bot.wait() == "killed for making too many files"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("for n in $(seq 20); do head -c 500000 /dev/zero >$n; done; true", "filled the 2 MB"),
        ("truncate -s 100M sparse", "left more than the 2 MB"),
        ("head -c 500000 /dev/zero >0; for n in $(seq 20); do ln 0 $n; done", "left more than the 2 MB"),
        ("mkdir $(seq 2000)", "left more than the 2 MB|too many files"),
        ("mkdir -p $(seq -s / 150)", "more than 100 deep"),
    ],
    ids=["files", "a sparse file", "hard links", "folders", "depth"],
)
async def test_what_a_build_writes_is_capped_in_all(tmp_path, script, cause):
    write(tmp_path / "team/build", script)
    write(tmp_path / "team/run", "true")
    with pytest.raises(ArenaError, match=f"the build of team .*({cause})"):
        await run("team", tmp_path, Sandbox(build_mb=1))
    assert len(list((tmp_path / "builds").rglob("*"))) < 10


async def test_what_a_build_leaves_is_kept_and_its_sources_do_not_count_against_it(tmp_path):
    secret = write(tmp_path / "secret", "secret", 0o644)
    write(tmp_path / "team/model", "x" * 3_000_000)
    write(tmp_path / "team/scrap", "")
    build = f"rm scrap; mkdir out; cp /bin/echo out; ln -s out/echo say; ln -s {secret} leak; mkfifo pipe"
    write(tmp_path / "team/build", build)
    write(tmp_path / "team/run", "./say *; cat leak; wc -c <model")
    assert await run("team", tmp_path, Sandbox(build_mb=1)) == "build leak model out run say\n3000000"
