"""A crowd that does everything at the worst moment."""

from random import Random

import pytest

from arena.core.protocol.lines import parse_line
from arena.core.referee.rerun import verify
from tests.support.lobby import Hall, noise, pool

POOLS = [
    pool("classic,start_dice=2", move_ms=100, bank_ms=300),
    pool("tavern,start_dice=2,reveal=one-by-one", name="tavern", seats=4, move_ms=300, bank_ms=0),
    pool("stacked,start_dice=2", name="stacked", seats=3, coach=True),
    pool("common-hand", name="common", seats=3, coach=True, move_ms=None),
]
MOVES = ["RAISE"] * 4 + ["LIAR"] * 4 + ["EXACT", "ACCEPT", "REROLL keep=-", "REROLL 3 6 keep=6", "BID 2 3"]


class Crowd:
    def __init__(self, seed):
        self.rng = Random(seed)
        self.hall = Hall(*POOLS, sign_in_s=5)
        self.peers = []
        self.checked = {}
        self.playing = {}

    def step(self):
        rng, hall = self.rng, self.hall
        here = [peer for peer in self.peers if not peer.client.closed]
        name, roll = rng.choice(POOLS).name, rng.random()
        if roll < 0.06 or len(here) < 4:
            number = rng.randrange(10)
            self.peers.append(peer := hall.connect())
            peer.send(rng.choice(["PING", f"WATCH {name}"]))
            if rng.random() < 0.9:
                secret = "s" if number % 3 else "-"
                peer.send(f"HELLO bot{number} secret={secret} tables={rng.randint(1, 3)}\nPLAY {name}")
        elif roll < 0.7 and (movers := [peer for peer in here if peer.turn]):
            rng.choice(movers).move(rng.choice(MOVES))
        elif roll < 0.78:
            hall.wait(0.4, step=0.2)
        elif roll < 0.8:
            hall.disk_full = rng.random() < 0.25
        elif roll < 0.82:
            rng.choice(here).hang_up()
        elif roll < 0.85:
            rng.choice(here).send(noise(rng, 8) + b"\n")
        else:
            match = rng.choice([*hall.lobby.tables.live, "none"])
            lines = [f"PLAY {name}", f"PLAY {name} matches=2", f"RESIGN match={match}", f"WATCH {match}"] * 2
            rng.choice(here).send(rng.choice([*lines, "STOP", "QUIT", "UNWATCH", f"WATCH {name} matches=2"]))
        for peer in self.peers:
            self.check(peer)
        tables = hall.lobby.tables
        assert set(tables.turns.values()) == {t for t in tables.live.values() if not t.match.game.over}

    def check(self, peer):
        peer.read()
        playing = self.playing.setdefault(peer, set())
        for place in range(self.checked.get(peer, 0), len(peer.text)):
            text = peer.text[place]
            assert text.isascii()
            assert text.isprintable()
            assert not (place and peer.text[place - 1].startswith("BYE"))
            line = parse_line(text)
            match = line.keys.get("match")
            if line.verb == "MATCH" and line.keys["seat"] != "-":
                assert match not in playing
                playing.add(match)
            elif line.verb in ("MOVE", "REVEAL"):
                assert text != peer.text[place - 1]
            elif line.verb == "TURN":
                assert match in playing
            elif line.verb == "OUT":
                playing.remove(match)
            elif line.verb == "END":
                assert match in [record.match for record in self.hall.records]
                playing.discard(match)
            elif line.verb == "DONE":
                assert not playing
        self.checked[peer] = len(peer.text)
        if not peer.client.closed:
            assert playing == set(peer.client.seats)
            assert playing or not peer.client.stopping


@pytest.mark.parametrize("seed", range(12))
def test_a_crowd_breaks_nothing_and_leaves_nothing_behind(seed, caplog):
    crowd = Crowd(seed)
    hall, lobby = crowd.hall, crowd.hall.lobby
    for _ in range(700):
        crowd.step()
    hall.disk_full = False
    for peer in crowd.peers:
        peer.hang_up()
    hall.wait(100, step=1)

    assert not caplog.records
    started = {keys["match"] for peer in crowd.peers for keys in peer.heard("MATCH")}
    assert len(started) > 5
    assert sorted(record.match for record in hall.records) == sorted(started)
    for record in hall.records:
        verify(record)
    lobby.urgent.clear()
    for part in (lobby, lobby.tables, lobby.watchers, lobby._schedule):
        kept = {name for name, value in vars(part).items() if hasattr(value, "clear") and value}
        assert kept <= {"pools", "totals", "troubles"}
