import hashlib
import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from arena.errors import ArenaError, UsageError
from arena.runtime.programs.advice import remedy
from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.sandbox.bubblewrap import Sandbox
from tests.runtime.programs.helpers import output
from tests.support.tools import need_program
from tests.support.zips import lay_out, zipped

PY = "print('HELLO')"
JS = "console.log('HELLO')"
C = '#include <stdio.h>\nint main(void) { puts("HELLO"); }'
RUST = 'fn main() { println!("HELLO"); }'
JAVA = 'public class {} {{ public static void main(String[] a) {{ System.out.println("HELLO"); }} }}'
PACKAGE = {"dice/__main__.py": "from .wire import go\ngo()", "dice/wire.py": f"def go(): {PY}"}
SCRIPT = "[project.scripts]\ndice = 'dice:main'"
slow = pytest.mark.slow


async def built(tmp_path, files, sandbox=None, **options):
    if sandbox:
        need_program("bwrap")
    program = resolve(str(lay_out(tmp_path / "in", files)))
    return await prepare(replace(program, sandbox=sandbox), tmp_path / "builds", **options)


@pytest.mark.parametrize(
    ("main", "files"),
    [
        ("run", {"run": "", "Cargo.toml": "", "src/main.rs": RUST}),
        ("Cargo.toml", {"Cargo.toml": "", "Makefile": "", "src/main.rs": RUST, "referee.py": PY}),
        (
            "Cargo.toml",
            {"report.pdf": "", "pack.sh": "zip src/main.rs", "a/Cargo.toml": "", "a/main.rs": RUST},
        ),
        ("CMakeLists.txt", {"CMakeLists.txt": "", "a.c": C, "lib/CMakeLists.txt": "", "lib/b.c": C}),
        ("Makefile", {"Makefile": "", "Bot.hs": "", "pack.sh": "", "book.zip": zipped({"a.py": PY})}),
        ("Makefile", {"Makefile": "", "Bot.hs": "", "test_bot.py": PY}),
        ("bot.py", {"bot.py": PY, "report/Makefile": ""}),
        ("bot.py", {"bot.py": PY, "old/Cargo.toml": "", "old/src/main.rs": RUST}),
        ("bot.py", {"bot.py": PY, "package.json": "{}", "index.js": ""}),
        ("bot.py", {"bot.py": PY, "pyproject.toml": "[broken", "main.py": "print('Hello')"}),
        ("bot.py", {"bot.py": PY, "bar/__main__.py": "from . import a\na()"}),
        (
            "b.js",
            {
                "package.json": '{"main": "a.js", "scripts": {"start": "tsc && node b"}}',
                "a.js": JS,
                "b.js": JS,
            },
        ),
        (
            "a.js",
            {"package.json": '\ufeff{"main": "a", "scripts": {"start": "tsx a.ts"}}', "a.js": JS, "b.js": JS},
        ),
        ("bot.js", {"package.json": '{"main": "a.js"}', "a.js": "exports.a = 1", "bot.js": JS}),
        ("bot.js", {"package.json": '{"main": "index.js"}', "bot.js": JS}),
        (
            "app/src/main/java/B.java",
            {"app/build.gradle.kts": 'mainClass.set("B")', "notes": ""}
            | {f"app/src/main/java/{name}.java": JAVA.format(name) for name in "AB"},
        ),
        ("a.jar", {"a.jar": "", "lib/b.jar": ""}),
        ("src/A.java", {"a.jar": "", "src/A.java": JAVA.format("A")}),
    ],
)
def test_a_run_script_decides_then_the_bots_own_build_file_then_the_loose_files(tmp_path, main, files):
    program = resolve(str(lay_out(tmp_path / "in", files)))
    assert main.endswith(program.recipe.main)
    assert (program.folder / program.recipe.main).is_file()


@pytest.mark.parametrize(
    ("refusal", "files"),
    [
        (
            "package.json: node finds nothing .* dist/a.js",
            {"package.json": '{"main": "dist/a.js"}', "zip.sh": ""},
        ),
        ("package.json: it cannot be read", {"package.json": "{", "a.ts": ""}),
        ("pom.xml: there is no Java source", {"pom.xml": "", "src/main/kotlin/A.kt": ""}),
        ("any of a/main.c, b/main.c", {"a/Makefile": "", "a/main.c": C, "b/Makefile": "", "b/main.c": C}),
    ],
)
def test_a_project_that_cannot_be_followed_is_refused_by_its_build_file(tmp_path, refusal, files):
    with pytest.raises(UsageError, match=refusal):
        resolve(str(lay_out(tmp_path / "in", files)))


