"""From the bytes of a log, gzipped or not, in UTF-8 or UTF-16, to lines of UTF-8."""

import codecs
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

GZIP_MAGIC = b"\x1f\x8b\x08"

_BLOCK = 1 << 16
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Lines:
    """The lines of a file from where it stands, without their newlines.

    Python's gzip module stops at the first damage and hides where members start, so zlib is used directly.
    """

    def __init__(self, file: BinaryIO, damaged: Callable[[str], None]) -> None:
        self._file = file
        self._damaged = damaged
        self.ended = True
        """False once a last line without a newline has been given."""
        self.verbatim = True
        """False if the text had to be recoded or patched up, so that it can only be read from its start."""
        self.members: list[tuple[int, int]] = []
        """Where each gzip member so far starts: in the text, and in the file."""
        self._blocks = self._text()

    def __iter__(self) -> Iterator[bytes]:
        rest = b""
        for block in self._blocks:
            lines = block.split(b"\n")
            lines[0] = rest + lines[0]
            rest = lines.pop()
            yield from lines
        if rest:
            self.ended = False
            yield rest

    def skip(self, size: int) -> int:
        """Pass over `size` bytes of text, and return their CRC-32. A missing last newline is counted in."""
        checksum = 0
        while size:
            block = next(self._blocks, None)
            if block is None:
                return zlib.crc32(b"\n", checksum) if size == 1 else checksum
            checksum = zlib.crc32(block[:size], checksum)
            if len(block) > size:
                self._blocks = chain([block[size:]], self._blocks)
            size = max(size - len(block), 0)
        return checksum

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
        for block in blocks:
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


def _next_member(block: bytes) -> int:
    found = block.find(GZIP_MAGIC)
    return found if found >= 0 else len(block)


def _before_damage(member: "zlib._Decompress", block: bytes) -> bytes:
    """zlib returns nothing from a call that fails, so feed it byte by byte."""
    text = bytearray()
    with suppress(zlib.error):
        for at in range(len(block)):
            text += member.decompress(block[at : at + 1])
    return bytes(text)
