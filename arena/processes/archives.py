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
    """A file, wherever it is kept. Until it has been written, its path may lead anywhere."""

    path: PurePosixPath
    open: Callable[[], IO[bytes]]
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
            found = (_zipped(archive, info) for info in archive.infolist())
            yield (member for member in found if member and not any(map(_is_litter, member.path.parts)))
    else:
        yield [_on_disk(source.resolve(), PurePosixPath(_composed(source.name)))]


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
    target.parent.mkdir(parents=True, exist_ok=True)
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
            yield Member(place, partial(FileIO, folder), problem=f"cannot be read: {error.strerror}")
            continue
        for name, is_folder in entries:
            if _is_litter(name):
                continue
            if is_folder:
                folders.append((folder / name, place / _composed(name)))
            else:
                yield _on_disk(folder / name, place / _composed(name))


def _on_disk(path: Path, place: PurePosixPath) -> Member:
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


def _zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member | None:
    """None for a folder."""
    name = _composed(info.filename).replace("\\", "/")  # PowerShell writes backslashes.
    mode = info.external_attr >> 16
    path = PurePosixPath(name)
    if name.endswith("/") or stat.S_ISDIR(mode) or not path.parts:
        return None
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


def _is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def _composed(name: str) -> str:
    """macOS keeps an accent apart from its letter, but source code that names the file does not."""
    return unicodedata.normalize("NFC", name)


def _shown(path: PurePosixPath | str) -> str:
    return printable(shortened(str(path), 200))