@pytest.mark.parametrize(
    ("main", "files"),
    [
        ("dice/__main__.py", PACKAGE),
        ("dice/__main__.py", PACKAGE | {"train.py": "import dice.wire\nprint(1)"}),
        ("in/__main__.py", {name.removeprefix("dice/"): text for name, text in PACKAGE.items()}),
        ("src/dice/__main__.py", {"README": ""} | {f"src/{name}": text for name, text in PACKAGE.items()}),
        ("__main__.py", {"a/__main__.py": "print(open('book').read())", "a/book": "HELLO", "README": ""}),
        ("__main__.py", {"a/__main__.py": "import a.b", "a/a/b.py": f"x = {PY}"}),
        ("dice/__init__.py", {"pyproject.toml": SCRIPT, "dice/__init__.py": f"def main(): {PY}"}),
        (
            "src/dice/bot.py",
            {"pyproject.toml": SCRIPT, "src/dice/__init__.py": "def main(): pass", "src/dice/odds.py": ""}
            | {"src/dice/bot.py": f"from . import odds\nimport odds\n{PY}"},
        ),
        (
            "main.py",
            {
                "pyproject.toml": "",
                "main.py": "import dice.wire as w\nw.go()",
                "src/dice/wire.py": f"def go(): {PY}",
            },
        ),
    ],
)
async def test_python_is_run_so_that_its_imports_work(tmp_path, main, files):
    program = await built(tmp_path, files)
    assert (program.how, await output(program)) == (f"runs {main}", "HELLO")


async def test_a_start_script_keeps_its_variables_and_arguments(tmp_path):
    need_program("node")
    start = '{"scripts": {"start": "A=HEL node a.js LO"}}'
    files = {"package.json": start, "a.js": "console.log(process.env.A + process.argv[2])"}
    assert await output(await built(tmp_path, files)) == "HELLO"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("all:\n\techo oops; false", "failed (exited with status 2)"),
        ("all:\n\techo oops; cp /bin/true run_tests", "made no program"),
    ],
)
async def test_sources_are_taken_as_loose_files_when_their_build_file_fails(tmp_path, rules, cause):
    need_program("make")
    counted = f"{rules}\n$(shell echo >>{tmp_path}/count)"
    for _ in range(2):
        program = await built(
            tmp_path, {"Makefile": counted, "code/bot.c": f"#include <a.h>\n{C}", "code/include/a.h": ""}
        )
        assert (
            program.how
            == f"built with cc; runs bot.c (taken as loose files, since with make, the build {cause})"
        )
        assert ("oops" in program.build_output, await output(program)) == (True, "HELLO")
    assert (tmp_path / "count").read_text() == "\n"


async def test_sources_are_taken_as_loose_files_when_the_tool_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    program = await built(tmp_path, {"CMakeLists.txt": "", "bot.py": PY})
    assert "cannot run cmake: it is not installed" in program.how
    assert await output(program) == "HELLO"


async def test_when_neither_way_builds_the_projects_own_failure_is_shown(tmp_path):
    need_program("make")
    with pytest.raises(ArenaError, match="failed") as failure:
        await built(tmp_path, {"Makefile": "$(error oops)", "bot.c": f"{C} ?", "pack.sh": "zip bot.c"})
    assert "oops" in failure.value.detail


async def test_a_makefile_may_build_only_a_part_of_the_bot(tmp_path):
    need_program("make")
    files = {"Makefile": "all:\n\tcp /bin/echo say", "bot.sh": "./say HELLO"}
    program = await built(tmp_path, files)
    assert (program.how, await output(program)) == ("built with make; runs bot.sh", "HELLO")


async def test_of_several_programs_none_is_picked_by_chance(tmp_path):
    need_program("make")
    with pytest.raises(ArenaError, match=r"made several programs \(a, b\)"):
        await built(tmp_path, {"Makefile": "all:\n\ttouch a b a_test c.so; chmod +x *"})


@pytest.mark.parametrize(("files", "kept"), [({"src/main.rs": RUST}, False), ({"run": "target/bot"}, True)])
def test_what_its_author_built_is_kept_only_if_nothing_will_build_it_again(tmp_path, files, kept):
    program = resolve(str(lay_out(tmp_path / "in.zip", files | {"Cargo.toml": "", "target/bot": ""})))
    assert (program.folder / "target/bot").exists() == kept


