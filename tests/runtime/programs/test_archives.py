import gzip
import lzma
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import pytest

from arena.errors import ArenaError
from arena.runtime.programs.archives import UnpackLimits, archive_stem
from arena.runtime.programs.submissions import read_submission
from tests.support.zips import tar_entry, tarred, zipped

BOT = "print('HELLO')\n"


def read(tmp_path, data, name="in.tar.gz", **limits):
    (tmp_path / name).write_bytes(data)
    read_submission(tmp_path / name, out := tmp_path / "out", UnpackLimits(**limits))
    return {path.relative_to(out).as_posix(): path for path in out.rglob("*") if path.is_file()}


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz"])
@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_every_usual_kind_of_tar_is_read_whole(tmp_path, packing, format):
    long, table = f"{'ë' * 40}/{'b' * 90}", bytes(range(256)) * 300
    files = {tar_entry(".", type=tarfile.DIRTYPE): "", f"./{long}": table, tar_entry("run", mode=0o700): BOT}
    found = read(tmp_path, tarred(files, packing, format=format, pax_headers={"comment": "git"}))
    assert {name: path.read_bytes() for name, path in found.items()} == {long: table, "run": BOT.encode()}
    assert sys.platform == "win32" or found["run"].stat().st_mode & 0o100


def test_a_tar_that_ends_with_a_zip_is_still_a_tar(tmp_path):
    data = tarred({"bot.py": BOT, "model.zip": zipped({"policy.py": BOT})}, "")
    assert set(read(tmp_path, data, "in.tar")) == {"bot.py", "model.zip"}


def test_an_archive_is_known_by_its_name_as_browsers_and_course_systems_number_it():
    names = [
        "a.zip",
        "a.TAR",
        "a.tgz",
        "a.tar.xz",
        "a.tar (2).gz",
        "a.tar-1.bz2",
        "a.py.gz",
        "a.target.gz",
        "a",
    ]
    assert list(map(archive_stem, names)) == [*"aaaaaa", "", "", ""]


def beside_a_bot(name, content="", **fields):
    return tarred({"bot.py": BOT, tar_entry(name, **fields): content})


