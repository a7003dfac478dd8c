"""Visitors, tables on one's own terms, and submitted bots that are asked for by name."""

from random import Random

import pytest

from arena.core.game.presets import PRESETS
from arena.core.lobby import dialogue
from arena.core.lobby.client import Identity
from arena.core.protocol.names import HOUSE_BOTS
from arena.ladder.config import parse_config
from arena.ladder.matchmaking.budget import Budget
from arena.ladder.matchmaking.challenges import Rival
from arena.ladder.matchmaking.matchmaker import Matchmaker
from arena.ladder.submissions.bot_run import BotRun
from tests.support.lobby import Hall, codes, pool, verbs

SLOW = pool(name="slow", move_ms=5000)


class Room(Hall):
    def __init__(self, config=""):
        self.config = parse_config(f"{config}\n[pools.duel]\n".encode())
        self.matchmaker = Matchmaker(self.config, HOUSE_BOTS, {}, Budget(1, lambda: 0), Random(1))
        super().__init__(pool(), SLOW, schedule=self.matchmaker)
        self.challenges = self.matchmaker.challenges
        self.challenges.places = 1
        self.challenges.find_rival = lambda name, client: Rival(name, SLOW) if name[-1].isdigit() else None
        self.house = [self.join(f"{name} tables=8", "", trusted=True) for name in HOUSE_BOTS]
        self.runs = []

    def admit(self, identity, play):
        peer = self.connect()
        dialogue.receive(self.lobby, peer.client, f"HELLO x\nPLAY {play}\n".encode(), self.now, self.now)
        dialogue.signed_in(self.lobby, peer.client, identity, self.now)
        return peer

    def visit(self, name, play=""):
        return self.admit(Identity(name, proven=True, guest=True, visitor=True), f"matches=1 {play}")

    def wake(self):
        """Start the process that is due, if any, and return its end of the dialogue."""

        def start(rival):
            self.runs.append(BotRun(rival.entry, "duel", self.lobby, self.now, extra=True))
            return self.runs[-1]

        before = len(self.runs)
        self.challenges.look(start)
        for run in self.runs[before:]:
            peer = self.connect()
            run.connected(peer.client, self.now)
            dialogue.receive(self.lobby, peer.client, b"HELLO x\nPLAY\n", self.now, self.now)
            dialogue.signed_in(self.lobby, peer.client, run.identity(), self.now)
            return peer
        return None


def waits(peer):
    return [keys["waiting"] for keys in peer.heard("QUEUED") if "waiting" in keys]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_visitor_is_seated_at_once_on_their_own_terms_and_unrated(preset):
    room = Room()
    visitor = room.visit("ann", f"rules={preset} seats=5 vs=house-reader")
    room.play_out(visitor, *room.house)
    (record,) = room.records
    assert (record.pool, record.rated, record.rules) == ("friendly", False, PRESETS[preset].options())
    assert set(record.players) == {"ann", *HOUSE_BOTS} - {"house-solver"}
    assert visitor.heard("DONE")
    assert not room.challenges.matches


@pytest.mark.parametrize(
    ("play", "code"),
    [
        ("rules=clasic", "bad-syntax"),
        ("rules=é=1", "bad-syntax"),
        ("seats=1", "bad-syntax"),
        ("seats=7", "bad-opponent"),
        ("vs=bob", "bad-opponent"),
        ("vs=house-nobody", "bad-opponent"),
        ("vs=house-odds,zed@1", "bad-opponent"),
    ],
)
def test_a_table_that_cannot_be_had_is_refused(play, code):
    visitor = Room().visit("ann", play)
    lines = visitor.read()
    assert (codes(lines), verbs(lines)[-1]) == ([code], "DONE")
    assert all(text.isascii() for text in visitor.text)


def test_a_visitor_has_ten_minutes_and_a_submitted_rival_the_clock_of_its_own_pool():
    room = Room()
    visitor, zed = room.visit("ann", "vs=zed@1"), room.wake()
    if zed.turn:
        zed.move("RAISE")
    room.wait(599, step=1)
    visitor.move("RAISE")
    assert (visitor.heard("TURN")[0]["move_ms"], zed.turn.keys["move_ms"]) == ("600000", "5000")
    assert not visitor.heard("FAULT")
    room.wait(17, step=1)
    assert visitor.heard("FAULT")


def test_a_challenged_bot_keeps_its_name_and_its_place_on_the_ladder():
    room = Room()
    on_ladder, bob = room.join("zed@1"), room.join("bob", "matches=2 vs=zed@1")
    extra = room.wake()
    room.play_out(bob, extra)
    assert [(record.pool, record.rated) for record in room.records] == [("duel", False)] * 2
    assert room.lobby.entries["zed@1"] is on_ladder.client
    assert not on_ladder.heard("MATCH")
    assert [run.ending for run in room.runs] == [True]


def test_past_the_limit_visitors_wait_in_turn_and_the_ladder_does_not():
    room = Room("limits.challenges = 1")
    first, second, third = map(room.visit, "abc")
    assert (waits(first), waits(second), waits(third)) == ([], ["busy"], ["busy"])
    assert [bool(peer.heard("MATCH")) for peer in (room.join("ann"), room.join("bob"))][1]
    room.play_out(first, *room.house)
    assert [len(peer.heard("MATCH")) for peer in (first, second, third)] == [1, 1, 0]


def test_challenges_have_a_log_budget_of_their_own():
    room = Room()
    visitor = room.visit("ann")
    record = room.lobby.tables.seats_of(visitor.client)[0][0].match.record()
    room.matchmaker.match_logged(record, 10**9)
    assert waits(room.visit("bob")) == ["busy"]
    assert [bool(peer.heard("MATCH")) for peer in (room.join("cy"), room.join("di"))][1]


def test_an_endless_challenge_gives_up_its_process_when_another_waits():
    room = Room()
    bob, zed = room.join("bob", "vs=zed@1"), room.wake()
    ann = room.visit("ann", "vs=yan@1")
    assert (room.wake(), waits(ann)) == (None, ["busy"])
    room.play_out(bob, zed)
    room.challenges.ended(room.runs[0])
    assert room.wake().heard("MATCH")[0]["match"] == ann.heard("MATCH")[0]["match"]


def test_an_idle_visitor_forfeits_only_when_somebody_waits():
    room = Room("limits.challenges = 1")
    idle = room.visit("ann")
    room.play_out(*room.house)
    room.wait(200, step=1)
    assert not room.records
    waiting = room.visit("bob")
    room.wait(2, step=1)
    assert idle.heard("END")[0]["reason"] == "forfeit"
    assert waiting.heard("MATCH")


def test_a_rival_that_does_not_start_is_reported():
    room = Room()
    visitor = room.visit("ann", "vs=zed@1")
    room.challenges.look(lambda rival: room.runs.append(run := BotRun("zed@1", "duel", room.lobby, 0)) or run)
    room.challenges.ended(room.runs[0])
    room.wait(0.01)
    assert (codes(lines := visitor.read()), verbs(lines)[-1]) == (["bad-opponent"], "DONE")


def test_a_visitor_who_waits_keeps_their_terms_through_a_reload():
    room = Room("limits.challenges = 1")
    first, second = room.visit("ann"), room.visit("bob", "rules=tavern seats=3")
    room.lobby.change_pools([pool()], lambda: None, room.now)
    room.play_out(first, *room.house)
    assert (second.heard("MATCH")[0]["sum_round"], second.heard("MATCH")[0]["players"].count(",")) == (
        "yes",
        2,
    )
