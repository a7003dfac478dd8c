from random import Random

import pytest

from arena.core.protocol.framing import LineReader
from tests.support.lobby import noise, pieces


def read(chunks, limit=64):
    reader = LineReader(limit)
    lines = [line for chunk in chunks for line in reader.feed(chunk)] + reader.finish()
    return lines, reader.failure and reader.failure.code


@pytest.mark.parametrize(
    ("data", "lines", "failure"),
    [
        (b"A\n\nB", ["A", "", "B"], None),
        (b"\xef\xbb\xbfA\r\n", ["A\r"], None),
        (b"\xff\xfb\x1f\xff\xfb\x20\xff\xfd\x03A\n", ["A"], None),
        (b"\xff\xfd\nA\n", ["A"], None),
        (b"\xff\xfa\x1f\x00\x50\x00\x18\xff\xf0A\r\n", ["A\r"], None),
        (b"A\xff\xfa\x1f\x00\n\r\0\xff\xff\xff\xf0B\n", ["AB"], None),
        (b"A\r\0B\r\0", ["A\r", "B\r"], None),
        (b"\bAx\bBxy\x7f\x7fC\xc3\xa9\bDx\xff\xf7\n", ["ABCD"], None),
        (b"\xff\xfd\x06" * 22, [], "line-too-long"),
        (b"caf\xc3\xa9\ncaf\xe9\n", ["café", "caf\ufffd"], None),
        (b"x" * 64 + b"\r\n", ["x" * 64 + "\r"], None),
        (b"A\n" + b"x" * 65 + b"\nB\n", ["A"], "line-too-long"),
        (b"\x16\x03\x01\n", [], "not-arena"),
        (b"\xff\xfe" + "HELLO a\n".encode("utf-16-le"), [], "bad-encoding"),
        (b"A\n\xfe\xff" + "HELLO a\n".encode("utf-16-be"), ["A"], "bad-encoding"),
    ],
)
def test_bytes_give_the_same_lines_wherever_they_are_cut(data, lines, failure):
    assert read([data]) == read([bytes([byte]) for byte in data]) == (lines, failure)
    for cut in range(1, len(data)):
        assert read([data[:cut], data[cut:]]) == (lines, failure)


@pytest.mark.parametrize("size", [1, 2, 4, 100])
def test_each_request_for_a_telnet_option_is_refused_once_without_waiting_for_a_newline(size):
    data, reader = b"\xff\xfb\x1f\xff\xfc\x01\xff\xfe\x01A\n\xff\xf4\xff\xfd\x06", LineReader(64)
    for start in range(0, len(data), size):
        reader.feed(data[start : start + size])
    assert reader.owed == b"\xff\xfe\x1f\xff\xfc\x06"


def test_no_bytes_crash_the_reader_and_splitting_changes_nothing():
    rng, failures = Random(1), set()
    for _ in range(3000):
        data = noise(rng)
        whole = read([data])
        assert read(pieces(data, rng)) == whole, data
        failures.add(whole[1])
    assert failures == {None, "line-too-long", "bad-encoding", "not-arena"}
