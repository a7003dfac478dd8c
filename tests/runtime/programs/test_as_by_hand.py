import os
import sys
import venv

import pytest

from arena.errors import UsageError
from arena.runtime.programs.languages import recipe_for
from tests.runtime.programs.helpers import run, write
from tests.support.tools import need_program

WHICH = "import sys; print(sys.prefix)"
JAVA = '{}class Bot {{ /* Zoë, née Roe */ public static void main(String[] a) {{ System.out.print("hi");}}}}'


@pytest.fixture
def other(tmp_path, monkeypatch):
    """An environment with no packages."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "env"


@pytest.mark.parametrize("bot", ["bot.py", "bot.py --bold"])
async def test_a_script_gets_its_own_python_or_the_active_one_unless_that_lacks_the_arena(
    bot, other, tmp_path, monkeypatch
):
    for first_line, active, prefix in [
        ("", False, sys.prefix),
        (f"#!{other}/bin/python\r", False, other),
        ("#!/gone/python3", False, sys.prefix),
        (f"#!{other}/bin/python\nfrom arena import bots", False, sys.prefix),
        ("", True, other),
        ("import arena.bots", True, sys.prefix),
    ]:
        if active:
            monkeypatch.setenv("VIRTUAL_ENV", str(other))
        write(tmp_path / "bot.py", f"{first_line}\n{WHICH}")
        assert await run(bot, tmp_path) == str(prefix), first_line


async def test_another_interpreter_on_the_first_line_is_obeyed(tmp_path):
    write(tmp_path / "bot.sh", f"#!{sys.executable}\nprint(6 * 7)")
    assert await run("bot.sh", tmp_path) == "42"


@pytest.mark.parametrize("bot", ["class/ada.py", "class/ada.py 4", "class/random.py"])
async def test_a_rival_never_hides_a_library_and_a_helper_is_still_found(bot, tmp_path):
    for name in ("ada", "random", "msgspec"):
        script = (
            "import random, msgspec, helper  # HELLO\nprint(random.randint(4, 4), msgspec.UNSET, __name__)"
        )
        write(tmp_path / f"class/{name}.py", script)
    write(tmp_path / "class/helper.py", "")
    assert await run(bot, tmp_path) == "4 UNSET __main__"


async def test_a_helper_may_have_a_librarys_name(tmp_path):
    write(tmp_path / "bot.py", "import statistics; print(statistics.MINE)  # HELLO")
    write(tmp_path / "statistics.py", "MINE = 4")
    assert await run("bot.py", tmp_path) == "4"


async def test_a_source_that_notepad_named_txt_is_not_handed_to_a_shell(tmp_path):
    write(tmp_path / "bot.py.txt", "import sys; print(sys.argv[0])")
    assert await run("bot.py.txt", tmp_path) == "./bot.py"


@pytest.mark.parametrize("arguments", ["", " --fast"])
@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("bot.ts", "compile it"),
        ("bot.ipynb", "export the notebook"),
        ("bot.7z", "a zip"),
        ("a.kt", "only a.kt"),
    ],
)
async def test_a_file_that_is_no_program_is_refused_as_an_upload_of_it_is(name, refusal, arguments, tmp_path):
    write(tmp_path / name, "echo hi", 0o755)
    with pytest.raises(UsageError, match=refusal):
        await run(name + arguments, tmp_path)


async def test_a_compiled_source_finds_its_header_and_its_data_and_leaves_nothing(tmp_path):
    need_program("cc")
    write(
        tmp_path / "mine/bot.c",
        '#include <stdio.h>\n#include "n.h"\nint main() { printf("%d%c", N, getc(fopen("book", "r"))); }',
    )
    write(tmp_path / "mine/book", "!")
    write(tmp_path / "mine/stdio.h", "#error")
    for number in (1, 2):
        os.utime(write(tmp_path / "mine/n.h", f"#define N {number}"), (number, number))
        assert await run("mine/bot.c", tmp_path) == f"{number}!"
    assert len(list((tmp_path / "mine").iterdir())) == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "start", ["", "public ", "  public final ", "import java.util.*; public ", "class A { class B {} }\r\n"]
)
def test_javas_main_class_is_found_whatever_the_file_is_called(start, encoding, tmp_path):
    (tmp_path / "doe_12_34_Bot-1.java").write_bytes(JAVA.format(start).encode(encoding))
    assert recipe_for(tmp_path / "doe_12_34_Bot-1.java").places == ("Bot.java",)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("javac", {"Bot (1).java": JAVA.format("public ").encode("utf-8-sig")}),
        ("javac", {"Bot-1.java": JAVA.format("public ").encode("cp1252")}),
        (
            "javac",
            {
                "Bot.java": JAVA.format("").replace('"hi"', "Word.HI").encode(),
                "Word.java": b'class Word { static String HI = "hi"; }',
            },
        ),
        ("c++", {"-bot.CC": '#include <cstdio>\r\nint main() { puts("hi"); }'.encode("utf-16")}),
        (
            "rustc",
            {
                "my bot.rs": b'mod word; fn main() { print!("{}", word::HI) }',
                "word.rs": b'pub const HI: &str = "hi";',
            },
        ),
        (
            "go",
            {"ë (2)_arm.go": b'package main\r\nimport "os"\r\nfunc main(){os.Stdout.WriteString("hi")}'},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_sources_build_as_they_are_saved_and_renamed_with_no_home_to_write_in(
    tool, files, tmp_path, monkeypatch
):
    need_program(tool)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")))  # noqa: ASYNC240, PTH111
    for key in ("XDG_CACHE_HOME", "GOCACHE"):
        monkeypatch.delenv(key, raising=False)
    monkeypatch.setenv("HOME", os.devnull)
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert await run(f"./{next(iter(files))}", tmp_path) == "hi"
