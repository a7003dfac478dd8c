"""The stdin and stdout of a child that is a part of the arena, kept for it and its parent alone."""

import os
from contextlib import suppress

import trio

STDOUT_CLAIMED = b"\0arena\0"
"""What a child prints before this, as a `sitecustomize` may, is not meant for its parent."""


def claim_stdout() -> int:
    """In a child: a descriptor that alone leads to the parent. Whatever else is printed goes to stderr."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    with suppress(OSError):  # If the parent has gone, the child's next write says so too.
        os.write(descriptor, STDOUT_CLAIMED)
    return descriptor


def claim_stdin() -> int:
    """In a child: a descriptor that alone comes from the parent, for a thread to wait on.

    On Windows, loading a library such as numpy inspects stdin, and hangs while a thread is reading that.
    """
    descriptor = os.dup(0)
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    return descriptor


def write_fully(descriptor: int, data: bytes) -> None:
    """In a child. Raises OSError once the parent has gone."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


async def until_claimed(pipes: trio.abc.ReceiveStream) -> bytes | None:
    """In the parent: what the child printed before `claim_stdout`. None if it ended first."""
    heard = bytearray()
    while not heard.endswith(STDOUT_CLAIMED):
        if not (byte := await pipes.receive_some(1)):
            return None
        heard += byte
    return bytes(heard.removesuffix(STDOUT_CLAIMED))
