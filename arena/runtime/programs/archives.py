"""The files in a folder, a zip or a tar archive, listed alike, and written out within limits."""

import lzma
import os
import re
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, BinaryIO

from arena.errors import ArenaError
from arena.runtime.programs.litter import is_litter
from arena.runtime.programs.tar import Tar
from arena.text import printable, shortened

_ARCHIVE = re.compile(r"(.+?)\.(?:zip|tar|t[gx]z|tbz2?|tar[-\d ()]*\.(?:gz|bz2|xz))", re.IGNORECASE)
"""Browsers and course systems number a second file of one name, as in `bot.tar (1).gz`."""
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_BACKSLASH_IN_A_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\\")
_CHUNK = 1 << 20
_LISTED_MARK = b"PK\x01\x02"
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_UNICODE_PATH = 0x7075
_LINK = "is a link: hand in the file itself"
_SPECIAL = "is not an ordinary file"
_TAR_PROBLEMS = {
    **dict.fromkeys((tarfile.REGTYPE, tarfile.AREGTYPE, tarfile.CONTTYPE), ""),
    **dict.fromkeys((tarfile.SYMTYPE, tarfile.LNKTYPE), _LINK),
    tarfile.GNUTYPE_SPARSE: "is stored as a sparse file: hand in a zip",
}
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, ValueError, OverflowError),
)


@dataclass(frozen=True)
class UnpackLimits:
    """How much one submission may unpack to. An archive within it counts, and so does its content."""

    size: int = 200_000_000
    """In bytes, unpacked."""
    files: int = 5000
    """Folders count too."""
    depth: int = 20
    """Of folders within folders."""
    zips: int = 3
    """Of archives within archives."""


_OF_A_CLASS = UnpackLimits(size=2_000_000_000, files=20_000)


@dataclass(frozen=True)
class Member:
    """A file or folder, wherever it is kept. Until it has been written, its path may lead anywhere."""

    path: PurePosixPath
    open: Callable[[], IO[bytes]] | None = None
    """None for a folder."""
    size: int = 0
    executable: bool = False
    problem: str = ""
    """Why it cannot be taken, in words that follow its name."""


class Allowance:
    """Bounds the work of listing archives, in which litter counts: a tar is listed by decompressing it."""

    def __init__(self, limits: UnpackLimits) -> None:
        self._most_listed, self._most_bytes = 10 * limits.files, 5 * limits.size
        self._listed = self._bytes = 0

    def spend(self, name: str, listed: int, size: int = 0) -> None:
        self._listed += listed
        self._bytes += size
        if self._listed > self._most_listed:
            raise ArenaError(f"with {_shown(name)}, more than {self._most_listed:,} files are listed")
        if self._bytes > self._most_bytes:
            most = f"{self._most_bytes / 1e6:g} MB"
            raise ArenaError(f"with {_shown(name)}, the files come to more than {most}, litter included")


def archive_stem(name: str) -> str:
    """`ann` for `ann.zip` or `ann.tar.gz`, and nothing for a name that is no archive's."""
    return found[1] if (found := _ARCHIVE.fullmatch(name)) else ""


def is_archive(path: Path) -> bool:
    """Return whether a file is an archive to unpack.

    By name, as a model's weights or a .docx are zips too; and by content only if the name is silent.
    """
    return path.is_file() and (bool(archive_stem(path.name)) if path.suffix else zipfile.is_zipfile(path))


@contextmanager
def members(source: Path, allowance: Allowance | None = None) -> Iterator[Iterable[Member]]:
    """The files of a folder or an archive, or else the one file. Raises ArenaError.

    What is litter by its name is left out.
    """
    if source.is_dir():
        yield _in_folder(source, PurePosixPath())
    elif is_archive(source):
        with ExitStack() as files:
            yield _in_archive(source, allowance or Allowance(_OF_A_CLASS), files)
    else:
        yield on_disk(source)


def on_disk(path: Path) -> Iterable[Member]:
    """A file, or a folder and all that it holds, under its own name. Only the path itself may be a link."""
    place = PurePosixPath(composed(path.name))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a path that it may not look at.)
        return _in_folder(path, place)
    return [_file(Path(os.path.realpath(path)), place)]


def composed(name: str) -> str:
    """macOS keeps an accent apart from its letter, but source code that names the file does not."""
    return unicodedata.normalize("NFC", name)