@slow
async def test_a_runnable_jar_is_a_bot(tmp_path):
    lay_out(tmp_path, {"A.java": JAVA.format("A")})
    for command in (["javac", "A.java"], ["jar", "cfe", "my bot.jar", "A", "A.class"]):
        subprocess.run([need_program(command[0]), *command[1:]], cwd=tmp_path, check=True)  # noqa: ASYNC221
    assert await output(await prepare(resolve("my bot.jar", tmp_path), tmp_path / "builds")) == "HELLO"
    assert await output(await built(tmp_path, {"a.jar": (tmp_path / "my bot.jar").read_bytes()})) == "HELLO"


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
class TestInTheSandbox:
    @pytest.mark.parametrize("tool", ["make", "cmake"])
    async def test_a_build_file_has_no_network_and_writes_only_in_its_copy(self, tmp_path, tool):
        need_program(tool)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            attempt = f"""(: </dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && seen=open || seen=shut
                touch {tmp_path}/escaped; printf '#!/bin/sh\\necho %s' $seen >made; chmod +x made"""
            file = {"Makefile": "all:\n\tbash try"}
            if tool == "cmake":
                file = {"CMakeLists.txt": "project(a NONE)\nexecute_process(COMMAND bash try)"}
            assert await output(await built(tmp_path, file | {"try": attempt}, Sandbox())) == "shut"
            assert not (tmp_path / "escaped").exists()
            assert await output(await built(tmp_path, file | {"try": attempt})) == "open"

    async def test_a_link_that_a_build_leaves_is_not_taken_for_its_program(self, tmp_path):
        with pytest.raises(ArenaError, match="made no program"):
            await built(tmp_path, {"Makefile": "all:\n\tln -s /bin/sh bot; ln -s /bin out"}, Sandbox())

    async def test_the_steps_of_a_build_share_one_limit_on_what_they_write(self, tmp_path):
        need_program("cmake")
        fill = "COMMAND dd if=/dev/zero bs=1M count=2 of="
        lists = f"project(a NONE)\nexecute_process({fill}a)\nadd_custom_target(b ALL {fill}b)"
        with pytest.raises(ArenaError, match="filled the 4 MB"):
            await built(tmp_path, {"CMakeLists.txt": lists}, Sandbox(build_mb=3))

    async def test_a_build_file_that_hangs_is_stopped(self, tmp_path):
        with pytest.raises(ArenaError, match=r"took more than 0\.1 s"):
            await built(tmp_path, {"Makefile": "all:\n\tsleep 60"}, Sandbox(), seconds=0.1)

    async def test_a_vendored_crate_is_built_with_its_files_as_they_were(self, tmp_path):
        need_program("cargo")
        crate = {
            "Cargo.toml": '[package]\nname="word"\nversion="1.0.0"',
            "src/lib.rs": '\ufeffpub const IT: &str = "HELLO";',
            "ci.sh": "true\r\n",
        }
        sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in crate.items()}
        crate[".cargo-checksum.json"] = json.dumps({"files": sums})
        files = {
            "Cargo.toml": '[package]\nname="a"\nversion="1.0.0"\nedition="2021"\n[dependencies]\nword="1"',
            ".cargo/config.toml": '[source]\ncrates-io.replace-with="here"\nhere.directory="vendor"',
            "src/main.rs": 'fn main() { print!("{}", word::IT) }',
        }
        files |= {f"vendor/word/{name}": text for name, text in crate.items()}
        program = await built(tmp_path, files, Sandbox())
        assert (program.how, await output(program)) == ("built with cargo; runs target/release/a", "HELLO")

    @pytest.mark.parametrize(
        ("tool", "fix", "files"),
        [
            (
                "cargo",
                "cargo vendor",
                {"Cargo.toml": '[package]\nname="a"\nversion="1.0.0"\n[dependencies]\nrand="0.8"'}
                | {"src/main.rs": f"use rand::Rng; {RUST}"},
            ),
            ("go", "go mod vendor", {"go.mod": "module a", "a.go": 'package main\nimport _ "example.org/b"'}),
            (
                "javac",
                "jar with a.b in lib/",
                {"pom.xml": "", "src/main/java/A.java": "import a.b.C; class A {}"},
            ),
        ],
    )
    async def test_a_dependency_that_needs_the_network_is_told_how_to_come_along(
        self, tmp_path, tool, fix, files
    ):
        need_program(tool)
        with pytest.raises(ArenaError, match=fix):
            await built(tmp_path, files, Sandbox())


@pytest.mark.parametrize(
    ("printed", "fix"),
    [
        ("OSError: [Errno 30] Read-only file system: 'log'", "under /tmp"),
        ("Error: EROFS: read-only file system, open 'log'", "under /tmp"),
        ("ModuleNotFoundError: No module named 'torch'", "no torch, and requirements.txt"),
        ("Error: Cannot find module 'lodash'", "node_modules with lodash"),
        ("No module named 'numba', going on\nlog: Read-only file system", "under /tmp"),
    ],
)
def test_a_failure_that_our_terms_caused_has_its_remedy(printed, fix):
    assert fix in remedy(printed, sandboxed=True)


@pytest.mark.parametrize(
    "printed", ["ZeroDivisionError", "Cannot find module './odds'", "Read-only file system"]
)
def test_the_authors_own_failure_is_not_put_down_to_our_terms(printed):
    assert remedy(printed, sandboxed=False) == ""
