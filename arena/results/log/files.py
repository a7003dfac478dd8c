"""Where logs lie on disk, what they are called, and gzipping a finished one."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from arena.errors import UsageError
from arena.results.log.disk import sync_folder, write_whole

Source = str | Path
"""A file, a .gz file, a data folder, or `-` for standard input."""

STDIN = "-"
MATCHES = "matches"
VOIDS = "voids.jsonl"
DAILY_NAME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)-(?P<number>\d{3,})\.jsonl(?:\.gz)?")

_BLOCK = 1 << 20
_MEMBER_BYTES = 1 << 17
"""Each member can be unpacked alone, so one record is quick to reach."""


def log_files(source: Source) -> list[Path]:
    """The files of a source, oldest first. A file that is being gzipped is listed once."""
    path = Path(source)
    if not path.is_dir():
        if str(source) != STDIN and not path.exists() and not gzipped(path).exists():
            raise UsageError(f"there is no log file or data folder {source}")
        return [path]
    folder = path / MATCHES if (path / MATCHES).is_dir() else path
    try:
        # One pass can miss a file whose name changes meanwhile; two cannot.
        found = {file for _ in range(2) for file in folder.iterdir() if _is_log(file.name)}
    except OSError as error:
        raise UsageError(f"cannot read {folder}: {error.strerror}") from None
    packed = {file for file in found if gzipped(file) in found and is_packed(file)}
    return sorted(found - packed, key=_natural_order)


def all_log_files(sources: Iterable[Source]) -> list[Path]:
    """The files of several sources, each once."""
    return list({path.resolve(): path for source in sources for path in log_files(source)}.values())


def open_log(path: Path) -> BinaryIO:
    """The file, or its .gz if it has been gzipped since it was listed. Raises OSError."""
    with suppress(FileNotFoundError):
        return path.open("rb")
    return gzipped(path).open("rb")


def gzipped(path: Path) -> Path:
    return path.with_name(path.name + ".gz")


def is_packed(path: Path) -> bool:
    """Whether the .gz beside a file holds all that the file does, or has replaced it."""
    try:
        with gzip.open(gzipped(path)) as packed, suppress(FileNotFoundError), path.open("rb") as plain:
            while block := plain.read(_BLOCK):
                if packed.read(len(block)) != block:
                    return False
    except (OSError, EOFError, zlib.error):
        return False
    return True


def without_folder(text: str, data: Path) -> str:
    """Take the data folder's path out of a message that is for anybody but the host."""
    return text.replace(f"{data}{os.sep}", "").replace(str(data), "the data folder")


def _is_log(name: str) -> bool:
    return name.lower().endswith((".jsonl", ".jsonl.gz")) and not name.startswith(".") and name != VOIDS


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def pack(path: Path) -> None:
    """Replace a file by its .gz. After a kill or an OSError at any point, nothing is lost: call it again."""
    target = gzipped(path)
    if not is_packed(path):
        if target.exists():  # Another log of the same name, copied in from elsewhere.
            names = (target.with_name(f"{path.stem}-other{number}.jsonl.gz") for number in count(1))
            target.rename(next(name for name in names if not name.exists()))
        for draft in path.parent.glob(f".{target.name}.*tmp"):  # Left by a kill.
            draft.unlink()
        write_whole(target, _compressed(path), path.stat().st_mode & 0o666, sync=True)
    sync_folder(path.parent)
    path.unlink()


def _compressed(path: Path) -> Iterator[bytes]:
    with path.open("rb") as plain:
        while text := plain.read(_MEMBER_BYTES) + plain.readline():
            yield gzip.compress(text, compresslevel=6, mtime=0)
