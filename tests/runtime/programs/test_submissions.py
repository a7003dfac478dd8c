import unicodedata
import zipfile

import pytest

from arena.errors import ArenaError
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.programs.building import prepare
from arena.runtime.programs.main_file import program_in
from arena.runtime.programs.submissions import read_submission
from tests.runtime.programs.helpers import output
from tests.support.tools import need_program
from tests.support.zips import lay_out, link, tarred, zipped

BOT = "print('HELLO')\n"
LIBRARY = "def greet():\n    print('HELLO')\n"


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def read(tmp_path, data, **limits):
    (tmp_path / "in.zip").write_bytes(data)
    return read_submission(tmp_path / "in.zip", tmp_path / "out", UnpackLimits(**limits))


@pytest.mark.parametrize("source", ["in", "in.zip", "in.tar.gz"])
@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": BOT, "book.txt": ""},
        {"hw 3/final/bot.py": BOT, "hw 3/final/book.txt": "", "__MACOSX/hw 3/._bot.py": "", ".DS_Store": ""},
        {"bot.py": BOT, "book.txt": "", "bot.py~": "", ".bot.py.swp": "", ".venv/a.py": "", ".git/HEAD": ""},
        {"a/hw.ZIP": zipped({"again.zip": zipped({"b\\bot.py": BOT, "b\\book.txt": ""})})},
        {"hw.tar (1).gz": tarred({"./hw/bot.py": BOT, "./hw/book.txt": "", "./hw/._bot.py": ""})},
        {"bot.py": BOT, "book.txt": "", "env/pyvenv.cfg": "", "env/lib/python3.12/site-packages/a.py": BOT},
        {"venv/bot.py": BOT, "venv/book.txt": "", "venv/pyvenv.cfg": "", "venv/Scripts/pip.exe": ""},
        {"bot.py": BOT, "book.txt": "", "py39/conda-meta/history": "", "py39/python.exe": ""},
        {"bot (1).py": BOT, "book.txt": ""},
        {"bot.PY.txt": BOT, "book.txt": ""},
    ],
)
def test_wrapping_and_litter_make_no_difference(tmp_path, source, files):
    program = read_submission(lay_out(tmp_path / source, files), tmp_path / "out")
    assert names(tmp_path / "out") == ["book.txt", "bot.py"]
    assert program.recipe.run[-1] == "./bot.py"
    assert program_in(tmp_path / "out") == program


def test_one_file_is_a_submission(tmp_path):
    lay_out(tmp_path, {"my bot.py": BOT})
    assert read_submission(tmp_path / "my bot.py", tmp_path / "out").recipe.run[-1] == "./my bot.py"


