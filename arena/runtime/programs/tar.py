"""Reading a tar archive, plain or compressed, in bounded memory.

`tarfile` parses each header here, but does not walk the archive: it would read an extended header or a
sparse file's map of any size into memory, and would give xz whatever memory the archive asks for.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

_BLOCK = tarfile.BLOCKSIZE
_CHUNK = 1 << 16
_XZ_MEMORY = 80 << 20
"""`xz -9` needs 65 MB."""
_EXTENSIONS = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_MOST_EXTENSIONS = 3
_PAX_PATH = re.compile(rb"(?m)^(\d{1,5}) (?:path|GNU\.sparse\.name)=")
"""A record begins with its own length."""


@dataclass(frozen=True)
class Entry:
    name: bytes
    type: bytes
    """One of `tarfile`'s, such as REGTYPE."""
    mode: int
    start: int
    """Where its content is, in the archive once that is decompressed."""
    size: int


class Tar:
    """An open archive. Damage raises TarError, EOFError, OSError or the decompressor's own error."""

    def __init__(self, file: BinaryIO) -> None:
        magic = file.read(10)
        file.seek(0)
        self._stream: BinaryIO | io.BufferedIOBase | _Xz = file
        if magic.startswith(b"\x1f\x8b"):
            self._stream = gzip.GzipFile(fileobj=file)
        elif re.match(rb"BZh\d1AY&SY", magic):
            self._stream = bz2.BZ2File(file)
        elif magic.startswith(b"\xfd7zXZ"):
            self._stream = _Xz(file)

    def entries(self) -> Iterator[Entry]:
        """Yield each before its content is passed over, so that the caller can stop at one that is huge."""
        position, extensions = 0, list[tuple[bytes, bytes]]()
        while any(block := self.read(position, _BLOCK)):
            header = tarfile.TarInfo.frombuf(block, "latin-1", "strict")
            start, size = position + _BLOCK, 0 if header.isdir() or header.islnk() else header.size
            position = start + size + -size % _BLOCK
            is_extension = header.type in _EXTENSIONS
            if size < 0 or (is_extension and (size > _CHUNK or len(extensions) == _MOST_EXTENSIONS)):
                raise tarfile.ReadError
            if is_extension:
                extensions.append((header.type, self.read(start, size)))
                continue
            name, kind = header.name.encode("latin-1"), header.type
            for extension, text in extensions:
                if extension == tarfile.GNUTYPE_LONGNAME:
                    name = text.partition(b"\0")[0]
                elif extension == tarfile.XHDTYPE:
                    if found := _PAX_PATH.search(text):
                        name = text[found.end() : found.start() + int(found[1]) - 1]
                    kind = tarfile.GNUTYPE_SPARSE if b" GNU.sparse." in text else kind
            extensions.clear()
            yield Entry(name, kind, header.mode, start, size)
        self._stream.read(16 * _CHUNK)  # Past the padding, a compressed stream checks its sum.

    def open(self, entry: Entry) -> BinaryIO:
        """Open an entry's content. Entries are quickest to read in the order of the archive."""
        return io.BufferedReader(_Content(self, entry))

    def read(self, position: int, size: int) -> bytes:
        self._stream.seek(position)
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError
        return data


class _Content(io.RawIOBase):
    def __init__(self, tar: Tar, entry: Entry) -> None:
        self._tar, self._position, self._end = tar, entry.start, entry.start + entry.size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size = min(len(buffer), self._end - self._position)
        buffer[:size] = self._tar.read(self._position, size)
        self._position += size
        return size


class _Xz:
    """As `lzma.LZMAFile`, which takes no limit on memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._rewind()

    def _rewind(self) -> None:
        self._position = self._file.seek(0)
        self._state = lzma.LZMADecompressor(memlimit=_XZ_MEMORY)

    def seek(self, position: int) -> None:
        if position < self._position:
            self._rewind()
        while self.read(min(position - self._position, _CHUNK)):
            pass

    def read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size and not self._state.eof:
            packed = self._file.read(_CHUNK) if self._state.needs_input else b""
            if self._state.needs_input and not packed:
                raise EOFError
            data += self._state.decompress(packed, size - len(data))
        self._position += len(data)
        return bytes(data)
