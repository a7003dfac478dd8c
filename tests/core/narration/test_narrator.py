import random

import pytest

from arena.core.game.events import Revealed, RoundStarted
from arena.core.game.moves import EXACT, LIAR, Bid
from arena.core.narration.narrator import Narrator
from arena.core.protocol.messages import decode
from arena.core.referee.rerun import rerun
from arena.results.replay.story import story
from arena.site.replay import scenes_of
from arena.tools.play.screen import Screen
from tests.core.game.tables import table
from tests.support.games import random_record, random_rules
from tests.support.lobby import Hall, duel, pool

NAMES = ["ann", "bob", "cy"]


def last_reveal(rules, cups, moves, **options):
    game, narrator = table(rules, cups), Narrator(NAMES[: cups.count("/") + 1], **options)
    narrator.tell(RoundStarted(1, game.kind, game.wild, game.counts, 0))
    for move in moves:
        for event in game.leave(0, "resign") if move == "resign" else game.play(move):
            told = narrator.tell(event)
            if isinstance(event, Revealed):
                return told
    raise AssertionError("the round did not end")


@pytest.mark.parametrize(
    ("cups", "moves", "full", "brief", "yours"),
    [
        (
            "2,3/4,4",
            [Bid(3, 4), LIAR],
            "ann loses a die and has 1 left",
            "ann loses a die",
            "You lose a die and have 1 left",
        ),
        (
            "2/4,4",
            [Bid(3, 4), LIAR],
            "ann loses a die and has none left",
            "ann is out",
            "You lose a die and have none left",
        ),
        (
            "2/4,4",
            [Bid(1, 4), Bid(2, 4), EXACT],
            "Exactly right: ann regains a die and has 2",
            "Exactly right: ann regains a die",
            "Exactly right: you regain a die and have 2",
        ),
        (
            "2,3/4,4",
            [Bid(1, 4), Bid(2, 4), EXACT],
            "Exactly right: ann has no die to regain",
            "Exactly right: ann loses nothing",
            "Exactly right: you have no die to regain",
        ),
        (
            "2,3/4,4/5,5",
            [Bid(3, 4), "resign", LIAR],
            "ann loses the round, but has already left",
            "ann loses the round, but has already left",
            "You lose the round, but have already left",
        ),
    ],
)
def test_each_outcome_of_a_round_is_told_in_full_in_brief_and_to_its_seat(cups, moves, full, brief, yours):
    for options, verdict in (({}, full), ({"brief": True}, brief), ({"you": 0}, yours)):
        told = last_reveal("exact=true,start_dice=2", cups, moves, **options)
        assert told == ["The dice make two 4s", verdict]


def test_wild_ones_are_mentioned_only_where_they_counted():
    found = [last_reveal("classic", "1,3/4,4", [Bid(3, face), LIAR])[0] for face in (4, 1)]
    assert found == ["The dice make three 4s, counting wild 1s", "The dice make one 1"]


def test_its_places_are_the_engines_after_every_step():
    for number in range(30):
        record = random_record(random_rules(random.Random(number)), [*NAMES, "di"], number, 0.15)
        narrator = Narrator(record.players)
        for frame in rerun(record):
            for event in frame.events:
                narrator.tell(event)
            assert frame.game.over or narrator.seating.places == frame.game.places


def tellings(hall, peer):
    """By the coach, `arena play`, `arena replay` and the site."""
    peer.read()
    messages, screen = list(map(decode, peer.text)), Screen(plain=True)
    (record,) = hall.records
    return [
        "\n".join(message.comment for message in messages),
        "\n".join(text for message in messages for text in screen.tell(message)),
        "\n".join(story(record)),
        "\n".join(scene.text for scene in scenes_of(record)),
    ]


def test_no_reader_is_told_that_a_third_fault_costs_one_die():
    hall, alice, bob = duel(Hall(pool("classic", coach=True)))
    while bob.turn:
        bob.move("BID 0 0")
    told = tellings(hall, alice)
    assert [text.count("bob loses a die") for text in told] == [2] * 4
    assert all("That is 3 faults, so bob forfeits." in text for text in told)


def test_every_reader_is_told_a_poker_hand_in_words():
    hall, alice, bob = duel(Hall(pool("common-hand,counters=1", coach=True)))
    bob.move("CLAIM five-6")
    alice.move("LIAR")
    assert all("The dice make three 6s. " in text.replace("\n", " ") for text in tellings(hall, alice))
