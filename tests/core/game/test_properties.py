"""Random matches under random rules, with faults and leavers mixed in."""

import random
from collections import Counter

import pytest

from arena.core.game import new_game
from arena.core.game.dice import without
from arena.core.game.events import DieShown, Revealed
from arena.core.game.hands import CLAIMS
from arena.core.game.moves import ACCEPT, RAISE, Action, Bid, IllegalMove, Reroll, Sum
from arena.core.game.presets import PRESETS
from tests.core.game.oracle import Oracle
from tests.support.games import random_mishap, random_move, random_rules, rig_draws


def any_move(game, rng):
    """Often illegal, and often only just."""
    view = game.view()
    near = view.bid.quantity if isinstance(view.bid, Bid) else 1
    bid = Bid(rng.choice([0, near - 1, near, near + 1, sum(view.counts) + 1]), rng.randrange(8))
    cup = game.cup_of(view.seat)
    keep = (*rng.sample(cup, rng.randint(0, len(cup))), *rng.choice([(), (), (rng.randint(1, 6),)]))
    total = Sum(rng.randrange(6 * sum(view.counts) + 2))
    return rng.choice([bid, bid, total, rng.choice(CLAIMS), Reroll(keep), Reroll(keep, bid), *Action])


def state(game):
    return game.view(), game.cups, list(game.sights), list(game.places), game.round


def assert_same_position(game, oracle):
    offer, wagers = game.offer, oracle.wagers()
    assert (game.round, game.turn, game.kind, game.wild) == (
        oracle.round,
        oracle.turn,
        oracle.kind,
        oracle.wild,
    )
    assert (list(game.counts), game.places) == (oracle.counts, oracle.places)
    assert sorted(offer.can) == sorted(oracle.verbs())
    assert offer.raises() == wagers
    if game.kind in ("sum", "common"):
        assert offer.min == (wagers[0] if wagers else None)
        assert offer.max == (wagers or [oracle.last])[-1]
    else:
        lowest = {bid.face: bid.quantity for bid in reversed(wagers)}
        assert (offer.min, offer.max) == (tuple(map(lowest.get, range(1, 7))), sum(oracle.counts))
    if game.kind != "common":
        assert tuple(map(len, game.cups)) == game.counts


def take_step(game, oracle, rng):
    """Make one thing happen to both, and say what kind of thing it was."""
    if rng.random() < 0.03:
        step = random_mishap(game, rng)
        if step.action == "fault":
            forfeit = rng.random() < 0.2
            game.fault(forfeit=forfeit)
            oracle.settle(oracle.turn, forfeit)
        else:
            game.leave(step.seat, step.action)
            oracle.leave(step.seat)
        return step.action
    move, cups = any_move(game, rng) if rng.random() < 0.4 else random_move(game.view(), rng), game.cups
    if not oracle.allows(move, cups):
        before = state(game)
        with pytest.raises(IllegalMove):
            game.play(move)
        assert state(game) == before
        return "illegal"
    events = game.play(move)
    revealed = next((event for event in events if isinstance(event, Revealed)), None)
    assert oracle.play(move, cups) == (revealed and (revealed.found, revealed.loser))
    return events[0].action


def test_every_match_ends_and_goes_as_an_independent_referee_says():
    seen = Counter()
    for number in range(110):
        rng = random.Random(number)
        rules, seats = random_rules(rng), 2 + number % 11
        game = new_game(rules, seats, f"seed {number}")
        oracle = Oracle(rules, seats, game.start()[0].opener)
        for _ in range(20_000):
            assert_same_position(game, oracle)
            seen.update([game.kind + " round", take_step(game, oracle, rng)])
            if game.over:
                break
        assert game.places == oracle.places
        assert sorted(game.places) == list(range(1, seats + 1))
    assert len(seen) == 4 + 11, "every kind of round and of step was tried"
    assert min(seen.values()) > 20


@pytest.mark.parametrize("preset", PRESETS)
def test_a_player_that_only_raises_until_it_must_call_finishes(preset):
    game = new_game(PRESETS[preset], 3, "seed")
    game.start()
    for _ in range(5000):
        game.play(RAISE if "raise" in game.offer.can else Action.LIAR)
        if game.over:
            break
    assert sorted(game.places) == [1, 2, 3]


def twins(monkeypatch, rules, seats, seed, round_number, secret):
    """Two games whose draws differ only for one round: the `secret` seat's dice, or the common cup."""

    def seed_for(twin, purpose, at, seat):
        now = purpose != "opener" and max(at, 1) == round_number
        return twin if now and (rules.game == "common" or seat == secret) else seed

    rig_draws(monkeypatch, seed_for)
    return [new_game(rules, seats, f"{seed}{twin}") for twin in "ab"]


def fits(game, move):
    view = game.view()
    hidden = without(view.dice, view.shown[view.seat]) if view.shown else view.dice
    return not isinstance(move, Reroll) or without(hidden, move.keep) is not None


def test_changing_only_hidden_dice_changes_nothing_that_others_see(monkeypatch):
    tried = Counter()
    for number in range(600):
        rng = random.Random(number)
        rules, seats, at = random_rules(rng), rng.randint(2, 12), rng.choice([1, 1, 2, 5])
        secret = rng.randrange(seats)
        games = one, other = twins(monkeypatch, rules, seats, number, at, secret)
        assert one.start() == other.start()
        looking = one.turn
        while not one.over:
            entitled = looking if rules.game == "common" else secret
            assert (one.turn, one.offer, one.history) == (other.turn, other.offer, other.history)
            assert all(one.sights[seat] == other.sights[seat] for seat in range(seats) if seat != entitled)
            seat, round_before = one.turn, one.round
            move = random_move(one.view(), rng)
            if rng.random() < 0.03:
                events = [game.leave(seat, "resign") for game in games]
                looking = None if one.history else one.turn
            elif fits(other, move) and (move not in (Action.LIAR, Action.EXACT) or rng.random() < 0.3):
                events = [game.play(move) for game in games]
                looking = seat if move is ACCEPT or isinstance(move, Reroll) else None
            else:
                continue
            if round_before == at and any(isinstance(event, DieShown | Revealed) for event in events[0]):
                assert events[0][0] == events[1][0]
                break
            assert events[0] == events[1]
            if one.round > round_before:
                looking = one.turn
            if one.cups != other.cups:
                tried[rules.game, "loaded" if one.favoured != other.favoured else "fair"] += 1
                tried[rules.game, "reroll"] += isinstance(move, Reroll) and seat == secret
    assert len(tried) == 5
    assert min(tried.values()) > 5
