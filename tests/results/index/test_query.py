from collections import Counter
from itertools import product

import pytest
from msgspec.structs import replace

from arena.core.game.presets import PRESETS, parse_rules
from arena.core.record import Record, Round, Step
from arena.results.index import excerpt
from arena.results.index.build import build_index
from arena.results.index.conduct import Conduct, conduct_of, rerun_bluffers
from arena.results.index.query import Index, MatchFilter, Meeting
from arena.results.index.update import RECENT_FAULTS
from arena.results.log import files as log_files
from arena.results.log.files import gzipped
from tests.support.games import random_record
from tests.support.logs import day_file, ladder_records, text_of

MATCHES = ladder_records(40)
for faulty in MATCHES[::4]:
    faulty.rounds[0].moves[:0] = [Step(0, "fault", 5, reason="timeout", detail=f"{n}") for n in range(15)]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    day_file(data, 1).write_bytes(text_of(MATCHES[:30]))
    day_file(data, 2).write_bytes(text_of(MATCHES[30:]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(log_files, "_MEMBER_BYTES", 10_000)
        log_files.pack(day_file(data, 1))
    build_index(data / "index.sqlite", [data], pytest.fail)
    return Index(data / "index.sqlite")


def place(record, name):
    return record.places[record.players.index(name)]


def test_a_missing_index_answers_as_an_empty_one(tmp_path):
    index = Index(tmp_path / "index.sqlite")
    assert index.pools() == index.standings() == index.matches(MatchFilter(fault=True)) == []
    assert index.record("x") is None
    assert not list(tmp_path.iterdir())


def test_pools_are_counted(index):
    assert [(row.name, row.matches, row.rated_matches, row.seats) for row in index.pools()] == [
        ("duel", 26, 22, 2),
        ("table", 14, 12, 3),
    ]


def test_every_record_is_found_whether_gzipped_or_not(index):
    assert [index.record(record.match) for record in MATCHES] == MATCHES
    assert [path.suffix for path in index.log_files()] == [".gz", ".jsonl"]


def test_an_excerpt_pages_through_gzip_members_and_plain_files(index, monkeypatch):
    monkeypatch.setattr(excerpt, "_PAGE", 7)
    assert list(index.excerpt(excerpt.Excerpt())) == MATCHES
    alices = [record for record in MATCHES if "Alice" in record.players]
    assert list(index.excerpt(excerpt.Excerpt(entries=["alice"], last=15))) == alices[-15:]


def test_an_excerpt_reads_a_log_in_utf_16(tmp_path):
    day_file(tmp_path, 1).write_text(text_of(MATCHES[:5]).decode(), encoding="utf-16")
    build_index(tmp_path / "index.sqlite", [tmp_path], pytest.fail)
    assert list(Index(tmp_path / "index.sqlite").excerpt(excerpt.Excerpt(last=3))) == MATCHES[2:5]


def test_a_record_is_found_while_the_index_lags_behind_the_gzip(tmp_path):
    day_file(tmp_path, 1).write_bytes(text_of(MATCHES[:3]))
    build_index(tmp_path / "index.sqlite", [tmp_path], pytest.fail)
    log_files.pack(day_file(tmp_path, 1))
    index = Index(tmp_path / "index.sqlite")
    assert index.record(MATCHES[2].match) == MATCHES[2]
    assert index.log_files() == [gzipped(day_file(tmp_path, 1))]


def test_head_to_head_counts_who_finished_higher_in_rated_matches(index):
    met = [r for r in MATCHES if r.pool == "table" and r.rated and {"Alice", "bob@v1"} <= set(r.players)]
    wins = sum(place(record, "Alice") < place(record, "bob@v1") for record in met)
    one, other = (
        Meeting("Alice", "bob@v1", wins, len(met) - wins, 0),
        Meeting("bob@v1", "Alice", len(met) - wins, wins, 0),
    )
    assert set(index.head_to_head("table", ["alice", "BOB@v1", "' OR 1 --"])) == {one, other}
    assert one in index.opponents("table", "ALICE")


def test_an_entry_adds_up_its_matches(index):
    own = [record for record in MATCHES if "Alice" in record.players and record.pool == "duel"]
    seats = [conduct_of(record)[record.players.index("Alice")] for record in own]
    row = next(row for row in index.entry("alice") if row.pool == "duel")
    assert (row.matches, row.wins) == (len(own), sum(place(record, "Alice") == 1 for record in own))
    assert row.bluff_rate == sum(seat.bluffs for seat in seats) / sum(seat.bids for seat in seats)
    assert row.call_accuracy == sum(seat.right_calls for seat in seats) / sum(seat.calls for seat in seats)
    assert row.mean_ms == sum(seat.thinking_ms for seat in seats) / sum(seat.turns for seat in seats)
    assert (row.longest_ms, row.last_played) == (19, own[-1].started)


def test_only_the_latest_faults_are_kept(index):
    (pool, name), _ = Counter((record.pool, record.players[0]) for record in MATCHES[::4]).most_common()[0]
    latest = [record for record in MATCHES[::4] if (record.pool, record.players[0]) == (pool, name)][-1]
    faults = index.faults(pool, name)
    assert len(faults) == RECENT_FAULTS
    assert (faults[0].match, faults[0].round, faults[0].reason, faults[0].detail) == (
        latest.match,
        1,
        "timeout",
        "14",
    )


def outcome_of(record, entry, opponent):
    return "won" if place(record, entry) < (place(record, opponent) if opponent else 2) else "lost"


def test_every_filter_pages_through_just_its_matches(index):
    for pool, entry, opponent, outcome, fault in product(
        [None, "table"],
        [None, "Alice"],
        [None, "bob@v1", "house-odds", "nobody"],
        [None, "won", "lost"],
        [False, True],
    ):
        if not entry and (opponent or outcome):
            continue
        expected = [
            record.match
            for record in reversed(MATCHES)
            if pool in (None, record.pool)
            and {entry, opponent} <= {None, *record.players}
            and outcome in (None, entry and outcome_of(record, entry, opponent))
            and (not fault or (record in MATCHES[::4] and entry in (None, record.players[0])))
        ]
        wanted = MatchFilter(pool=pool, entry=entry, opponent=opponent, outcome=outcome, fault=fault)
        found = []
        while page := index.matches(wanted, before=found[-1].number if found else None, limit=7):
            found += page
        assert [row.match for row in found] == expected, wanted


def test_conduct_in_a_known_round():
    moves = [Step(0, "bid", 10, "2x5"), Step(1, "bid", 30, "3x6"), Step(0, "liar", 20), Step(1, "forfeit", 0)]
    rounds = [Round(((1, 5), (2, 3)), moves, wild=True, found=1, loser=1)]
    record = Record(players=["a", "b"], places=[1, 2], rules=PRESETS["classic"].options(), rounds=rounds)
    assert conduct_of(record) == [
        Conduct(bids=1, calls=1, right_calls=1, turns=2, thinking_ms=30, longest_ms=20),
        Conduct(bids=1, bluffs=1, turns=1, thinking_ms=30, longest_ms=30, faults=((1, moves[3]),)),
    ]


@pytest.mark.parametrize("text", [*PRESETS, "loaded=5,wild=until-loss", "weights=1,1,1,1,1,9"])
def test_bluffs_are_those_that_the_engine_shows(text):
    rules = parse_rules(text)
    for number in range(4):
        record = random_record(rules, "abc", number)
        expected = Counter(rerun_bluffers(record))
        assert [seat.bluffs for seat in conduct_of(record)] == [expected[seat] for seat in range(3)]


@pytest.mark.parametrize("step", [Step(9, "bid", 1, "1x2"), Step(0, "bid", 1, "x")])
def test_rounds_that_make_no_sense_count_for_nothing(step):
    record = replace(MATCHES[1], rounds=[Round(((1,), (2,)), [step], wild=True)])
    assert conduct_of(record) == [Conduct(), Conduct()]
