"""A target whose seeds are refused at the door would fuzz nothing but the door."""

import sys
from random import Random

import pytest

from arena.core.referee.match import Match
from arena.site.archive import Archive
from tests.fuzz import files, site, wire
from tests.fuzz.targets import SEEDS
from tests.support.lobby import noise


def read(target):
    return [target(seed) for seed in SEEDS[target]]


def test_the_seeds_of_the_wire_are_played():
    assert [moves[0] for moves in read(wire.lines)] == ["bid", "reroll", "claim", "bid"]
    assert set.union(*read(wire.client)) >= {"MATCH", "ROUND", "TURN", "MOVE", "REVEAL", "END", "POOL"}
    assert [picked[-1] for picked in read(wire.stdout)] == ["BID 2 3 id=2", "RAISE id=5"]


def test_the_seeds_of_the_websocket_are_played():
    assert read(wire.websocket) == [
        ["MOVE", "ENTRY", "ENTRY", "OK", "PONG"],
        ["LEFT", "END", "DONE", "QUEUED"],
    ]


def test_no_damage_to_a_websockets_bytes_upsets_the_server():
    rng, answered = Random(1), 0
    for seed in SEEDS[wire.websocket] * 150:
        data = bytearray(seed)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 1)] = rng.choice(
                [rng.randbytes(1), wire.FRAME_CUT, noise(rng, 3), b""]
            )
        answered += bool(wire.websocket(bytes(data)))
    assert 100 < answered < 300


def test_the_seeds_of_users_files_are_understood():
    assert read(files.log) == [1, 1, 1, 1, 1, 1, 0]
    assert read(files.config) == [["final", "cup"]]
    assert [names[0] for names in read(files.class_list)] == ["alee", "Zoë Müller", "ann", "ann", "ann"]
    mains = ["main.py", "A.java", "run", "b.py", "main.c", "bot.js", "a.js", "src/b/c.py"]
    assert [each[1] for each in read(files.archive)] == mains
    assert (read(files.rubric), read(files.gradebook)) == ([[False, True]], [2, 1, 1])


@pytest.mark.parametrize("target", [files.rubric, files.gradebook])
def test_a_damaged_file_of_the_staffs_is_read_or_refused(target):
    rng, understood = Random(1), 0
    awkward = [bytes([byte]) for byte in b'",;\t\r\n\0\xff[]=.-e9 '] + [b"", b"nan", b"9" * 400, "²".encode()]
    for _ in range(400):
        data = bytearray(rng.choice(SEEDS[target]))
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data))
            data[start : start + rng.randint(0, 4)] = rng.choice(awkward)
        understood += bool(target(bytes(data)))
    assert 0 < understood < 400


def test_the_seeds_of_the_site_are_answered():
    assert set(read(site.pages)) == {200, 206}
    assert read(site.folder) == [[200] * len(pages) for pages in site.PAGES.values()]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes uploads")
def test_the_seeds_of_owners_are_carried_out():
    assert read(site.owners) == [[200, 200, 200], [303, 200, 200], [200, 303, 303], [303, 200]]


def test_a_bug_that_the_server_contains_is_still_a_finding(monkeypatch):
    monkeypatch.setattr(Match, "play", lambda *_: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        read(wire.lines)


def test_a_bug_behind_a_page_is_a_finding(monkeypatch):
    monkeypatch.setattr(Archive, "pool", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read(site.pages)