def test_a_zip_beside_code_is_its_data(tmp_path):
    read(tmp_path, zipped({"bot.py": BOT, "model.zip": zipped({"policy.py": ""})}))
    assert names(tmp_path / "out") == ["bot.py", "model.zip"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_are_read_in_zips_that_do_not_mark_their_encoding(tmp_path, encoding):
    name = unicodedata.normalize("NFD" if encoding == "utf-8" else "NFC", "zoë.py").encode(encoding)
    stand_in = "x" * len(name)
    read(tmp_path, zipped({stand_in: BOT}).replace(stand_in.encode(), name))
    assert names(tmp_path / "out") == ["zoë.py"]


@pytest.mark.parametrize(
    ("main", "files"),
    [
        ("agent.py", {"agent.py": BOT, "helper.py": "DEPTH = 2"}),
        ("agent.py", {"agent.py": BOT, "main.py": "print('Hi, PyCharm')"}),
        ("agent.py", {"agent.py": BOT, "train.py": "import agent\nagent.train()", "test_it.py": BOT}),
        ("agent.py", {"agent.py": BOT, "old/bot.py": BOT}),
        ("play.py", {"play.py": "import bot\nbot.greet()", "bot.py": LIBRARY}),
        ("main.py", {"main.py": "import bot\nbot.go()", "bot.py": BOT}),
        ("bot.py", {"bot.py": BOT, "first_try.py": BOT}),
        ("bot.py", {"report.pdf": "", "code/bot.py": BOT}),
        ("src/bot.py", {"data/book.txt": "", "src/bot.py": BOT}),
        ("run.sh", {"run.sh": "python bot.py --deep", "bot.py": BOT}),
        ("run", {"report.pdf": "", "code/run": "python a.py", "code/a.py": BOT, "code/b.py": BOT}),
        ("a.js", {"a.js": "require('./b')", "b.js": "exports.a = 'HELLO'", "node_modules/c/bot.js": BOT}),
        ("bot.pl", {"bot.pl": "#!/usr/bin/perl", "README": "words"}),
    ],
)
def test_the_main_file_is_found_when_it_is_evident(tmp_path, main, files):
    program = read(tmp_path, zipped(files))
    assert program.recipe.run[-1] == f"./{main}"
    assert (program.folder / main).is_file()


SEVERAL_FILES = {
    "cc": {
        "play.c": '#include "word.h"\nint main(void) { say(); }',
        "word.h": "void say(void);",
        "word.c": '#include <stdio.h>\nvoid say(void) { puts("HELLO"); }',
        "test.c": "int main(void) {}",
    },
    "javac": {
        "src/a/Bot-1.java": "package a;\npublic class Bot {\n"
        "public static void main(String[] x) { System.out.println(Word.IT); } }",
        "src/a/word.java": 'package a;\npublic interface Word { String IT = "HELLO"; }',
        "README.md": "",
    },
    "sh": {"a.py": "import b\nb.greet()\nopen('book.txt').close()", "b.py": LIBRARY, "book.txt": ""},
}


@pytest.mark.parametrize("tool", ["sh", "cc", pytest.param("javac", marks=pytest.mark.slow)])
async def test_several_files_are_built_and_run_together(tmp_path, tool):
    need_program(tool)
    program = read(tmp_path, zipped(SEVERAL_FILES[tool]))
    assert await output(await prepare(program, tmp_path / "builds")) == "HELLO"


def encrypted():
    data = bytearray(zipped({"bot.py": BOT}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"bot.py": BOT})


REFUSED = {
    "any of a.py, b.py could be the bot": zipped({"a.py": BOT, "b.py": BOT}),
    "any of v1/bot.py, v2/bot.py": zipped({"v1/bot.py": BOT, "v2/bot.py": BOT}),
    "any of a.zip/bot.py, b.zip/bot.py": zipped({"a.zip": nested(0), "b.zip": nested(0)}),
    "several run scripts": zipped({"a/run": "", "b/run": ""}),
    "no source file .* only essay.docx": zipped({"essay.docx": nested(0)}),
    "nor any other file": zipped({}),
    "bot.rar: hand in a zip": zipped({"bot.rar": ""}),
    r"\.\./bot.py leads outside": zipped({"../bot.py": BOT}),
    r"a/\.\./\.\./bot.py leads outside": zipped({"a\\..\\..\\bot.py": BOT}),
    "path /bot.py leads outside": zipped({"/bot.py": BOT}),
    "C:/bot.py leads outside": zipped({"C:\\bot.py": BOT}),
    "book is a link": zipped({"bot.py": BOT, link("book"): "../elsewhere"}),
    "bot.py is encrypted": encrypted(),
    "compressed in an unusual way": zipped({"bot.py": BOT}, zipfile.ZIP_BZIP2),
    "in.zip is damaged, cut short": nested(0)[:-30],
    "bot.py is damaged": zipped({"bot.py": BOT}, zipfile.ZIP_STORED).replace(b"HELLO", b"JELLO"),
    "two files called bot.py/a": zipped({"bot.py": BOT, "bot.py/a": ""}),
    "with zeros, the files come to more than 0.1 MB": zipped({"a.zip": zipped({"zeros": bytes(200_000)})}),
    "in.zip is more than 0.1 MB": zipped({".git/pack": bytes(200_000)}, zipfile.ZIP_STORED),
    "more than 30 files and folders": zipped({f"{number}/a": "" for number in range(16)}),
    "with hw/games, there are more": zipped({"hw/bot.py": BOT} | {f"hw/games/{n}/a": "" for n in range(16)}),
    "with hw/data, the files": zipped(
        {"hw/a": bytes(45_000)} | {f"hw/data/{n}": bytes(30_000) for n in "ab"}
    ),
    "bot.ts: compile it": zipped({"bot.ts": BOT}),
    "more than 20 folders deep": zipped({"a/" * 21 + "bot.py": BOT}),
    "archives within archives, more than 3 deep": nested(4),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_cause_and_leaves_nothing(tmp_path, cause):
    with pytest.raises(ArenaError, match=cause) as refusal:
        read(tmp_path, REFUSED[cause], size=100_000, files=30)
    assert str(tmp_path) not in str(refusal.value)
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    lay_out(tmp_path, {"in/bot.py": BOT, "rival/book.txt": ""})
    (tmp_path / "in/books").symlink_to(tmp_path / "rival")
    with pytest.raises(ArenaError, match="books is a link"):
        read_submission(tmp_path / "in", tmp_path / "out")
