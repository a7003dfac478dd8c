"""One bot at the real lobby, in lock step with opponents that play in this process.

The lobby's clock stands still, so that whatever goes wrong is seen at the line that causes it. In a pool's
own match it moves on by the time that each reply took, and by nothing else.
"""

from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import count

import trio
from msgspec.structs import replace

from arena.bots.player import Player, Strategy
from arena.bots.turn import Turn
from arena.core.game.dice import derive_seed
from arena.core.game.moves import ACCEPT, EXACT, LIAR, RAISE, Bid, Move, Reroll
from arena.core.game.rules import MAX_SEATS, Rules
from arena.core.game.view import hidden_dice
from arena.core.lobby import dialogue
from arena.core.lobby.client import Client, Identity, Request
from arena.core.lobby.limits import Limits
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.schedule import Pairing, Schedule
from arena.core.lobby.tables import Table
from arena.core.protocol.errors import BadReply, Refusal
from arena.core.protocol.lines import parse_line
from arena.core.protocol.messages import Bye, Error, Pong, YourTurn, decode, encode
from arena.core.protocol.requests import Play
from arena.core.protocol.stdout import StdoutReader
from arena.core.referee.match import GRACE_S
from arena.core.referee.pool import Pool
from arena.runtime.check.deliveries import Delivery, merged
from arena.runtime.meter import Stopwatch
from arena.runtime.running.bot import Bot
from arena.runtime.server.new_match import new_spec
from arena.runtime.tasks import race

_POOL = "check"
_PAUSE_S = 0.003
"""Between two writes, so that the bot reads them apart."""
_LAST_WORDS_S = 1.0
_DIALOGUE_LINES = 14
_LONG_ROUND = 4
_FLUSH = "Flush after each line: print(..., flush=True), fflush(stdout), or your language's like."
_READ_LINES = "Read input a line at a time, and not in blocks. With mawk, use awk -W interactive."
_PADDING = encode(Pong(comment="." * 1000)) * 70
"""Lines that a bot ignores, enough to fill any usual input buffer."""
_CRASHED = "Mend the error that its stderr shows."
_IN_TIME = "Think for less than the move_ms of each TURN: any more comes out of its bank_ms."
WITHIN_LIMITS = "Keep less in memory and in /tmp, or ask the host to raise `memory_mb`."
_FIXES = {
    "unknown-verb": "Write only protocol lines on stdout. Debug text belongs on stderr.",
    "missing-id": "End each move with the id of its TURN, as in LIAR id=7.",
    "late": "Answer each TURN once, with the id of that TURN.",
    "illegal-move": "Send only a verb that `can` lists, and bid from min to max. RAISE is the smallest bid.",
}
_BAD_REPLY_ADVICE = {
    BadReply.NO_ID: _FIXES["missing-id"],
    BadReply.WRONG_ID: _FIXES["late"],
    BadReply.NO_NEWLINE: "End each line with a newline.",
}


def unusual_move(turn: Turn) -> Move:
    """Rounds stay short, yet show every kind of move, and the highest bid, which the bot can only call."""
    if "raise" not in turn.can or ("liar" in turn.can and turn.dice[:1] == (2,)):
        return LIAR
    if len(turn.history) >= _LONG_ROUND:
        return turn.raises()[-1]
    if "exact" in turn.can and turn.dice[0] == 3:
        return EXACT
    if "accept" in turn.can:
        return ACCEPT
    if "reroll" in turn.can:
        lowest = turn.offer.smallest_raise()
        return Reroll(hidden_dice(turn)[:1], lowest if isinstance(lowest, Bid) else None)
    return RAISE


