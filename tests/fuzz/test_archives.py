"""Seeded fuzzing of the archive reader: it reads or refuses whatever it is given, within its limits."""

import gzip
import random
import shutil
import tarfile
import unicodedata

import pytest

from arena.errors import ArenaError
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.programs.main_file import program_in
from arena.runtime.programs.submissions import read_submission
from tests.support.zips import tar_entry, tarred, zipped

BOT = "print('HELLO')\n" * 9
LIMITS = UnpackLimits(size=40_000, files=12, depth=4)
PARTS = [
    *(
        "a",
        "A",
        "src",
        "main",
        "java",
        "..",
        ".",
        "",
        " ",
        "C:",
        "\\",
        "表",
        "\x1b[2J",
        "\n",
        "\u202e",
        "x" * 300,
    ),
    *(
        "bot.py",
        "__main__.py",
        "A.java",
        "a.js",
        "a.jar",
        "main.c",
        "a.go",
        "run",
        "in.zip",
        "in.tar",
        ".git",
    ),
    *("package.json", "pyproject.toml", "pom.xml", "Makefile", "Cargo.toml", "target", "pyvenv.cfg", "bin"),
]
CONTENTS = [
    *(
        BOT,
        "",
        "from . import a  # HELLO",
        "public class A { void main() {} }",
        "#!",
        b"\xff\0",
        bytes(15_000),
    ),
    *("[]", "[" * 5000, '{"main": "\\u0000"}', '{"main": "../a", "scripts": {"start": "node \'"}}'),
    *('{"main": "\\ud800", "scripts": 1}', "project = 1", "[project.scripts]\na = 'a..bot:f'\nb = 2"),
]
TYPES = [tarfile.REGTYPE] * 30 + [bytes([kind]) for kind in b"1234567KLSVgx"]


def read_or_refuse(data, folder):
    """Return the program or None, having checked all that must hold for any input."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (source := folder / "in.zip").write_bytes(data)
    program = None
    try:
        program = read_submission(source, folder / "out", LIMITS)
    except ArenaError as error:
        refusal = str(error)
    else:
        refusal = ""
        assert program == program_in(folder / "out")
    assert refusal.isprintable()
    assert str(folder) not in refusal
    assert {path.name for path in folder.iterdir()} == {"in.zip", *(["out"] if program else [])}
    written = list((folder / "out").rglob("*"))
    assert len(written) <= LIMITS.files + 1  # A package gets a folder.
    assert sum(path.stat().st_size for path in written if path.is_file()) <= LIMITS.size
    assert not any(path.is_symlink() for path in written)
    assert {"Cc", "Cf"}.isdisjoint(unicodedata.category(char) for path in written for char in path.name)
    return program


def made_up(chance, depth=0):
    files = {}
    for _ in range(chance.randint(1, 4)):
        name = "/".join(chance.choices(PARTS, k=chance.choice([1, 1, 1, 2, 2, 3, 6]))) or "a"
        files[name] = made_up(chance, depth + 1) if ".tar" in name and depth < 2 else chance.choice(CONTENTS)
    if chance.random() < 0.4:
        return zipped(files)
    entries = {tar_entry(name, type=chance.choice(TYPES)): content for name, content in files.items()}
    return tarred(
        entries, chance.choice(["", "gz"]), format=chance.choice([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
    )


@pytest.mark.parametrize("count", [60, pytest.param(1200, marks=pytest.mark.slow)])
def test_made_up_archives_are_read_or_refused(count, tmp_path):
    chance = random.Random(count)
    read = sum(bool(read_or_refuse(made_up(chance), tmp_path)) for _ in range(count))
    assert count / 10 < read < count * 9 / 10


@pytest.mark.parametrize(
    "packing", ["zip", "gz", *(pytest.param(each, marks=pytest.mark.slow) for each in ("bz2", "xz"))]
)
def test_a_changed_or_cut_archive_never_gives_other_content(packing, tmp_path):
    files, chance = {"a/bot.py": BOT}, random.Random(1)
    whole = zipped(files) if packing == "zip" else tarred(files, packing)
    assert read_or_refuse(whole, tmp_path)
    for place in range(len(whole)):
        changed = whole[:place] + bytes([whole[place] ^ chance.randrange(1, 256)]) + whole[place + 1 :]
        if program := read_or_refuse(changed if place % 4 else whole[:place], tmp_path):
            assert (program.folder / "bot.py").read_text() == BOT


def test_a_tar_header_with_any_field_changed_is_read_or_refused(tmp_path):
    """The header's sum is made right again, or no change would get past it."""
    whole, chance, read = tarred({"ë/bot.py": BOT, "ë/book": "1"}, ""), random.Random(2), 0
    headers = [start for start in range(0, len(whole), 512) if whole[start + 257 :].startswith(b"ustar")]
    for _ in range(60):
        data, start = bytearray(whole), chance.choice(headers)
        place = start + chance.choice([0, 100, 124, 124, 128, 134, 156, 156, 345, 482, 512, 515])
        value = chance.choice([b"\xff" * 12, b"\x80\x7f", b"7777", b"-1", b"\0", b"/", b"\n", *TYPES[-13:]])
        data[place : place + len(value)] = value
        data[start + 148 : start + 156] = b" " * 8
        data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
        read += bool(read_or_refuse(gzip.compress(data, 1), tmp_path))
    assert 6 < read < 54
