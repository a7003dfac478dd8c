"""A ladder's state: a lobby with its matchmaker, its log and its standings."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from random import SystemRandom
from typing import Any

import trio
from msgspec.structs import replace

from arena.accounts.database import Accounts
from arena.errors import UsageError
from arena.hosting.private_logs import PrivateLogs
from arena.hosting.store import Store
from arena.index.manifest import Manifest, PoolManifest, read_manifest
from arena.ladder.config import Config, PoolConfig
from arena.ladder.control import Order
from arena.ladder.matchmaking.budget import Budget, gzipped_size
from arena.ladder.matchmaking.final import OPEN_FOR_S, Final
from arena.ladder.matchmaking.matchmaker import Matchmaker
from arena.lobby.listings import status
from arena.lobby.lobby import Lobby
from arena.protocol.errors import Refusal
from arena.protocol.names import account_of
from arena.ratings.standing import Standing
from arena.records.read import read_results
from arena.records.schema import Record
from arena.records.times import to_ms
from arena.records.write import LogFolder
from arena.server.server import Server

log = logging.getLogger(__name__)

_SYNC_EVERY_S = 0.5
_DISMISSALS = {
    "kicked": "the host has disconnected you",
    "banned": "the host has banned this account",
    "retired": "the host has retired this entry",
}


class Ladder:
    def __init__(
        self, config: Config, accounts: Accounts, log_folder: LogFolder, house: Sequence[str], store: Store
    ) -> None:
        pools = [pool.pool(name) for name, pool in config.pools.items()]
        self.finals = finals = {
            pool.name: Final(pool, terms, time.time, _final_so_far(log_folder, pool.name, terms))
            for pool, terms in zip(pools, config.pools.values(), strict=True)
            if terms.roster
        }
        budget = Budget(config.log_mb_per_day * 1e6, time.time, _spent_today(log_folder))
        self._matchmaker = Matchmaker(config, house, finals, budget, SystemRandom())
        self.lobby = Lobby(pools, self._matchmaker, self._save, config.limits)
        self.store = store
        self.private_logs = PrivateLogs(store.data, self.lobby.troubles)
        self._log_folder = log_folder
        log_folder.rescued = self.lobby.troubles.mention
        self._standings: list[Standing] = []
        self.manifest = Manifest(
            window=config.window,
            idle_days=config.idle_days,
            retired=accounts.retired(),
            hosted=tuple(account_of(bot.name) for bot in config.bots),
            pools={
                p.name: PoolManifest(
                    p.seats,
                    p.rated,
                    p.rules.options(),
                    p.move_ms,
                    p.bank_ms,
                    p.name in finals,
                    config.pools[p.name].method,
                )
                for p in pools
            },
        )
        with suppress(UsageError):  # A damaged one is written anew.
            self.manifest = self.manifest.following(read_manifest(store.data))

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

    def set_retired(self, retired: tuple[str, ...]) -> None:
        if retired != self.manifest.retired:
            self.manifest = replace(self.manifest, retired=retired)
            self.set_standings(self._standings)

    def set_standings(self, standings: list[Standing]) -> None:
        self._standings = standings
        self._matchmaker.set_standings(_by_pool(standings))
        self.lobby.standings = _by_pool(self.manifest.listed(standings, time.time()))

    def obey(self, order: Order, server: Server) -> dict[str, Any]:
        """Carry out what `arena admin` has sent."""
        if order.verb == "dismiss":
            clients = self.lobby.clients_of(account_of(order.name))
            clients = [c for c in clients if not order.only_entry or c.name.lower() == order.name.lower()]
            for client in clients:
                self.lobby.give_up(client, "forfeit", "kicked", server.clock.now())
                server.dismiss(client, Refusal(order.code, _DISMISSALS[order.code]))
            return {"dismissed": [client.name for client in clients]}
        online = {c.name: c.address for c in self.lobby.entries.values() if not c.closed}
        strangers = [
            {"address": c.address, "watching": c in self.lobby.watchers} for c in self.lobby.strangers()
        ]
        troubles = self.lobby.troubles.texts()
        return {**status(self.lobby), "troubles": troubles, "online": online, "strangers": strangers}


def _by_pool(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    pools: dict[str, list[Standing]] = {}
    for row in standings:
        pools.setdefault(row.pool, []).append(row)
    return pools


def _spent_today(log_folder: LogFolder) -> int:
    files = log_folder.files_of(datetime.now(UTC).date())
    sizes = {file: file.stat().st_size for file in files if file.exists()}
    return sum(size if file.suffix == ".gz" else gzipped_size(size) for file, size in sizes.items())


def _final_so_far(log_folder: LogFolder, pool: str, terms: PoolConfig) -> Iterator[tuple[list[str], int]]:
    """The players and fixture of each match that a final has logged, so that it can go on after a restart."""
    assert terms.start is not None
    start = terms.start.timestamp()
    if not start <= time.time() < start + OPEN_FOR_S:
        return
    days = {datetime.fromtimestamp(moment, UTC).date() for moment in (start, time.time())}
    for result in read_results([file for day in days for file in log_folder.files_of(day)], log.warning):
        if result.pool == pool and result.fixture is not None and to_ms(result.started) >= int(start * 1000):
            yield result.players, result.fixture
