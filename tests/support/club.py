"""A ladder's real matchmaker and lobby, with simulated bots and time."""

import random

from arena.core.record import Result
from arena.core.standing import Standing, listed
from arena.ladder.config import parse_config
from arena.ladder.finals.knockout import Knockout
from arena.ladder.finals.round_robin import RoundRobin
from arena.ladder.matchmaking.budget import Budget
from arena.ladder.matchmaking.matchmaker import Matchmaker
from arena.results.log.write import encode
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from tests.support.lobby import Hall

HOUSE = ("house-random", "house-odds", "house-bluffer")
MIDNIGHT = 1_767_225_600
"""2026-01-01T00:00:00Z, when a club's clock starts."""


class Club(Hall):
    """Matches have one die a seat unless the config says otherwise, so that thousands take no time.

    `pool` is the keys of the pool `duel`, and may go on to further pools. `played` are a final's
    matches so far: results, or their players and fixture.
    """

    counts = True
    """Whether a final gets its standings when it wants them."""

    def __init__(self, pool="", top="", house=HOUSE, played=(), house_tables=256, spent=0, earlier=None):
        rules = "" if "rules" in pool else 'rules = "classic,start_dice=1"'
        config = parse_config(f"{top}\n[pools.duel]\nmove_ms = 60000\n{rules}\n{pool}".encode())
        pools = {name: terms.pool(name) for name, terms in config.pools.items()}
        self.now = 0.0
        played = [
            each
            if isinstance(each, Result)
            else Result(pool="duel", players=each[0], places=[1, 2], fixture=each[1])
            for each in played
        ]
        self.finals = {
            name: (Knockout if terms.knockout else RoundRobin)(
                pools[name], terms, self.wall_time, played, earlier
            )
            for name, terms in config.pools.items()
            if terms.start
        }
        budget = Budget(config.log_mb_per_day * 1e6, self.wall_time, spent)
        self.matchmaker = Matchmaker(config, house, self.finals, budget, random.Random(1))
        super().__init__(*pools.values(), schedule=self.matchmaker)
        self.bots, self.earlier, self._counted = {}, played, None
        for name in house:
            self.enter(name, tables=house_tables, trusted=True)

    def wall_time(self):
        return MIDNIGHT + self.now

    def _save(self, record):
        if saved := super()._save(record):
            self.matchmaker.match_logged(record, len(encode(record)))
        return saved

    def enter(self, name, play="", *, think=0.0, tables=1, **options):
        peer = self.join(f"{name} tables={tables}", play, **options)
        self.bots[peer] = [think, 0.0]
        return peer

    def settle(self, *names, ratings=None):
        rows = [Standing("duel", name, (ratings or {}).get(name, 1500), 0, 0, 100, 50) for name in names]
        self.matchmaker.set_standings({"duel": rows})

    def run(self, seconds, step=0.05):
        """Each bot answers all its open turns, at most once in its thinking time."""
        for _ in range(round(seconds / step)):
            self.wait(step, step)
            self._count()
            for peer, clock in self.bots.items():
                if peer.client.closed or not peer.turn:
                    clock[1] = self.now
                elif self.now - clock[1] >= clock[0]:
                    for _ in range(len(peer.turns)):
                        if peer.turn:
                            peer.move()
                    clock[1] = self.now

    def standings(self, pool="duel"):
        """Those of a final, as the indexer would give them."""
        return listed(rank(Results([*self.earlier, *self.records]), Selection(pool=pool)))

    def _count(self):
        for pool, final in self.finals.items():
            if self.counts and final.count_wanted not in (None, self._counted):
                self._counted = final.count_wanted
                final.set_standings(self.standings(pool), final.count_wanted)

    def matches_of(self, *names):
        return [record for record in self.records if set(names) <= set(record.players)]

    def waits(self, peer):
        return {keys.get("waiting") for keys in peer.heard("QUEUED")} - {None}
