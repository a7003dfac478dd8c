"""Each language's runtime fits itself to the sandbox, and a bot that does not fit is told why."""

import sys
from dataclasses import replace

import pytest

from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.running.process import start
from arena.runtime.sandbox.bubblewrap import Sandbox
from tests.runtime.programs.helpers import output, write
from tests.support.tools import need_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

# Each keeps SIZE megabytes in small pieces, replaces them all several times, and prints its user's name.
CHURNERS = {
    "bot.js": (
        "node",
        """
        const kept = new Array(SIZE * 1024);
        for (let pass = 0; pass < 4; pass++)
          for (let i = 0; i < kept.length; i++) kept[i] = new Array(122).fill(pass);
        console.log(require("os").userInfo().username);
        """,
    ),
    "bot.go": (
        "go",
        """
        package main
        import ("fmt"; "os/user")
        func main() {
            kept := make([][]byte, SIZE * 1024)
            for pass := 0; pass < 4; pass++ {
                for i := range kept { kept[i] = make([]byte, 1024); kept[i][0] = 1 }
            }
            me, _ := user.Current()
            fmt.Println(me.Username)
        }
        """,
    ),
    "Bot.java": (
        "javac",
        """
        public class Bot { public static void main(String[] a) {
            byte[][] kept = new byte[SIZE * 1024][];
            for (int pass = 0; pass < 4; pass++)
                for (int i = 0; i < kept.length; i++) kept[i] = new byte[1000];
            System.out.println(System.getProperty("user.name"));
        } }
        """,
    ),
}


async def boxed(folder, name, text, tool="sh", **limits):
    need_program("bwrap")
    need_program(tool)
    write(folder / name, text)
    return await prepare(replace(resolve(name, folder), sandbox=Sandbox(**limits)), folder / "builds")


@pytest.mark.slow
@pytest.mark.parametrize("name", CHURNERS)
async def test_a_collected_heap_may_fill_most_of_the_memory(tmp_path, name):
    tool, text = CHURNERS[name]
    assert (
        await output(await boxed(tmp_path, name, text.replace("SIZE", "130"), tool, memory_mb=256)) == "bot"
    )


async def test_stacks_that_are_not_used_do_not_count_and_the_user_has_a_name(tmp_path):
    script = """
        import getpass, grp, os, pwd, socket, threading
        together = threading.Barrier(41)
        threading.stack_size(16 << 20)
        for _ in range(40):
            threading.Thread(target=together.wait).start()
        together.wait()
        print(getpass.getuser(), pwd.getpwuid(os.getuid()).pw_dir, grp.getgrgid(os.getgid()).gr_name)
        print(socket.gethostbyname(socket.gethostname()))
    """
    assert await output(await boxed(tmp_path, "bot.py", script, memory_mb=64)) == "bot /tmp bot\n127.0.0.1"


TOO_LARGE = {
    **{name: (tool, text.replace("SIZE", "300")) for name, (tool, text) in CHURNERS.items()},
    "bot.py": ("sh", "bytearray(1 << 32)"),
    "bot.cpp": ("c++", "#include <vector>\nint main() { return std::vector<char>(1L << 32)[5]; }"),
    "bot.rs": ("rustc", 'fn main() { print!("{:p}", vec![1u8; 1 << 32].as_ptr()); }'),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "bot.py" else pytest.mark.slow) for name in TOO_LARGE]
)
async def test_a_bot_that_runs_out_of_memory_is_told_so(tmp_path, name):
    tool, text = TOO_LARGE[name]
    async with start(await boxed(tmp_path, name, text, tool, memory_mb=128)) as bot:
        assert await bot.wait() == "killed for using more than 128 MB of memory"
