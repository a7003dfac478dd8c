"""A club with submitted bots: the real rotation and runs, with simulated processes."""

from collections import Counter

from arena.ladder.finals.final import SubmittedEntries
from arena.ladder.submissions.bot_run import BotRun
from arena.runtime.running.outcome import Exit, Outcome
from tests.support.club import Club

START_S = 0.2


class SubmittedClub(Club, SubmittedEntries):
    def __init__(self, pool="", *, at_once, **options):
        super().__init__(pool, **options)
        self.rotation = self.matchmaker.rotation
        self.rotation.places = at_once
        self.pools = {}
        self.runs = {}
        """Each running one, with its peer once that has started."""
        self.woken = []
        self.most_awake = 0
        self.think = Counter()
        self.never_starts, self.crashes, self.unstartable = set(), set(), set()
        for final in self.finals.values():
            final._entries = self

    def version_for(self, name, start):
        return next((entry for entry in (name, f"{name}@1") if entry in self.pools), None)

    def need(self, pool, tables):
        self.rotation.need(pool, tables)

    def release(self, pool):
        self.rotation.need(pool, ())

    def will_come(self, entry):
        return entry in self.pools and not self.rotation.has_given_up(entry)

    def submit(self, *entries, pool="duel"):
        self.pools |= dict.fromkeys(entries, pool)
        self.rotation.set_entries(self.pools, self.now)
        return list(entries)

    def submit_many(self, number, prefix="bot", pool="duel"):
        return self.submit(*(f"{prefix}{each}@1" for each in range(number)), pool=pool)

    def withdraw(self, entry):
        del self.pools[entry]
        self.submit()

    def settle(self, *names, **options):
        super().settle(*names, **options)
        self.submit()

    def wait(self, seconds, step=0.01):
        super().wait(seconds, step)
        for run, peer in list(self.runs.items()):
            run.check(self.now)
            if peer and run.entry in self.crashes and peer.client.seats:
                peer.hang_up()
            if run.ending and (not peer or peer.client.closed):
                self._end(run, its_fault=bool(run.failure(Outcome(Exit(1)))))
            elif not peer and self.now - run.began >= START_S:
                self._start(run)
        self.rotation.look(self.now, self._wake)
        self.most_awake = max(self.most_awake, len(self.runs))

    def _wake(self, entry, pool):
        self.woken.append(entry)
        self.runs[run := BotRun(entry, pool, self.lobby, self.now)] = None
        return run

    def _start(self, run):
        if run.entry in self.unstartable:
            self._end(run, our_fault=True)
            return
        self.runs[run] = peer = self.connect()
        run.connected(peer.client, self.now)
        self.bots[peer] = [self.think[run.entry], 0.0]
        if run.entry in self.never_starts:
            peer.hang_up()
        else:
            peer.send(f"HELLO {run.entry}\nPLAY {run.pool}")

    def _end(self, run, **blame):
        self.bots.pop(self.runs.pop(run), None)
        self.rotation.ended(run, self.now, **blame)

    def counts(self):
        return Counter(name for record in self.records for name in record.players)

    def house_share(self, *names):
        matches = [record.players for record in self.records if set(names) & set(record.players)]
        return sum(any(name.startswith("house-") for name in players) for players in matches) / len(matches)
