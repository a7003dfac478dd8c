"""From the bytes of a log, gzipped or not, to its lines."""

import codecs
import json
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO

GZIP_MAGIC = b"\x1f\x8b\x08"
MAX_LINE = 16 << 20
"""In bytes: more than the record of the longest match."""
MAX_SKIPPED = 128 << 20
"""The most text that is passed over in search of the next record. A small gzip can hold any amount."""

_BLOCK = 1 << 16
_PACKED_BLOCK = 1 << 12
"""Gzip packs a thousandfold at most, so this much unpacks to far less than `MAX_LINE`."""
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


class Lines:
    """The lines of a file from where it stands, in UTF-8 and without their newlines."""

    def __init__(self, file: IO[bytes], damaged: Callable[[str], None]) -> None:
        self._file = file
        self._damaged = damaged
        self.verbatim = True
        """False if the text had to be recoded, so that it can only be read from its start."""
        self.members: list[tuple[int, int]] = []
        """Where each gzip member so far starts: in the text, and in the file."""
        self.offset = self.checksum = 0
        """The size and CRC-32 of the text passed so far. A missing last newline is counted in."""
        self._blocks = self._text()

    def __iter__(self) -> Iterator[bytes]:
        """A line that is too long is reported, and given as an empty one."""
        pieces: list[bytes] = []
        size = 0
        for block in self._blocks:
            *ends, rest = block.split(b"\n") if b"\n" in block else [block]
            for end in ends:
                self._pass(end)
                self._pass(b"\n")
                if size:
                    self._keep(pieces, size, end)
                    end, pieces, size = b"".join(pieces), [], 0
                yield end
            self._pass(rest)
            size = self._keep(pieces, size, rest)
            if size > MAX_SKIPPED:
                self._damaged(f"the line goes on beyond {MAX_SKIPPED >> 20} MiB, so the rest is not read")
                return
        if size:
            self._pass(b"\n")
            yield b"".join(pieces)

    def skip(self, size: int) -> None:
        """Pass over `size` bytes of text."""
        while size:
            block = next(self._blocks, None)
            if block is None:
                self._pass(b"\n" if size == 1 else b"")
                return
            self._pass(block[:size])
            if len(block) > size:
                self._blocks = chain([block[size:]], self._blocks)
            size = max(size - len(block), 0)

    def _pass(self, text: bytes) -> None:
        self.offset += len(text)
        self.checksum = zlib.crc32(text, self.checksum)

    def _keep(self, pieces: list[bytes], size: int, piece: bytes) -> int:
        """Add to the pieces of a line that spans blocks, and return its new size."""
        if size + len(piece) <= MAX_LINE:
            pieces.append(piece)
        elif size <= MAX_LINE:
            pieces.clear()
            self._damaged(f"the line is longer than {MAX_LINE >> 20} MiB, so it is left out")
        return size + len(piece)

    def _text(self) -> Iterator[bytes]:
        head = self._file.read(_PACKED_BLOCK)
        blocks = iter(lambda: self._file.read(_BLOCK), b"")
        if head.startswith(GZIP_MAGIC):
            blocks = filter(None, self._gunzip(head))
            head = next(blocks, b"")
        blocks = chain([head], blocks)
        self.verbatim = json.detect_encoding(head) != "utf-16"
        return blocks if self.verbatim else map(str.encode, codecs.iterdecode(blocks, "utf-16", "replace"))

    def _gunzip(self, block: bytes) -> Iterator[bytes]:
        """Unpack with zlib, as the gzip module does not tell where each member starts."""
        size, position = 0, len(block)
        member = None
        while block:
            if member is None and (block := block.lstrip(b"\0")):
                member = zlib.decompressobj(_GZIP_FORMAT)
                self.members.append((size, position - len(block)))
            if member:
                try:
                    text = member.decompress(block)
                except zlib.error:
                    break
                yield text
                size, block = size + len(text), member.unused_data
                member = None if member.eof else member
            if not block:
                block = self._file.read(_PACKED_BLOCK)
                position += len(block)
        if member:
            self._damaged("the gzip data is cut short or corrupt, so the rest is not read")
