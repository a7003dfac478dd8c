"""From the bytes of a log, gzipped or not, in UTF-8 or UTF-16, to lines of UTF-8."""

import codecs
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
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
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Lines:
    """The lines of a file from where it stands, without their newlines.

    Python's gzip module stops at the first damage and hides where members start, so zlib is used directly.
    """

    def __init__(self, file: IO[bytes], damaged: Callable[[str], None]) -> None:
        self._file = file
        self._damaged = damaged
        self.ended = True
        """False once a last line without a newline has been given."""
        self.verbatim = True
        """False if the text had to be recoded or patched up, so that it can only be read from its start."""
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
            self.ended = False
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
        head, blocks = _peek(iter(lambda: self._file.read(_BLOCK), b""))
        if head.startswith(GZIP_MAGIC):
            head, blocks = _peek(filter(None, self._gunzip(blocks)))
        if not head.startswith(_UTF16_MARKS):
            return blocks
        self.verbatim = False
        return (text.encode() for text in codecs.iterdecode(blocks, "utf-16", "replace"))

    def _gunzip(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        member = None
        lost = False
        text_offset = file_offset = 0
        for block in _cut(blocks, _PACKED_BLOCK):
            file_offset += len(block)
            while block:
                if member is None:
                    block = block[_next_member(block) :] if lost else block.lstrip(b"\0")
                    if not block:
                        break
                    member = zlib.decompressobj(_GZIP_FORMAT)
                    self.members.append((text_offset, file_offset - len(block)))
                before = member.copy()
                try:
                    text = member.decompress(block)
                except zlib.error:
                    if not lost:
                        yield _before_damage(before, block) + b"\n"
                        self._damaged("the gzip data is corrupt here, so some records may be lost or altered")
                    member, block, lost, self.verbatim = None, block[1:], True, False
                    continue
                yield text
                text_offset += len(text)
                block, lost = member.unused_data, lost and not text
                if member.eof:
                    member = None
        if member and not lost:
            self._damaged("the gzip data stops short, so the records after this are lost")


def _peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = next(blocks, b"")
    return head, chain([head], blocks)


def _cut(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    return (block[start : start + size] for block in blocks for start in range(0, len(block), size))


def _next_member(block: bytes) -> int:
    """Where a member may start, even if the block ends within its first bytes."""
    found = block.find(GZIP_MAGIC)
    if found >= 0:
        return found
    return len(block) - max(size for size in range(len(GZIP_MAGIC)) if block.endswith(GZIP_MAGIC[:size]))


def _before_damage(member: "zlib._Decompress", block: bytes) -> bytes:
    """zlib returns nothing from a call that fails, so feed it byte by byte."""
    text = bytearray()
    with suppress(zlib.error):
        for at in range(len(block)):
            text += member.decompress(block[at : at + 1])
    return bytes(text)