def heaviest(weights: Iterable[tuple[PurePosixPath, int]]) -> str:
    """What to blame for a total: the deepest path with over half of it, or else the top one with the most."""
    totals = Counter[tuple[str, ...]]()
    total, inside, blamed = 0, [(path.parts, weight) for path, weight in weights], tuple[str, ...]()
    while inside := [each for each in inside if each[0][: len(blamed)] == blamed and each[0] != blamed]:
        totals.clear()
        for parts, weight in inside:
            totals[parts[: len(blamed) + 1]] += weight
        total = total or totals.total()
        ((place, most),) = totals.most_common(1)
        if blamed and 2 * most <= total:
            break
        blamed = place
    return _shown("/".join(blamed))


class Unpacker:
    """Writes members, and counts all that it writes against one set of limits."""

    def __init__(self, limits: UnpackLimits) -> None:
        self._limits = limits
        self._size = self._count = 0

    def write(self, files: Iterable[Member], folder: Path) -> None:
        """Write files into a folder. Raises ArenaError, and for anything but damage before it writes."""
        self._admit(files := list(files))
        for member in files:
            try:
                _write(member, folder / _CONTROL.sub("_", str(member.path)))
            except (FileExistsError, NotADirectoryError):
                raise ArenaError(f"there are two files called {_shown(member.path)}") from None
            except _DAMAGE:
                raise ArenaError(f"{_shown(member.path)} is damaged: make the archive again") from None
            except OSError as error:
                raise ArenaError(f"cannot unpack {_shown(member.path)}: {error.strerror or error}") from None

    def _admit(self, files: Sequence[Member]) -> None:
        limits, paths = self._limits, set[PurePosixPath]()
        if deep := next((each.path for each in files if len(each.path.parts) - 1 > limits.depth), None):
            raise ArenaError(f"{_shown(deep)} is more than {limits.depth} folders deep")
        for member in files:
            path = member.path
            # Windows drops the dots and spaces that end a name, and starts afresh at a drive letter.
            if any(not part.rstrip(". ") or PureWindowsPath(part).anchor for part in path.parts):
                raise ArenaError(f"the path {_shown(path)} leads outside the submission")
            if member.problem:
                raise ArenaError(f"{_shown(path)} {member.problem}")
            paths.update((path, *path.parents[:-1]))
            if self._count + len(paths) > limits.files:
                blamed = heaviest((each.path, 1) for each in files)
                raise ArenaError(f"with {blamed}, there are more than {limits.files:,} files and folders")
        self._count += len(paths)
        self._size += sum(member.size for member in files)
        if self._size > limits.size:
            blamed = heaviest((each.path, each.size) for each in files)
            raise ArenaError(f"with {blamed}, the files come to more than {limits.size / 1e6:g} MB")


def listed(files: Iterable[Member]) -> list[Member]:
    """Read a listing to its end, unless it is a folder's that has none in sight. Raises ArenaError."""
    allowance, found = Allowance(_OF_A_CLASS), []
    for member in files:
        allowance.spend("/".join(member.path.parts[:2]), 1)
        found.append(member)
    return found


def _write(member: Member, target: Path) -> None:
    (target.parent if member.open else target).mkdir(parents=True, exist_ok=True)
    if not member.open:
        return
    with member.open() as source, target.open("xb") as copy:
        left = member.size  # What was counted, whatever the file has grown to since.
        while left and (chunk := source.read(min(left, _CHUNK))):
            left -= copy.write(chunk)
    target.chmod(0o755 if member.executable else 0o644)


def _in_folder(folder: Path, place: PurePosixPath) -> Iterator[Member]:
    folders = [(folder, place)]
    while folders:
        folder, place = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
        except OSError as error:
            if not place.parts:
                raise ArenaError(f"cannot read {printable(str(folder))}: {error.strerror}") from None
            yield Member(place, problem=f"cannot be read: {error.strerror}")
            continue
        if place.parts:
            yield Member(place)
        for name, is_folder in entries:
            if is_litter(name):
                continue
            if is_folder:
                folders.append((folder / name, place / composed(name)))
            else:
                yield _file(folder / name, place / composed(name))


def _file(path: Path, place: PurePosixPath) -> Member:
    read = partial(FileIO, path)
    try:
        status = path.lstat()
    except OSError as error:
        return Member(place, read, problem=f"cannot be read: {error.strerror}")
    problem = "" if stat.S_ISREG(status.st_mode) else _LINK if stat.S_ISLNK(status.st_mode) else _SPECIAL
    return Member(place, read, status.st_size, bool(status.st_mode & stat.S_IXUSR), problem)


