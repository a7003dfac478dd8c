from arena.core.gate import Gate, Viewer
from arena.core.record import Record, Round, Step

GATE = Gate({"rude": 1, "ann@crude": 2})
NAMES = ["Rude@3", "rude@worse", "ann@crude", "ann@1", "rudest"]


def test_each_alias_leads_back_to_its_entry_and_no_hidden_name_does():
    aliases = list(map(GATE.name, NAMES))
    assert [aliases[0], *aliases[2:]] == ["hidden~1@3", "ann@hidden~2", "ann@1", "rudest"]
    assert [GATE.real(alias, lambda: NAMES) for alias in aliases] == NAMES
    guesses = ["RUDE", "rude@3", "ann@crude", "hidden~1@worse"]
    assert {GATE.real(guess, lambda: NAMES) for guess in guesses}.isdisjoint([*NAMES, "rude"])


def test_a_faults_cause_may_quote_a_hidden_name():
    fault = Step(0, "fault", 0, detail="'BID rude@3.' is no move")
    record = GATE.record(Record(players=NAMES[:2], places=[1, 2], rounds=[Round((), [fault], True)]))
    assert record.steps()[0].detail == "'BID hidden~1@3.' is no move"


def test_where_only_standings_are_public_a_match_is_for_its_players_and_the_staff():
    def seen_by(**viewer):
        gate = Gate(
            withheld=frozenset({"cup"}),
            shown=frozenset({"shown"}),
            standings_only=True,
            viewer=Viewer(**viewer),
        )
        return {
            match for match, (pool, *players) in matches.items() if gate.shows_match(pool, match, players)
        }

    matches = {
        "own": ("duel", "Ann@2", "bob"),
        "other": ("duel", "bob", "house-odds"),
        "friendly": ("friendly", "guest-1a2b3c4d", "house-odds"),
        "shown": ("cup", "bob", "cy"),
        "unshown": ("cup", "ann", "bob"),
    }
    assert seen_by() == {"friendly", "shown"}
    assert seen_by(account="ann") == {"friendly", "shown", "own"}
    assert seen_by(account="prof", is_staff=True) == matches.keys() - {"unshown"}
