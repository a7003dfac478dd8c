"""The files in a folder or a zip, listed alike, and written out within limits."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import FileIO
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from arena.errors import ArenaError
from arena.text import printable, shortened

_LITTER = re.compile(
    r"__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini|Icon\r|\._.*"  # What file managers leave,
    r"|\.(idea|vscode|vs|ipynb_checkpoints)|.*(~|\.sw[op])|#.*#|\.#.*|~\$.*"  # editors,
    r"|\.(git|hg|svn|bin|\w+_cache)|__pycache__|\.?venv",  # and tools.
    re.IGNORECASE,
)
_CHUNK = 1 << 20
_MOST_LISTED = 200_000
_LISTED_MARK = b"PK\x01\x02"
_ENCRYPTED_FLAG = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


@dataclass(frozen=True)
class UnpackLimits:
    """For one submission. Each zip within it counts, and so does what comes out of that."""

    size: int = 200_000_000
    """In bytes, unpacked."""
    files: int = 5000
    """Folders count too."""
    depth: int = 20
    """Of folders within folders."""
    zips: int = 3
    """Of zips within zips."""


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


def is_zip(path: Path) -> bool:
    """By name, as a model's weights or a .docx are zips too; and by content only if the name is silent."""
    return path.is_file() and (path.suffix.lower() == ".zip" if path.suffix else zipfile.is_zipfile(path))


@contextmanager
def members(source: Path) -> Iterator[Iterable[Member]]:
    """The files of a folder or a zip, without litter, or else the one file. Raises ArenaError."""
    if source.is_dir():
        yield _in_folder(source, PurePosixPath())
    elif is_zip(source):
        with _open_zip(source) as archive:
            yield _in_zip(archive)
    else:
        yield on_disk(source)


def on_disk(path: Path) -> Iterable[Member]:
    """A file, or a folder and all that it holds, under its own name. Only the path itself may be a link."""
    place = PurePosixPath(composed(path.name))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a path that it may not look at.)
        return _in_folder(path, place)
    return [_file(Path(os.path.realpath(path)), place)]


class Unpacker:
    """Writes members, and counts all that it writes against one set of limits."""

    def __init__(self, limits: UnpackLimits) -> None:
        self._limits = limits
        self._size = 0
        self._paths: set[Path] = set()

    def write(self, files: Iterable[Member], folder: Path) -> None:
        """Raises ArenaError, and for anything but damage does so before it writes a byte."""
        for member in [self._admit(member, folder) for member in files]:
            try:
                _write(member, folder / member.path)
            except (FileExistsError, NotADirectoryError):
                raise ArenaError(f"there are two files called {_shown(member.path)}") from None
            except _DAMAGE:
                raise ArenaError(f"{_shown(member.path)} is damaged in the zip: make the zip again") from None
            except OSError as error:
                raise ArenaError(f"cannot unpack {_shown(member.path)}: {error.strerror or error}") from None

    def _admit(self, member: Member, folder: Path) -> Member:
        limits, path = self._limits, member.path
        # Windows drops the dots and spaces that end a name, and starts afresh at a drive letter.
        if any(not part.rstrip(". ") or PureWindowsPath(part).anchor for part in path.parts):
            raise ArenaError(f"the path {_shown(path)} leads outside the submission")
        if member.problem:
            raise ArenaError(f"{_shown(path)} {member.problem}")
        if len(path.parts) - 1 > limits.depth:
            raise ArenaError(f"{_shown(path)} is more than {limits.depth} folders deep")
        self._paths.update(folder / place for place in (path, *path.parents[:-1]))
        if len(self._paths) > limits.files:
            raise ArenaError(f"there are more than {limits.files:,} files and folders")
        self._size += member.size
        if self._size > limits.size:
            raise ArenaError(f"with {_shown(path)}, the files come to more than {limits.size / 1e6:g} MB")
        return member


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
    problem = "" if stat.S_ISREG(status.st_mode) else _not_plain(status.st_mode)
    return Member(place, read, status.st_size, bool(status.st_mode & stat.S_IXUSR), problem)


def _open_zip(path: Path) -> zipfile.ZipFile:
    name = _shown(path.name)
    try:
        # zipfile builds its whole list at once, in many times the memory that the list takes on disk.
        with path.open("rb") as file:
            listed = sum(chunk.count(_LISTED_MARK) for chunk in iter(partial(file.read, _CHUNK), b""))
        if listed > _MOST_LISTED:
            raise ArenaError(f"{name} lists more than {_MOST_LISTED:,} files")
        try:
            return zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS writes it, and does not say so.
        except UnicodeDecodeError:
            return zipfile.ZipFile(path)
    except _DAMAGE:
        raise ArenaError(f"{name} is damaged, cut short or not a zip") from None
    except OSError as error:
        raise ArenaError(f"cannot read {name}: {error.strerror}") from None


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Member]:
    folders = {PurePosixPath()}
    for info in archive.infolist():
        member = _zipped(archive, info)
        # Litter still shows that its folder is there, which may be all that shows a student.
        path = PurePosixPath(*takewhile(lambda part: not is_litter(part), member.path.parts))
        if member.open and path == member.path:
            yield member
        elif path not in folders:
            folders.add(path)
            yield Member(path)


def _zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member:
    name = composed(info.filename).replace("\\", "/")  # PowerShell writes backslashes.
    mode = info.external_attr >> 16
    path = PurePosixPath(name)
    if name.endswith("/") or stat.S_ISDIR(mode) or not path.parts:
        return Member(path if name.strip("/") else PurePosixPath())
    problem = ""
    if stat.S_ISLNK(mode):
        problem = _not_plain(mode)
    elif info.flag_bits & _ENCRYPTED_FLAG:
        problem = "is encrypted: make the zip without a password"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no bound on the memory that the other methods take.
        problem = "is compressed in an unusual way: make the zip with the usual method, Deflate"
    return Member(path, partial(archive.open, info), info.file_size, bool(mode & stat.S_IXUSR), problem)


def _not_plain(mode: int) -> str:
    return "is a link: hand in the file itself" if stat.S_ISLNK(mode) else "is not an ordinary file"


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def composed(name: str) -> str:
    """macOS keeps an accent apart from its letter, but source code that names the file does not."""
    return unicodedata.normalize("NFC", name)


def _shown(path: PurePosixPath | str) -> str:
    return printable(shortened(str(path), 200))
