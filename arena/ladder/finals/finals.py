"""A ladder's finals: taking each up where it was, and remembering those that have left the config."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from arena.core.protocol.names import account_of
from arena.core.record import Result
from arena.core.standing import Standing, listed
from arena.core.times import to_ms
from arena.errors import UsageError, suggest, with_hint
from arena.ladder.accounts.accounts import LOCKED, Accounts
from arena.ladder.config import Config, PoolConfig
from arena.ladder.finals.final import Final, SubmittedEntries
from arena.ladder.finals.knockout import Knockout
from arena.ladder.finals.round_robin import OPEN_FOR_S, RoundRobin
from arena.ladder.finals.seeds import Qualifying
from arena.ladder.finals.state import FinalState, progress
from arena.ladder.setup import Setup
from arena.results.log.read import read_results
from arena.results.log.write import LogFolder

_MOST_HINTS = 20
"""Each looks through every account."""
log = logging.getLogger(__name__)


class Finals:
    def __init__(
        self, states: dict[str, FinalState], log_folder: LogFolder, entries: SubmittedEntries
    ) -> None:
        """`states` are those that the last server left."""
        self.open: dict[str, Final] = {}
        """Those in the config. It changes in place, as others hold it."""
        self._config = Config()
        self._log_folder = log_folder
        self._states = states
        self._entries = entries

    def prepare(self, config: Config, playing: Mapping[str, object]) -> dict[str, Final]:
        """For `configure`. Raises UsageError. `playing` has the pools in which a match is running."""
        finals, states = {}, self.states()
        for name, terms in config.pools.items():
            if name in self.open and terms == self._config.pools[name]:
                finals[name] = self.open[name]
            elif terms.start and name in playing:  # It would go on from the log, which lacks that match.
                raise UsageError(f"pools.{name}: a final cannot be set or changed while that pool is playing")
            elif terms.start:
                finals[name] = self._take_up(name, terms, states.get(name))
        return finals

    def configure(self, config: Config, finals: dict[str, Final]) -> None:
        self._states = {
            name: state for name, state in self.states().items() if state.played and name not in config.pools
        }
        self._config = config
        self.open.clear()
        self.open.update(finals)

    def states(self) -> dict[str, FinalState]:
        return self._states | {name: final.state() for name, final in self.open.items()}

    def troubles(self) -> dict[str, str]:
        return {name: trouble for name, final in self.open.items() if (trouble := final.trouble())}

    def count_wanted(self) -> float:
        """Return when a final last began to wait for standings that count all of its matches."""
        return max((final.count_wanted or 0 for final in self.open.values()), default=0)

    def set_standings(
        self, standings: Mapping[str, Sequence[Standing]], counted: float, qualifying: Qualifying
    ) -> None:
        first = next(iter(self._config.pools))
        for name, final in self.open.items():
            terms = self._config.pools[name]
            # A hosted bot stays in its own pool, so it could only be absent.
            away = {account_of(bot.name) for bot in self._config.bots if (bot.pool or first) != name}
            seeds = [
                n for n in qualifying.seeds(terms, standings) if terms.roster or account_of(n) not in away
            ]
            final.set_field(seeds, qualifying.is_barred)
            final.set_standings(listed(standings.get(name, ())), counted)

    def start_round(self, name: str) -> str:
        """Returns how far it has got. Raises UsageError."""
        if name not in self.open:
            hint = suggest(name, self.open) if self.open else "the config has none"
            raise UsageError(f"there is no final {name}; {hint}")
        self.open[name].start_round()
        return progress(self.open[name].state())

    def _take_up(self, name: str, terms: PoolConfig, earlier: FinalState | None) -> Final:
        assert terms.start is not None
        start = terms.start.timestamp()
        if earlier and (earlier.knockout, earlier.start) != (terms.knockout, start):
            if earlier.played and (earlier.knockout or terms.knockout):
                raise UsageError(f"pools.{name}: a final has played under this name; give a new one another")
            earlier = None
        is_over = earlier and earlier.stage == "over"
        if not terms.knockout:
            played = () if is_over or time.time() >= start + OPEN_FOR_S else self._played(name, start)
            return RoundRobin(terms.pool(name), terms, time.time, played, earlier, self._entries)
        if earlier and earlier.played and earlier.matches != terms.series:
            raise UsageError(
                f"pools.{name}.matches: the knockout has begun, so it must stay {earlier.matches}"
            )
        played = () if is_over else self._played(name, earlier.round_began if earlier else start)
        return Knockout(terms.pool(name), terms, time.time, played, earlier, self._entries)

    def _played(self, pool: str, since: float) -> Iterator[Result]:
        first, today = datetime.fromtimestamp(since, UTC).date(), datetime.now(UTC).date()
        for result in read_results(self._log_folder.files_of(first, today), log.warning):
            if (
                result.pool == pool
                and result.fixture is not None
                and to_ms(result.started) >= int(since * 1000)
            ):
                yield result


def roster_warnings(setup: Setup, accounts: Accounts) -> Iterator[str]:
    names = [(pool, name) for pool, terms in setup.config.pools.items() for name in terms.roster]
    if not names:
        return
    by_invitation = setup.auth == "invite"
    known = {account_of(bot.name) for bot in setup.config.bots}
    known |= {
        n for n, one in accounts.accounts().items() if not by_invitation or one.secret not in (None, LOCKED)
    }
    outcome = (
        "it will be absent unless you invite it" if by_invitation else "anybody can play under that name"
    )
    unknown = [(pool, name) for pool, name in names if account_of(name) not in known]
    for pool, name in unknown:
        warning = f"{name} is on the roster of {pool} but has no account, so {outcome}"
        yield with_hint(warning, account_of(name), known if len(unknown) <= _MOST_HINTS else ())
