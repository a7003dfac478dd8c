"""A target whose seeds are refused at the door would fuzz nothing but the door."""

import sys

import pytest

from arena.core.referee.match import Match
from arena.site.archive import Archive
from tests.fuzz import files, site, wire
from tests.fuzz.targets import SEEDS


def read(target):
    return [target(seed) for seed in SEEDS[target]]


def test_the_seeds_of_the_wire_are_played():
    assert [moves[0] for moves in read(wire.lines)] == ["bid", "reroll", "claim", "bid"]
    assert set.union(*read(wire.client)) >= {"MATCH", "ROUND", "TURN", "MOVE", "REVEAL", "END", "POOL"}
    assert [picked[-1] for picked in read(wire.stdout)] == ["BID 2 3 id=2", "RAISE id=5"]


def test_the_seeds_of_users_files_are_understood():
    assert read(files.log) == [1, 1, 1, 1, 1, 1, 0]
    assert read(files.config) == [["final", "cup"]]
    assert [names[0] for names in read(files.class_list)] == ["alee", "zoe.muller", "ann", "ann", "ann"]
    mains = ["main.py", "A.java", "run", "main.c", "bot.js", "a.js", "src/b/c.py"]
    assert [found[1] for found in read(files.archive)] == mains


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
