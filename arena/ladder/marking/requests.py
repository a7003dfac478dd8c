"""What the server and the child that marks for it ask of each other."""

from pathlib import Path

from arena.results.marks import Mark
from arena.runtime.channel import Request


class MarkLadder(Request[list[tuple[Mark, bytes]]], frozen=True):
    """Mark by the stored rubric. Each mark comes with its packed feedback."""

    data: Path


class Progress(Request[None], frozen=True):
    """From the child."""

    status: str
    remark: str = ""
