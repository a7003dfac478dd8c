"""Gzipping a finished log file."""

import gzip
import os
from itertools import count
from pathlib import Path

from arena.records.disk import sync_folder
from arena.records.files import gzipped, is_packed

_MEMBER_BYTES = 1 << 19
"""Each member can be unpacked alone, so one record is quick to reach and damage does not spread."""


def pack(path: Path) -> None:
    """Replace a file by its .gz. After a kill or an OSError at any point, nothing is lost: call it again."""
    target = gzipped(path)
    if not is_packed(path):
        if target.exists():  # Another log of the same name, copied in from elsewhere.
            names = (target.with_name(f"{path.stem}-other{number}.jsonl.gz") for number in count(1))
            target.rename(next(name for name in names if not name.exists()))
        draft = path.with_name(f".{target.name}.tmp")
        try:
            _compress(path, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    sync_folder(path.parent)
    path.unlink()


def _compress(source: Path, target: Path) -> None:
    with source.open("rb") as plain, target.open("wb") as packed:
        while text := plain.read(_MEMBER_BYTES) + plain.readline():
            packed.write(gzip.compress(text, compresslevel=6, mtime=0))
        packed.flush()
        os.fsync(packed.fileno())