REFUSED = {
    r"\.\./a leads outside": beside_a_bot("../a"),
    "path /a leads outside": beside_a_bot("/a"),
    "a is a link": beside_a_bot("a", type=tarfile.SYMTYPE, linkname="bot.py"),
    "b is a link": beside_a_bot("b", type=tarfile.LNKTYPE, linkname="bot.py"),
    "a is not an ordinary file": beside_a_bot("a", type=tarfile.FIFOTYPE),
    "a is stored as a sparse file": beside_a_bot("x/a", pax_headers={"GNU.sparse.name": "a"}),
    "two files called bot.py": beside_a_bot("bot.py"),
    "with zeros, the files come to more than 0.1 MB": beside_a_bot("zeros", bytes(100_000)),
    "with .git/pack, the files come to more than 0.5 MB, litter": beside_a_bot(".git/pack", bytes(500_000)),
    "with .git/b, the files": zipped({f"{n}.tgz": tarred({f".git/{n}": bytes(300_000)}) for n in "ab"}),
    "with data, there are more than 30 files": tarred({f"data/{number}": "" for number in range(30)}),
    "more than 20 folders deep": beside_a_bot("a/" * 21 + "a"),
    "in.tar.gz is damaged": tarred({"bot.py": BOT})[:-12],
    "cut short": tarred({"bot.py": BOT, "a": ""}, "")[:1024],
    "not an archive": gzip.compress(BOT.encode()),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_tar_is_held_to_the_limits_of_a_zip(tmp_path, cause):
    with pytest.raises(ArenaError, match=cause):
        read(tmp_path, REFUSED[cause], size=100_000, files=30)
    assert [path.name for path in tmp_path.iterdir()] == ["in.tar.gz"]


def header(name, size=0, type=tarfile.REGTYPE):
    return tar_entry(name, size=size, type=type).tobuf(tarfile.GNU_FORMAT)


def repeated(block, times):
    """A gzip may be many joined, which makes a huge one quick to write."""
    return gzip.compress(block) * times


def greedy_xz():
    """Its block's header asks for a dictionary of 3 GB."""
    data = bytearray(lzma.compress(tarred({"bot.py": BOT}, ""), preset=0))
    data[16] = 39
    data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
    return bytes(data)


BOMBS = {
    "one file of 4 GB": lambda: gzip.compress(header("a", 4000 << 20)) + repeated(bytes(1 << 20), 4000),
    "4 GB of litter": lambda: repeated(header(".git/a", 1 << 20) + bytes(1 << 20), 4000),
    "a name of 4 GB": lambda: gzip.compress(header("a", 4000 << 20, b"L")) + repeated(b"a" * (1 << 20), 4000),
    "long names": lambda: repeated(header("a/" * 30_000 + "a"), 20_000),
    "deep names": lambda: repeated(header("ab/" * 18 + "a" * 140) * 1000, 5000),
    "headers that extend headers": lambda: repeated(header("a", 0, b"x") * 1000, 5000),
    "an endless sparse map": lambda: gzip.compress(header("a", 0, b"S")) + repeated(b"1" * (1 << 20), 4000),
    "five million files": lambda: repeated(header("a") * 1000, 5000),
    "xz's dictionary": greedy_xz,
}
UNDER_A_CAP = """
import pathlib, resource, sys
from arena.errors import ArenaError
from arena.runtime.programs.submissions import read_submission
for limit, most in ((resource.RLIMIT_DATA, 300 << 20), (resource.RLIMIT_CPU, 30), (resource.RLIMIT_FSIZE, 0)):
    resource.setrlimit(limit, (most, most))
try:
    read_submission(pathlib.Path("in.tgz"), pathlib.Path("out"))
except ArenaError as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_tar_bomb_is_refused_under_a_cap_on_memory_and_time_with_nothing_written(tmp_path, bomb):
    (tmp_path / "in.tgz").write_bytes(BOMBS[bomb]())
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "more than" in done.stdout or "damaged" in done.stdout


def zip_with_raw_names(*names, extra=b""):
    """With no flag that says they are UTF-8."""
    stand_ins = [zipfile.ZipInfo(chr(ord("p") + number) * len(name)) for number, name in enumerate(names)]
    stand_ins[0].extra = extra
    data = zipped({"bot.py": BOT} | dict.fromkeys(stand_ins, ""))
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.filename.encode(), name)
    return data


@pytest.mark.parametrize(("checked", "name"), [("книга.txt", "книга.txt"), ("renamed since", "¬¡¿úá.txt")])
def test_a_zips_unicode_name_is_used_unless_it_is_stale(tmp_path, checked, name):
    field = struct.pack("<BI", 1, zlib.crc32(checked.encode("cp866"))) + "книга.txt".encode()
    data = zip_with_raw_names(
        "книга.txt".encode("cp866"), extra=struct.pack("<HH", 0x7075, len(field)) + field
    )
    assert set(read(tmp_path, data, "in.zip")) == {"bot.py", name}


def test_a_shift_jis_name_does_not_turn_into_a_folder(tmp_path):
    names = ["データ/予想表.txt", "データ/本.txt"]
    data = zip_with_raw_names(*(name.encode("cp932") for name in names))
    assert set(read(tmp_path, data, "in.zip")) == {"bot.py", *names}


def test_nor_does_a_name_in_another_code_page_of_two_bytes(tmp_path):
    found = read(tmp_path, zip_with_raw_names(b"\x81\\\xeb\xeb.txt"), "in.zip")
    assert sorted(name.count("/") for name in found) == [0, 0]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_no_control_character_gets_into_a_files_name(tmp_path, pack):
    assert set(read(tmp_path, pack({"bot.py": BOT, "a\x1b[2J/b\n\x9b\u202e": ""}))) == {
        "bot.py",
        "a_[2J/b___",
    }