class Failure(Exception):
    """What the bot did, and the fix if that is plainer than the step's own."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(problem)
        self.fix = fix


class Harness(Schedule):
    def __init__(self, bot: Bot, patience: float, pool: Pool, *, has_flags: bool) -> None:
        """The bot is told the clock of `pool`. `has_flags` is whether its author can ask for more time."""
        self.bot = bot
        self.has_flags = has_flags
        self._pool = pool
        self.patience = patience
        self.dialogue: deque[str] = deque(maxlen=_DIALOGUE_LINES)
        self.slowest = self._last_took = 0.0
        self.rival: Strategy = unusual_move
        """How the other seats play."""
        self._now = 0.0
        self.lobby = Lobby([Pool(name=_POOL, rated=False)], self, lambda record: True, Limits())
        self.client = self.lobby.connect("local", 0, trusted=True)
        self._pending: list[Pairing] = []
        self._deals = count()
        self._rivals = {self._rival(n): Player(lambda turn: self.rival(turn)) for n in range(1, MAX_SEATS)}

    def join(self, client: Client, request: Request, now: float) -> None:
        """The steps decide who plays."""

    def leave(self, client: Client, request: Request) -> None:
        """Nobody is kept in a queue."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        while self._pending:
            yield self._pending.pop()

    async def greet(self) -> None:
        if not await self.bot.connect():
            problem = f"it did not connect ({self.bot.process.status})"
            raise Failure(problem, "Connect to the {host} and {port} that the command is given.")
        while not self.client.request:
            await self.deliver()
            awaited = "PLAY" if self.client.identity else "HELLO"
            self._take(await self._line(awaited, self.bot.program.startup_s))

    def seat(self, rules: Rules, seats: int = 2, tables: int = 1) -> None:
        """Start matches. The dice are the same in every run of the check."""
        for _ in range(tables):
            self.seat_in(replace(self._pool, name=_POOL, rules=rules, seats=seats, coach=False))

    def seat_in(self, pool: Pool) -> Table:
        """Start a match on a pool's terms."""
        deal, clients = next(self._deals), list(self._rivals)[: pool.seats - 1]
        clients.insert(deal % pool.seats, self.client)
        names = [client.name for client in clients]
        spec = new_spec(replace(pool, rated=False), names, seed=derive_seed(_POOL, deal))
        self._pending.append(Pairing(spec, clients))
        self.lobby.tick(self._now)
        return self.lobby.tables.live[spec.match]

    async def play_out(self, delivery: Delivery = merged) -> None:
        while await self.to_turn(delivery):
            self._take(await self.reply())

    async def timed_move(self, table: Table) -> Failure | None:
        """Have the referee judge the bot's next reply, clock and all. Returns what was wrong with it."""
        turn_id, allowed = table.match.turn_id, table.match.deadline - self._now
        text = await self.reply()
        self._now += self._last_took
        try:
            self._take(text)
        except Failure as failure:
            if table.match.turn_id == turn_id and not table.match.game.over:
                raise  # It answered no turn, so the match cannot go on.
            if self._last_took <= allowed + GRACE_S:
                return failure
            took = f"a reply took {self._last_took * 1000:,.0f} ms, when it had {allowed * 1000:,.0f} ms left"
            return Failure(took, _IN_TIME)
        return None

    async def to_turn(self, delivery: Delivery = merged) -> bool:
        """Let the others play until it is the bot's move. False once its matches are over."""
        while waiting := [rival for rival in self._rivals if rival.outbox]:
            for rival in waiting:
                lines = [
                    text for text in rival.take().splitlines(keepends=True) if self._concerns_a_rival(text)
                ]
                for text in self._rivals[rival].replies(lines):
                    dialogue.receive(self.lobby, rival, text.encode(), self._now, self._now)
        await self.deliver(delivery)
        return bool(self.client.seats)

    async def reply(self) -> str:
        text = await self._line("reply to the TURN", self.patience)
        self.slowest = max(self.slowest, self._last_took)
        return text

    async def deliver(self, delivery: Delivery = merged) -> None:
        if not self.client.outbox:
            return
        writes = delivery(self.client.take().splitlines(keepends=True))
        self.dialogue += (f"S: {line}" for line in "".join(writes).splitlines())
        with trio.move_on_after(self.patience):
            for number, text in enumerate(writes):
                await trio.sleep(_PAUSE_S if number else 0)
                await self.bot.send(text)
            return
        self.bot.hurried = True
        raise Failure("it has stopped reading its input")

    async def hear(self) -> str | None:
        text = await self.bot.next_line()
        if text is not None:
            self.dialogue.append(f"C: {text}")
        return text

    async def _line(self, what: str, seconds: float) -> str:
        watch, text = Stopwatch(self.bot.process.pid, GRACE_S), None

        async def listen() -> None:
            nonlocal text
            while (text := await self.hear()) is not None and not parse_line(text).verb:
                text = None

        await race(listen, partial(watch.run_to, seconds))
        if text is not None:
            watch.look()
            self._last_took = watch.seconds
            return text
        if refusal := self.bot.reader.failure:
            raise Failure("its output cannot be read", f"{refusal.advice.capitalize()}.")
        if watch.seconds < seconds:
            problem = f"it stopped with no {what} ({await self.bot.last_status()})"
            process = self.bot.process
            if process.exit.excess:
                raise Failure(problem, WITHIN_LIMITS)
            never_began = not self.client.identity and process.returncode and process.stderr
            raise Failure(problem, _CRASHED if never_began else "")
        raise await self._explain_silence(what, seconds)

    async def _explain_silence(self, what: str, seconds: float) -> Failure:
        problem, reader = f"no {what} came within {seconds:g} s", self.bot.reader
        if isinstance(reader, StdoutReader) and reader.bad_reply in _BAD_REPLY_ADVICE:
            return Failure(f"{problem}: {reader.bad_reply}", _BAD_REPLY_ADVICE[reader.bad_reply])
        if self.bot.hello_advice and not self.client.identity:
            return Failure(f"its HELLO is wrong: {self.bot.hello_advice}")
        # One that reads in blocks answers once a block is full, and one that does not flush only at the end.
        late = None
        with trio.move_on_after(_LAST_WORDS_S):
            await self.bot.send(_PADDING)
            late = await self.bot.next_line()
        if late:
            return Failure(f"{problem}, but this came once more input had followed: {late}", _READ_LINES)
        with trio.move_on_after(_LAST_WORDS_S):
            await self.bot.hang_up()
            late = await self.bot.next_line()
        if late:
            return Failure(f"{problem}, but this came once its input ended: {late}", _FLUSH)
        self.bot.hurried = True
        if reader.finish():
            return Failure(f"{problem}, only part of a line", _BAD_REPLY_ADVICE[BadReply.NO_NEWLINE])
        if strays := self.bot.remarks.strays:
            problem += f", and the last that it printed is no protocol line: {strays[-1]}"
        flag = "--timeout" if seconds == self.patience else "--startup"
        return Failure(f"{problem}; if it is only slow, give {flag}" if self.has_flags else problem)

    def _take(self, text: str) -> None:
        """Give the lobby a line of the bot's, and fail if it is refused."""
        client = self.client
        self._receive(client, text, "bot")
        for said in client.outbox:
            if isinstance(refusal := decode(said), Error | Bye):
                self.dialogue.append(f"S: {said.rstrip()}")
                raise Failure(f"the server refused {text!r}: {refusal.comment}", _FIXES.get(refusal.code, ""))
        if parse_line(text).verb == "STOP":
            raise Failure("it sent STOP", "Play on until DONE: the arena decides how many matches there are.")

    def _receive(self, client: Client, text: str, name: str) -> None:
        dialogue.receive(self.lobby, client, f"{text}\n".encode(), self._now, self._now)
        if client.hello:
            dialogue.signed_in(self.lobby, client, Identity(name, play=Play()), 0)

    def _rival(self, number: int) -> Client:
        rival = self.lobby.connect("local", 0, trusted=True)
        self._receive(rival, "HELLO rival", f"rival-{number}")
        return rival

    def _concerns_a_rival(self, text: str) -> bool:
        """The turns that `refuse` took from it, and the errors about them, do not."""
        message = decode(text)
        return not isinstance(message, YourTurn | Error) or message.id in self.lobby.tables.turns

    def refuse(self, match: str) -> None:
        """Treat a match's open turn as if its reply had been illegal."""
        advice = "this check refuses a move on purpose; answer the TURN that follows"
        self.lobby.tables.reject(self.lobby.tables.live[match], Refusal("illegal-move", advice), 0, 0)
