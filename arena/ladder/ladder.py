"""What the parts of a running ladder share: its lobby, its store, its config and its standings."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from random import SystemRandom

from msgspec.structs import replace

from arena.core.gate import Viewer
from arena.core.lobby.client import Client
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.troubles import Troubles
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.names import account_of
from arena.core.record import Record
from arena.core.referee.pool import Pool
from arena.core.standing import Standing, listed
from arena.core.times import to_ms
from arena.errors import ArenaError, Denied, UsageError, suggest
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.finals.final import SubmittedEntries
from arena.ladder.finals.finals import Finals, roster_warnings
from arena.ladder.finals.seeds import Qualifying
from arena.ladder.finals.state import FinalState, FinalStates, finals_in, gate_of
from arena.ladder.matchmaking.budget import Budget, gzipped_size
from arena.ladder.matchmaking.challenges import Rival
from arena.ladder.matchmaking.matchmaker import Matchmaker
from arena.ladder.setup import Setup
from arena.ladder.store.store import Store
from arena.ladder.submissions.config import SubmissionsConfig
from arena.ladder.submissions.deadlines import Deadlines
from arena.ladder.submissions.entries import Entries
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.ladder.submissions.source import Source
from arena.ladder.submissions.versions import Upload, Versions
from arena.results.index.losses import LogLosses
from arena.results.log.write import LogFolder
from arena.results.state.decisions import Decisions, decisions_in, edition_of
from arena.results.state.manifest import Manifest, PoolManifest, manifest_in, versions_in, with_entries
from arena.runtime.server.server import Server
from arena.runtime.tasks import Changes

log = logging.getLogger(__name__)


class Ladder:
    """A config takes effect in `configure`, both at the start and at each reload.

    Whoever has written to the store awaits `confirm`. Each part that depends on the store follows `changes`.
    """

    def __init__(self, setup: Setup, store: Store, log_folder: LogFolder, troubles: Troubles) -> None:
        self.setup, config = setup, setup.config
        self.store = store
        self.accounts = Accounts(store)
        self.versions = Versions(store)
        self.private_logs = PrivateLogs(store.data, troubles)
        self.manifest = manifest_in(store)
        self.log_losses = store.fact(LogLosses)
        self._log_folder = log_folder
        self._standings: list[Standing] = []
        self._listed: dict[str, list[Standing]] = {}
        self._qualifying = Qualifying()
        self._decisions, self._edition = Decisions(), object()
        budget = Budget(config.log_mb_per_day * 1e6, time.time, _spent_today(log_folder))
        self._matchmaker = Matchmaker(config, (), {}, budget, SystemRandom())
        self.rotation, self.challenges = self._matchmaker.rotation, self._matchmaker.challenges
        self.challenges.find_rival = self._find_rival
        self.lobby = Lobby([], self._matchmaker, self._save, config.limits, troubles)
        self.server = Server(self.lobby)
        self.entries = Entries(store, self.rotation, self.server.clock.now)
        self.finals = Finals(
            finals_in(store), log_folder, self.entries if config.submissions else SubmittedEntries()
        )
        self.changes = Changes()
        self.changes.follow(self._follow_store)
        self.configure(setup)

    @property
    def submissions(self) -> SubmissionsConfig:
        return self.setup.config.submissions or SubmissionsConfig()

    @property
    def deadlines(self) -> Deadlines:
        return Deadlines(self.store, self.submissions.due)

    def configure(self, setup: Setup) -> None:
        """Raises ArenaError, and then nothing has changed."""
        config = setup.config
        pools = [pool.pool(name) for name, pool in config.pools.items()]
        finals = self.finals.prepare(config, self.lobby.tables.by_pool)
        for account in (account_of(bot.name) for bot in config.bots):
            if not all(client.is_started_here for client in self.lobby.clients_of(account)):
                raise UsageError(f"{account} is connected, so no hosted bot can have its name; kick it first")

        def change_schedule() -> None:
            self.finals.configure(config, finals)
            self._matchmaker.configure(config, [bot.program.name for bot in setup.house], self.finals.open)

        self.setup = setup
        self.lobby.limits, self.lobby.practice = config.limits, setup.practice
        self.lobby.change_pools(pools, change_schedule, self.server.clock.now())
        over = {name for name, final in finals.items() if final.state().stage == "over"}
        # A final that is over keeps the method that named its winner.
        methods = {
            name: was.method for name, was in self.manifest.judging().items() if was.final and name in over
        }
        manifest = Manifest(
            title=config.title.strip(),
            announcement=config.announcement.strip(),
            window=config.window,
            idle_days=config.idle_days,
            auth=setup.auth,
            auth_afar=config.auth_afar,
            public_address=config.public_address,
            public_url=config.public_url,
            public=config.public,
            trusted_proxies=config.trusted_proxies,
            practice=setup.practice,
            house=tuple(bot.program.name for bot in setup.house),
            challenges=config.limits.challenges > 0,
            deadline=self.submissions.due,
            limits=config.submissions.chosen() if config.submissions else None,
            hosted=tuple(account_of(bot.name) for bot in config.bots),
            pools={
                p.name: PoolManifest(
                    p.seats,
                    p.rated,
                    p.rules.options(),
                    p.move_ms,
                    p.bank_ms,
                    p.name in finals,
                    methods.get(p.name, config.pools[p.name].method),
                )
                for p in pools
            },
        )
        self.manifest = manifest.following(self.manifest)
        self.changes.announce()
        for warning in self.warnings():
            log.warning("%s", warning)

    def warnings(self) -> list[str]:
        """Of what the config asks for, and may not get."""
        warnings = [
            f"the final {name} is over, so it stays listed by {pool.method}, whatever its method says"
            for name, pool in self.manifest.pools.items()
            if pool.method != self.setup.config.pools[name].method
        ]
        with suppress(ArenaError):  # Accounts that cannot be read are a trouble already.
            warnings += roster_warnings(self.setup, self.accounts)
        return warnings

    async def confirm(self) -> None:
        """Let the ladder follow what has been written to the store, and wait until that is safe."""
        self.changes.announce()
        with suppress(ArenaError):  # That is a trouble already.
            self.keep_state()
        await self.store.confirm()

    def keep_state(self) -> None:
        """Store what other processes and the next server must know, if it has changed."""
        self.store.keep(FinalStates(self._follow_finals()))
        manifest = replace(self.manifest, retired=(), count_wanted=self.finals.count_wanted())
        for fact in (manifest, self.log_losses, self.setup.served):
            self.store.keep(fact)
        for bot in self.setup.config.bots:  # So that the host's actions know them.
            if not self.accounts.entry(bot.name):
                self.accounts.add_entry(bot.name)

    def _save(self, record: Record) -> bool:
        try:
            size = self._log_folder.append(record)
        except OSError as error:
            self.lobby.troubles.report(
                "log", f"play is paused until the log can be written: {error.strerror}"
            )
            return False
        self.lobby.troubles.clear("log")
        self._matchmaker.match_logged(record, size)
        return True

    def upload_pools(self) -> list[Pool]:
        """A final seats its own roster, so it is offered only where there is nothing else."""
        pools = list(self.lobby.pools.values())
        return [pool for pool in pools if pool.name not in self.finals.open] or pools

    def upload_pool(self, name: str) -> Pool | None:
        return next((pool for pool in self.upload_pools() if pool.name.lower() == name.lower()), None)

    def usual_pool(self, account: str) -> Pool:
        """Return the pool where the account last played, or else the first."""
        return self.upload_pool(self.versions.last_pool(account)) or self.upload_pools()[0]

    def pool_for(self, account: str, name: str) -> Pool:
        """Return the pool that an upload names, or else the usual one. Raises Denied."""
        if pool := self.upload_pool(name) if name else self.usual_pool(account):
            return pool
        hint = suggest(name, [pool.name.lower() for pool in self.upload_pools()])
        raise Denied(400, f"there is no pool {quoted(name)} to hand a bot in to; {hint}")

    def source_of(self, upload: Upload) -> Source:
        return self.versions.source_of(upload, self.submissions, self.setup.sandbox)

    def set_standings(self, standings: list[Standing], counted: float = 0) -> None:
        """`counted` is the `count_wanted` that they answer."""
        # The indexer's first report is of what it last stored, which may be of a season since closed.
        stale = {
            row.pool for row in standings if row.played and to_ms(row.last_played) < self._decisions.since
        }
        self._standings = [row for row in standings if row.pool not in stale]
        self._listed = _by_pool(listed(self._standings))
        self.lobby.standings = {
            pool: [row for row in rows if row.on_show] for pool, rows in self._listed.items()
        }
        self._share_standings(counted)

    def _share_standings(self, counted: float = 0) -> None:
        self._matchmaker.set_standings(self._listed)
        self.finals.set_standings(_by_pool(self._standings), counted, self._qualifying)
        self._follow_finals()

    def _find_rival(self, name: str, client: Client) -> Rival | None:
        version = self.versions.version(name) if self.setup.config.submissions and "@" in name else None
        if not version or self.lobby.gate.name(version.entry) != version.entry:
            return None  # A refusal would confirm a guess at a hidden name.
        account = client.account if client.identity and client.identity.proven else ""
        viewer = client.viewer if client.visitor and client.viewer else Viewer(account)
        if not replace(self.lobby.gate, viewer=viewer).shows_play_of(version.entry):
            raise Refusal("not-public", f"only its own account may challenge {version.entry} here")
        if not (pool := self.entries.ladder_pool(version.entry)):
            raise Refusal("bad-opponent", f"{version.entry} is not on the ladder, so it cannot be played")
        return Rival(version.entry, self.lobby.pool_named(pool))

    def _follow_store(self) -> None:
        with suppress(ArenaError):  # It is about to be put back, and that is a change too.
            self.manifest = with_entries(self.manifest, self.store)
            if (edition := edition_of(self.store)) != self._edition:
                since, self._decisions, self._edition = (
                    self._decisions.since,
                    decisions_in(self.store),
                    edition,
                )
                if since != self._decisions.since:
                    self._matchmaker.start_afresh()
                    self.set_standings([])
            if config := self.setup.config.submissions:
                troubles = self.entries.follow(config, list(self.setup.config.pools))
                self.lobby.troubles.report_all("submitted", troubles)
                self.challenges.check_rivals()
            banned = frozenset(self.accounts.banned())
            retired = frozenset(map(str.lower, self.manifest.retired))
            is_seeded = any(pool.seed_from for pool in self.setup.config.pools.values())
            self._qualifying = Qualifying(
                self._decisions, banned, retired, versions_in(self.store) if is_seeded else {}
            )
            self._share_standings()

    def _follow_finals(self) -> dict[str, FinalState]:
        """Return how far each has got."""
        states = self.finals.states()
        self.lobby.troubles.report_all("finals", self.finals.troubles())
        self.lobby.gate = gate_of(self.manifest, self._decisions, states)
        return states


def _by_pool(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    pools: dict[str, list[Standing]] = {}
    for row in standings:
        pools.setdefault(row.pool, []).append(row)
    return pools


def _spent_today(log_folder: LogFolder) -> int:
    files = log_folder.files_of(datetime.now(UTC).date())
    sizes = {file: file.stat().st_size for file in files if file.exists()}
    return sum(size if file.suffix == ".gz" else gzipped_size(size) for file, size in sizes.items())
