"""A ladder's state: a lobby with its matchmaker, its log and its standings."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from random import SystemRandom
from typing import Any

import trio
from msgspec.structs import replace

from arena.core.lobby.listings import status
from arena.core.lobby.lobby import Lobby
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import account_of
from arena.core.record import Record
from arena.core.referee.pool import Pool
from arena.core.standing import Standing
from arena.core.times import NO_TIME, to_ms
from arena.errors import ArenaError, UsageError
from arena.ladder.control import Order
from arena.ladder.finals.finals import Finals, roster_warnings
from arena.ladder.matchmaking.budget import Budget, gzipped_size
from arena.ladder.matchmaking.matchmaker import Matchmaker
from arena.ladder.setup import Setup
from arena.ladder.store.database import Accounts
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.ladder.submissions.versions import Store
from arena.results.index.decisions import Decisions
from arena.results.index.finals import FinalState, progress, withheld
from arena.results.index.manifest import Manifest, PoolManifest, read_manifest
from arena.results.log.write import LogFolder
from arena.runtime.server.server import Server

log = logging.getLogger(__name__)

_SYNC_EVERY_S = 0.5
_DISMISSALS = {
    "kicked": "the host has disconnected you",
    "banned": "the host has banned this account",
    "retired": "the host has retired this entry",
}


class Ladder:
    """A config takes effect in `configure`, both at the start and at each reload."""

    def __init__(self, setup: Setup, accounts: Accounts, log_folder: LogFolder, store: Store) -> None:
        self.setup, config = setup, setup.config
        self.store = store
        self.finals = Finals(store.data, log_folder)
        self.manifest = Manifest()
        with suppress(UsageError):  # A damaged one is written anew.
            self.manifest = read_manifest(store.data)
        self.listeners: list[Callable[[], None]] = []
        """Each is called once a reload has taken effect, before any match starts."""
        self._accounts = accounts
        self._log_folder = log_folder
        self._standings: list[Standing] = []
        self._listed: dict[str, list[Standing]] = {}
        self._season_began = NO_TIME
        budget = Budget(config.log_mb_per_day * 1e6, time.time, _spent_today(log_folder))
        self._matchmaker = Matchmaker(config, (), self.finals.open, budget, SystemRandom())
        self.lobby = Lobby([], self._matchmaker, self._save, config.limits)
        self.rotation = self._matchmaker.rotation
        self.private_logs = PrivateLogs(store.data, self.lobby.troubles)
        log_folder.rescued = self.lobby.troubles.mention
        self.configure(setup, 0)

    def configure(self, setup: Setup, now: float) -> None:
        """Raises ArenaError, and then nothing has changed."""
        config = setup.config
        pools = [pool.pool(name) for name, pool in config.pools.items()]
        finals = self.finals.prepare(config, self.lobby.tables.by_pool)
        retired = self._accounts.retired()
        self._reserve_names([bot.name for bot in config.bots])

        def change_schedule() -> None:
            self.finals.configure(config, finals)
            self._matchmaker.configure(config, [bot.program.name for bot in setup.house], self.finals.open)

        self.setup = setup
        self.store.config, self.store.sandbox = config.submissions or self.store.config, setup.sandbox
        self.lobby.limits, self.lobby.practice = config.limits, setup.practice
        self.lobby.change_pools(pools, change_schedule, now)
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
            public_address=config.public_address,
            practice=setup.practice,
            site_certificate=setup.site_certificate,
            retired=retired,
            submitted=self.store.current_entries(),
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
        self.set_standings(self._standings)
        for warning in self.warnings():
            log.warning("%s", warning)
        for listener in self.listeners:
            listener()

    def warnings(self) -> list[str]:
        """Of what the config asks for, and may not get."""
        warnings = [
            f"the final {name} is over, so it stays listed by {pool.method}, whatever its method says"
            for name, pool in self.manifest.pools.items()
            if pool.method != self.setup.config.pools[name].method
        ]
        with suppress(ArenaError):  # Accounts that cannot be read are a trouble already.
            warnings += roster_warnings(self.setup, self._accounts)
        return warnings

    def _reserve_names(self, hosted: Sequence[str]) -> None:
        for account in map(account_of, hosted):
            if not all(client.is_started_here for client in self.lobby.clients_of(account)):
                raise UsageError(f"{account} is connected, so no hosted bot can have its name; kick it first")
        for name in hosted:  # So that `arena admin` knows them.
            if not self._accounts.entry(name):
                self._accounts.add_entry(name)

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

    async def keep_synced(self) -> None:
        """In a thread, so that no move waits for the disk."""
        while True:
            await trio.sleep(_SYNC_EVERY_S)
            try:
                await trio.to_thread.run_sync(self._log_folder.sync)
                self.lobby.troubles.clear("sync")
            except OSError as error:
                self.lobby.troubles.report("sync", f"the log cannot be flushed to disk: {error.strerror}")

    def upload_pools(self) -> list[Pool]:
        """A final seats its own roster, so it is offered only where there is nothing else."""
        pools = list(self.lobby.pools.values())
        return [pool for pool in pools if pool.name not in self.finals.open] or pools

    def follow_accounts(self) -> None:
        retired = self.manifest.retired
        self.manifest = replace(
            self.manifest, retired=self._accounts.retired(), submitted=self.store.current_entries()
        )
        if retired != self.manifest.retired:
            self.set_standings(self._standings)

    def set_decisions(self, decisions: Decisions) -> None:
        self.finals.decisions = decisions
        self.finals.set_standings(self._listed)
        if decisions.since != self._season_began:
            self._season_began = decisions.since
            self._matchmaker.start_afresh()
            self.set_standings([])

    def set_standings(self, standings: list[Standing]) -> None:
        # The indexer's first report is of what it last stored, which may be of a season since closed.
        standings = [row for row in standings if to_ms(row.last_played) >= self._season_began]
        self._standings = standings
        self._matchmaker.set_standings(_by_pool(standings))
        self._listed = _by_pool(self.manifest.listed(standings, time.time()))
        self.finals.set_standings(self._listed)
        self.follow_finals()

    def follow_finals(self) -> dict[str, FinalState]:
        """Returns how far each has got."""
        states = self.finals.states()
        self.lobby.troubles.report_all("finals", self.finals.troubles())
        hidden = withheld(states, self.finals.open, from_programs=True)
        self.lobby.standings = {pool: rows for pool, rows in self._listed.items() if pool not in hidden}
        return states

    def obey(self, order: Order, server: Server) -> dict[str, Any]:
        """Carry out what `arena admin` has sent."""
        if order.verb == "dismiss":
            clients = self.lobby.clients_of(account_of(order.name))
            clients = [c for c in clients if not order.only_entry or c.name.lower() == order.name.lower()]
            for client in clients:
                if client.identity and client.identity.submitted:
                    self.lobby.hold_back(client)  # Its run ends after its match.
                    continue
                self.lobby.give_up(client, "forfeit", "kicked", server.clock.now())
                server.dismiss(client, Refusal(order.code, _DISMISSALS[order.code]))
            return {"dismissed": [client.name for client in clients]}
        if order.verb == "start":
            try:
                return {"started": self.finals.start_round(order.name)}
            except UsageError as error:
                return {"error": str(error)}
        if order.verb == "running":
            return {"running": list(self.lobby.tables.live)}
        online = {c.name: c.address for c in self.lobby.entries.values() if not c.closed}
        strangers = [
            {"address": c.address, "watching": c in self.lobby.watchers} for c in self.lobby.strangers()
        ]
        troubles = self.lobby.troubles.texts()
        finals = [f"{name} ({progress(final.state())})" for name, final in self.finals.open.items()]
        return {
            **status(self.lobby),
            "troubles": troubles,
            "warnings": self.warnings(),
            "online": online,
            "strangers": strangers,
            "finals": finals,
        }


def _by_pool(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    pools: dict[str, list[Standing]] = {}
    for row in standings:
        pools.setdefault(row.pool, []).append(row)
    return pools


def _spent_today(log_folder: LogFolder) -> int:
    files = log_folder.files_of(datetime.now(UTC).date())
    sizes = {file: file.stat().st_size for file in files if file.exists()}
    return sum(size if file.suffix == ".gz" else gzipped_size(size) for file, size in sizes.items())
