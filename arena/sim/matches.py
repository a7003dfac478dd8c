"""Bots that play each other in this process."""

from collections.abc import Sequence
from contextvars import copy_context

from msgspec import Struct

from arena.bots.house.by_name import house_bot
from arena.bots.house.random_play import TURN_SEED
from arena.bots.player import Listener, Strategy, is_async
from arena.bots.turn import Turn
from arena.core.game import new_game
from arena.core.game.dice import derive_seed
from arena.core.game.events import Event, Placed
from arena.core.game.moves import IllegalMove, Move
from arena.core.game.rules import Rules
from arena.core.protocol.lines import parse_line
from arena.core.protocol.names import HOUSE_BOTS
from arena.core.referee.announcer import Announcer, Outbox
from arena.core.referee.pool import MatchSpec, Pool
from arena.errors import suggest
from arena.sim.game import Seed, as_sent, read_rules, seed_text, turn_of

Bot = str | Strategy | tuple[Strategy, Listener]
"""A house bot's name, or what `run` is given: a strategy, alone or with its `on_line`."""


def play_matches(
    bots: Sequence[Bot], rules: str | Rules = "classic", matches: int = 1, seed: Seed = None
) -> list[tuple[int, ...]]:
    """For each match, the places of the bots in the order given. They move one seat on each time."""
    entrants, seed, results = enter(bots), seed_text(seed), []
    for number in range(matches):
        shift = number % max(len(entrants), 1)
        table = Table(read_rules(rules), entrants[-shift:] + entrants[:-shift], derive_seed(seed, number))
        table.let_bots_play()
        results.append(tuple(table.engine.places[shift:] + table.engine.places[:shift]))
    return results


class Entrant(Struct, frozen=True):
    name: str
    strategy: Strategy | None = None
    """None for a seat that the caller moves."""
    on_line: Listener | None = None


def enter(bots: Sequence[Bot], first: int = 0) -> list[Entrant]:
    """Each is named for its place in the list, counted from `first`, so that no two share a name."""
    if isinstance(bots, str) or callable(bots):
        raise TypeError(f"give the bots as a list, such as [{bots!r}]")
    return [Entrant(f"player_{number}", *_functions(bot)) for number, bot in enumerate(bots, first)]


def _functions(bot: Bot) -> tuple[Strategy, Listener | None]:
    if isinstance(bot, str):
        if bot not in HOUSE_BOTS:
            raise ValueError(f"{bot!r} is neither a function nor a house bot; {suggest(bot, HOUSE_BOTS)}")
        return house_bot(bot)
    strategy, on_line = bot if isinstance(bot, tuple) else (bot, None)
    if not callable(strategy) or is_async(strategy):
        raise TypeError(f"a bot here is a plain function from a turn to a move, not {strategy!r}")
    return strategy, on_line


class Table:
    """One match. Those who listen are told what the server would tell them."""

    def __init__(self, rules: Rules, seated: Sequence[Entrant], seed: str, one_round: bool = False) -> None:
        self.engine = new_game(rules, len(seated), seed)
        self.engine.one_round = one_round
        self._seated = seated
        self._players = tuple(entrant.name for entrant in seated)
        self._match = derive_seed(seed, "match")[:12]
        self._moves = 0
        self._outboxes: dict[int, Outbox] = {seat: [] for seat, each in enumerate(seated) if each.on_line}
        if self._outboxes:
            pool = Pool(name="sim", seats=len(seated), rules=rules, move_ms=None, rated=False)
            spec = MatchSpec(match=self._match, pool=pool, players=self._players, seed=seed, started="")
            self._announcer = Announcer(spec, self.engine)
            for seat, outbox in self._outboxes.items():
                self._announcer.seat(seat, outbox)
        self._tell(self.engine.start())

    def turn(self, seat: int) -> Turn:
        """What a seat knows. It offers no move unless the seat is on turn."""
        return turn_of(self.engine.view(seat), str(self._moves), self._match, self._players)

    def play(self, move: Move) -> None:
        self._tell(self.engine.play(as_sent(move)))

    def fault(self) -> None:
        """The seat on turn made no legal move, and loses the round."""
        if self._outboxes:
            self._announcer.fault(self.engine.turn, "illegal")
        self._tell(self.engine.fault())

    def abandon(self) -> None:
        """End the match, so that those who listen can forget it."""
        for seat in range(len(self._seated)):
            if not self.engine.places[seat]:
                self._tell(self.engine.leave(seat, "resign"))

    def let_bots_play(self) -> None:
        """Until the match is over, or it is the caller's move."""
        engine = self.engine
        while not engine.over and (strategy := self._seated[engine.turn].strategy):
            turn, context = self.turn(engine.turn), copy_context()
            context.run(TURN_SEED.set, f"{engine.seed}:{turn.id}")
            move = context.run(strategy, turn)
            try:
                self.play(move)
            except (IllegalMove, TypeError) as error:
                error.add_note(f"{getattr(strategy, '__name__', strategy)} played {move!r} at {turn}")
                raise

    def _tell(self, events: list[Event]) -> None:
        self._moves += 1
        if not self._outboxes:
            return
        self._announcer.tell(events)
        if self.engine.over:
            self._announcer.end()
        for event in events:
            if isinstance(event, Placed) and not self.engine.over:
                self._announcer.out(event.seat)
        for seat, outbox in self._outboxes.items():
            on_line = self._seated[seat].on_line
            while on_line and outbox:
                on_line(parse_line(outbox.pop(0).rstrip("\n")))
