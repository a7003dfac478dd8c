from arena.core.gate import Gate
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
