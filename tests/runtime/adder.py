"""A child for the tests of the channel."""

import os
from pathlib import Path

import trio

from arena.errors import UsageError
from arena.runtime.channel import Handlers, Request
from arena.runtime.children import answer_parent


class Add(Request[int], frozen=True):
    numbers: list[int]


class Echo(Request[tuple[Path, bytes]], frozen=True):
    path: Path
    content: bytes


class Fail(Request[None], frozen=True):
    how: str


class Progress(Request[None], frozen=True):
    step: int


def handlers(parent):
    def add(request: Add):
        print("stray text")
        assert os.read(0, 1) == b""  # Nothing is left there for a library to wait on.
        for step in request.numbers:
            parent.tell(Progress(step))
        return sum(request.numbers)

    def echo(request: Echo):
        return request.path, request.content

    async def fail(request: Fail):
        if request.how == "usage":
            raise UsageError("no such thing", "in detail")
        if request.how == "exit":
            os._exit(3)
        await trio.sleep({"hang": 1000}[request.how])

    return Handlers(add, echo, fail)


if __name__ == "__main__":
    answer_parent(handlers)