def _in_archive(path: Path, allowance: Allowance, stack: ExitStack) -> list[Member]:
    """Its content says which kind it is, as Windows' tar writes a tar under whatever name it is given."""
    kept, folders = list[Member](), {PurePosixPath()}
    try:
        file = stack.enter_context(path.open("rb"))
        head = file.read(tarfile.BLOCKSIZE)
        file.seek(0)
        is_zip = head[257:262] != b"ustar" and zipfile.is_zipfile(path) and not head.startswith(b"\x1f\x8b")
        for member in _in_zip(file, path.name, allowance) if is_zip else _in_tar(file, allowance):
            # Litter still shows that its folder is there, which may be all that shows a student.
            clean = PurePosixPath(*takewhile(lambda part: not is_litter(part), member.path.parts))
            if member.open and clean == member.path:
                kept.append(member)
            elif clean not in folders:
                folders.add(clean)
                kept.append(Member(clean))
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bz2 raise one with no number.
            raise ArenaError(f"cannot read {_shown(path.name)}: {error.strerror}") from None
        raise ArenaError(f"{_shown(path.name)} is damaged, cut short or not an archive") from None
    return kept


def _in_tar(file: BinaryIO, allowance: Allowance) -> Iterator[Member]:
    tar, end = Tar(file), 0
    for entry in tar.entries():
        path = _path(_decoded(entry.name, "cp437"))
        # A long name takes the memory of several files, and next to no room in the archive.
        allowance.spend(
            str(path), 1 + len(entry.name) // 200 + len(path.parts) // 20, entry.start + entry.size - end
        )
        end = entry.start + entry.size
        if entry.type == tarfile.DIRTYPE or not path.parts:
            yield Member(path)
        else:
            problem = _TAR_PROBLEMS.get(entry.type, _SPECIAL)
            yield Member(path, partial(tar.open, entry), entry.size, bool(entry.mode & stat.S_IXUSR), problem)


def _in_zip(file: BinaryIO, name: str, allowance: Allowance) -> Iterator[Member]:
    # zipfile builds its whole list at once, in many times the memory that the list takes on disk.
    allowance.spend(name, sum(chunk.count(_LISTED_MARK) for chunk in iter(partial(file.read, _CHUNK), b"")))
    archive = zipfile.ZipFile(file)
    names = {info: _stored_name(info) for info in archive.infolist()}
    # Shift-JIS gives itself away by a backslash as the second byte of a character.
    is_japanese = any(map(_BACKSLASH_IN_A_CHARACTER.search, names.values()))
    for info, stored in names.items():
        text, mode = _decoded(stored, "cp932" if is_japanese else "cp437"), info.external_attr >> 16
        path, problem = _path(text), ""
        if text.endswith(("/", "\\")) or stat.S_ISDIR(mode) or not path.parts:
            yield Member(path if text.strip("/\\") else PurePosixPath())
            continue
        if stat.S_ISLNK(mode):
            problem = _LINK
        elif info.flag_bits & _ENCRYPTED_FLAG:
            problem = "is encrypted: make the zip without a password"
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile puts no bound on the memory that the other methods take.
            problem = "is compressed in an unusual way: make the zip with the usual method, Deflate"
        yield Member(path, partial(archive.open, info), info.file_size, bool(mode & stat.S_IXUSR), problem)


def _stored_name(info: zipfile.ZipInfo) -> bytes:
    """The name in UTF-8 if the zip has it so, as WinRAR's and Info-ZIP's do in an extra field."""
    name, start = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_FLAG else "cp437"), 0
    while start + 4 <= len(info.extra):
        kind, size = struct.unpack_from("<HH", info.extra, start)
        field = info.extra[start + 4 : (start := start + 4 + size)]
        if kind == _UNICODE_PATH and field[5:] and field[1:5] == zlib.crc32(name).to_bytes(4, "little"):
            return field[5:]
    return name


def _decoded(name: bytes, code_page: str) -> str:
    """macOS and Linux write UTF-8, and do not say so."""
    for encoding in ("utf-8", code_page):
        with suppress(UnicodeDecodeError):
            return name.decode(encoding)
    return _BACKSLASH_IN_A_CHARACTER.sub(b"_", name).decode("cp437")


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(composed(name).replace("\\", "/"))  # PowerShell writes backslashes.


def _shown(path: PurePosixPath | str) -> str:
    return printable(shortened(str(path), 200))
