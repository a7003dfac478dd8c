"""The roll of a ladder: each account's version as of its deadline, on its pool's terms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

from arena.core.game.presets import rules_from_table
from arena.core.referee.pool import Pool
from arena.core.times import to_ms
from arena.errors import ArenaError, UsageError, suggest
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.config import BotConfig, parse_config
from arena.ladder.marking.markings import members
from arena.ladder.store.backup import ServedConfig
from arena.ladder.submissions.config import SubmissionsConfig
from arena.ladder.submissions.deadlines import deadlines_in
from arena.ladder.submissions.versions import InPool, Upload, Versions
from arena.results.log.disk import temporary_folder
from arena.results.marks import Facts
from arena.results.state.database import COPY, FILE, Database
from arena.results.state.decisions import decisions_in, history
from arena.results.state.manifest import manifest_in
from arena.results.state.reading import read
from arena.runtime.programs.program import Program
from arena.runtime.programs.resolving import resolve
from arena.runtime.programs.submissions import read_submission
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.tools.grading.roll import Candidate, Roll


def is_data_folder(path: Path) -> bool:
    return any((path / name).is_file() for name in (FILE, COPY))


def from_ladder(data: Path, pool: str | None, say: Callable[[str], None]) -> Roll:
    """Read a data folder, whether or not it is being served. With a `pool`, all play on the terms of that."""
    db = read(data.absolute(), in_memory=True)
    served = db.fact(ServedConfig)
    if served.text is None:
        say(f"{data} does not have its config yet, so no deadline is known; serving it once mends that")
    config, folder, scratch = parse_config(served.text or b""), Path(served.folder), temporary_folder()
    submissions = config.submissions or SubmissionsConfig()
    reader = _Reader(db, pool, scratch)
    candidates = [reader.candidate(*each) for each in members(db).items()]
    pools = {each.pool.name for each in candidates if isinstance(each.bot, Program)}
    if not Versions(db).versions():
        raise UsageError(f"nobody has handed in a bot to {data}, so there is nothing to mark")
    if len(pools) > 1:
        say(f"the bots play on the terms of different pools ({', '.join(sorted(pools))}); --pool chooses one")
    sandbox = submissions.sandbox(folder, (data.absolute(), scratch))
    hosted = {bot.name: partial(_hosted, bot, folder, data) for bot in config.bots}
    # A build that was only just in time as an upload must not fail now.
    return Roll(
        candidates,
        sandbox,
        hosted=hosted,
        scheduler=submissions.scheduler,
        build_s=2 * submissions.build_s,
    )


def _hosted(bot: BotConfig, folder: Path, data: Path) -> Program:
    sandbox = Sandbox((data.absolute(),), **bot.chosen()) if bot.sandbox else None
    return replace(resolve(bot.command, folder), name=bot.name, sandbox=sandbox)


class _Reader:
    def __init__(self, db: Database, pool: str | None, scratch: Path) -> None:
        self._scratch = scratch
        self._accounts, self._versions, self._manifest = Accounts(db), Versions(db), manifest_in(db)
        self._deadlines = deadlines_in(db)
        self._void = {name for names in decisions_in(db).voided.values() for name in names}
        self._pools = {
            name.lower(): Pool(
                name=name,
                seats=terms.seats,
                rules=rules_from_table(terms.rules),
                move_ms=terms.move_ms,
                bank_ms=terms.bank_ms or 0,
            )
            for name, terms in self._manifest.pools.items()
        }
        if pool and pool.lower() not in self._pools:
            raise UsageError(f"there is no pool {pool}; {suggest(pool, self._manifest.pools)}")
        self._pool = pool
        self._published = [to_ms(row.time) / 1000 for row in history(db, "action = 'publish'")]
        on_time = (
            each.time for each in self._versions.versions() if each.time <= (self._deadlines.common or 0)
        )
        self._last_on_time = max(on_time, default=0)

    def candidate(self, account: str, people: tuple[Facts, ...]) -> Candidate:
        chosen = self._versions.current(account, self._deadlines.of(account) or inf)
        entry = chosen.version.entry if chosen else ""
        notes = {
            "late": chosen and chosen.version.time > (self._deadlines.common or inf),
            "banned": self._accounts.account(account).banned,
            "void": not self._void.isdisjoint((account, entry)),
            "retired": entry in self._manifest.retired,
            "an upload is still to be built, so mark again": self._versions.queued(account),
        }
        if (now := self._versions.current(account)) and now.version.entry != entry:
            notes[f"{now.version.entry} came after its deadline"] = True
        return Candidate(
            account=account,
            bot=self._bot(account, chosen),
            pool=self._pool_of(chosen),
            submission=f"{entry} ({chosen.version.file})" if chosen else "",
            people=people,
            deals=self._deals(chosen.version) if chosen else 0,
            notes=tuple(note for note, holds in notes.items() if holds),
        )

    def _deals(self, version: Upload) -> int:
        """Published feedback shows some deals, so later versions get others. Those on time share a set."""
        return sum(time < max(version.time, self._last_on_time) for time in self._published)

    def _bot(self, account: str, chosen: InPool | None) -> Program | ArenaError:
        if not chosen:
            uploads = self._versions.uploads(account)
            if uploads and uploads[-1].refusal:
                return ArenaError(f"{uploads[-1].file} was refused: {uploads[-1].refusal}")
            return ArenaError("it had no version at its deadline" if uploads else "nothing was handed in")
        if not self._versions.is_whole(version := chosen.version):
            return ArenaError(f"the stored file of {version.entry} has been removed or changed")
        source = self._versions.source_of(version)
        try:
            return read_submission(source.file, self._scratch / account, source.limits)
        except ArenaError as error:
            return error

    def _pool_of(self, chosen: InPool | None) -> Pool:
        if not chosen:
            return Pool(name="none")
        if not (pool := self._pools.get((self._pool or chosen.pool).lower())):
            raise UsageError(
                f"{chosen.version.entry} is in {chosen.pool}, which the config no longer has; give --pool"
            )
        return pool
