"""A crowd that does everything at the worst moment, under the real matchmaker and a final."""

from collections import Counter
from random import Random

import pytest

from arena.core.protocol.names import account_of, is_house
from tests.support.club import HOUSE, Club

MOST_TABLES = 4
POOLS = """
[pools.trio]
seats = 3
rules = "classic,start_dice=1"
move_ms = 500
bank_ms = 0

[pools.practice]
rules = "classic,start_dice=1"
rated = false
house_only = true

[pools.final]
seats = 3
rules = "classic,start_dice=1"
roster = ["ann", "Bob", "cy@2", "di"]
start = 2026-01-01T00:00:05Z
matches = 6
grace_s = 15
"""
ENTRIES = ("ann", "ann@2", "bob", "BOB@x", "cy", "cy@2", "di", "eve")
ROSTER = ("ann", "bob", "cy@2", "di")


class Crowd(Club):
    def __init__(self, seed):
        budget = "log_mb_per_day = 0.05" if seed % 3 == 0 else ""
        super().__init__(POOLS, f"{budget}\n[limits]\ntables_per_account = {MOST_TABLES}", house_tables=6)
        self.rng = Random(seed)
        self.bugs = 0
        self.bug_due = False

    def _save(self, record):
        if self.bug_due:
            self.bug_due = False
            self.bugs += 1
            raise RuntimeError("a planted bug")
        return super()._save(record)

    def request(self):
        rng = self.rng
        pool = rng.choice(["duel", "duel", "trio", "trio", "practice", "final", "final"])
        vs = ",".join(rng.sample([*ENTRIES[:3], *HOUSE], rng.randint(1, 2)))
        return f"{pool} {rng.choice(['', '', '', 'matches=1', 'matches=3', f'vs={vs}'])}"

    def step(self):
        rng, roll = self.rng, self.rng.random()
        here = [peer for peer in self.bots if not peer.client.closed]
        people = [peer for peer in here if not is_house(peer.client.name)]
        if roll < 0.06 or len(people) < 4:
            name = rng.choice(ENTRIES)
            self.enter(
                name if name == "eve" else f"{name} secret=s", self.request(), tables=rng.randint(1, 3)
            )
        elif roll < 0.6 and (movers := [peer for peer in here if peer.turn]):
            rng.choice(movers).move()
        elif roll < 0.75:
            self.wait(0.6, step=0.3)
        elif roll < 0.77:
            self.disk_full, self.bug_due = rng.random() < 0.15, rng.random() < 0.3
        elif roll < 0.79:
            rng.choice(here).hang_up()
        elif roll < 0.82:
            self.restart_house()
        elif roll < 0.83:
            self.settle(*rng.sample(ENTRIES, 3))
        else:
            rng.choice(people).send(rng.choice([f"PLAY {self.request()}"] * 5 + ["STOP", "RESIGN", "QUIT"]))

    def restart_house(self):
        for name in HOUSE:
            if name not in self.lobby.entries:
                self.enter(name, tables=6, trusted=True)

    def check(self):
        seated = Counter()
        for client in self.lobby.entries.values():
            if not is_house(client.name):
                seated.update(
                    client.account
                    for t, _ in self.lobby.tables.seats_of(client)
                    if t.match.spec.pool.name != "final"
                )
        accounts = self.matchmaker._accounts
        assert seated == +Counter({name: account.tables for name, account in accounts.items()})
        assert all(account.tables >= 0 for account in accounts.values())
        assert max(seated.values(), default=0) <= MOST_TABLES + 1  # Two of its entries may start together.
        assert self.matchmaker._budget._running <= set(self.lobby.tables.live)
        for name, queue in self.matchmaker._queues.items():
            queued = {c for c in self.lobby.clients if c.request and c.request.pool.name == name}
            assert {s.client for s in queue.seekers.values()} == {c for c in queued if not is_house(c.name)}


@pytest.mark.parametrize("seed", range(8))
def test_a_crowd_breaks_no_rule_and_the_final_is_played_exactly_once(seed, caplog):
    crowd = Crowd(seed)
    for _ in range(600):
        crowd.step()
        crowd.check()
    crowd.disk_full = crowd.bug_due = False
    for peer in crowd.bots:
        peer.hang_up()
    crowd.wait(300, step=20)
    crowd.check()
    assert not crowd.lobby.tables.live
    for name in ROSTER:
        crowd.enter(name, "final", tables=2)
    for _ in range(20):  # A play-off may follow.
        if any(client.request for client in crowd.lobby.clients):
            crowd.run(4, step=0.1)

    errors = [record for record in caplog.records if "did not move for a minute" not in record.message]
    assert [str(record.exc_info[1]) for record in errors] == ["a planted bug"] * crowd.bugs
    assert not any(client.request for client in crowd.lobby.clients)
    assert sorted(record.fixture for record in crowd.records if record.round_robin == 0) == list(range(24))
    assert len(crowd.records) > 40
    for record in crowd.records:
        assert len(set(record.players)) == len(record.players)
        assert record.rated or not all(map(is_house, record.players))
        if record.rated:
            assert len(set(map(account_of, record.players))) == len(record.players)
