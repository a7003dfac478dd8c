"""Seat 0 is the spy: only dice that it may not see differ between two runs of one match."""

import pytest

from arena.core.game.presets import PRESETS
from tests.support.games import rig_draws
from tests.support.lobby import SEED, Hall, duel, pool

PRYING = "WHO\nLIVE\nSTATUS\nPOOLS\nRANK\nWATCH\nUNWATCH\nLIAR id=999"


def before_the_reveal(patch, rules, coach, salt):
    """What the spy and the watchers get while every kind of line is provoked, and what the others hold."""

    def seed_for(seed, purpose, _, seat):
        hidden = seat or purpose == "reroll" or (purpose == "cup" and rules == "common-hand")
        return seed + salt if hidden else seed

    rig_draws(patch, seed_for)
    hall = Hall(pool(rules, seats=3, coach=coach))
    early = hall.connect()
    early.send("WATCH")
    spy, *others = hall.join("spy secret=s"), hall.join("bob"), hall.join("carol")
    spies = [early, spy]
    for _ in range(9):
        spies.append(late := hall.connect())
        late.send(f"{PRYING}\nWATCH")
        spy.send(PRYING)
        spies.append(spy := hall.join("spy secret=s"))
        if spy.turn:
            spy.move("REROLL 9 6 keep=1,2,3,4,5,6")
            spy.move("RAISE")
            continue
        mover = next(peer for peer in others if peer.turn)
        keys = mover.turn.keys
        if "accept" in keys["can"]:
            mover.move("ACCEPT")
        elif "reroll" in keys["can"] and keys["kind"] == "common":
            mover.move("REROLL keep=-")
        else:
            mover.move("RAISE")
    assert not early.heard("REVEAL")
    assert len(early.heard("MOVE")) == 9
    assert spy.heard("MATCH")[0]["resumed"] == "yes"
    held = [keys["dice"] for peer in others for keys in peer.heard("TURN")]
    return [(peer.read(), peer.text)[1] for peer in spies], held


@pytest.mark.parametrize("coach", [False, True])
@pytest.mark.parametrize("preset", PRESETS)
def test_hidden_dice_change_nothing_that_others_get_before_the_reveal(monkeypatch, preset, coach):
    seen, held = before_the_reveal(monkeypatch, preset, coach, "a")
    seen_again, held_again = before_the_reveal(monkeypatch, preset, coach, "b")
    assert held != held_again
    assert seen == seen_again


@pytest.mark.parametrize("coach", [False, True])
def test_a_reroll_shows_the_kept_dice_and_nothing_of_the_new_ones(monkeypatch, coach):
    def run(salt):
        rig_draws(monkeypatch, lambda seed, purpose, *_: salt if purpose == "reroll" else seed)
        hall, _, bob = duel(Hall(pool("stacked", coach=coach)), alice="alice secret=s")
        bob.move(f"REROLL 1 2 keep={bob.turn.keys['dice'][0]}")
        alice, watcher = hall.join("alice secret=s"), hall.connect()
        alice.move("RAISE")
        watcher.send("WATCH")
        return (alice.text, watcher.text), bob.turn.keys["dice"]

    (seen, held), (seen_again, held_again) = run("a"), run("b")
    assert held != held_again
    assert seen == seen_again


@pytest.mark.parametrize("preset", PRESETS)
def test_the_seed_is_in_no_line_before_the_end(preset):
    hall = Hall(pool(preset, seats=3, coach=True))
    peers = [hall.join(name) for name in ("alice", "bob", "carol")]
    watcher = hall.connect()
    watcher.send(f"{PRYING}\nWATCH")
    hall.play_out(*peers)
    watcher.read()
    told = [[text.split()[0] for text in peer.text if SEED[:16] in text] for peer in (*peers, watcher)]
    assert sorted(told) == [[], ["END"], ["END"], ["END"]]
