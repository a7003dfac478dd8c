"""One connection, as the lobby knows it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from arena.core.gate import Viewer
from arena.core.lobby.limits import Meter
from arena.core.protocol.errors import BadReply
from arena.core.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.core.protocol.messages import Bye, Message, Queued, encode
from arena.core.protocol.requests import MAX_TABLES, Hello, Play
from arena.core.protocol.stdout import StdoutReader
from arena.core.protocol.usage import Usage
from arena.core.referee.announcer import Outbox
from arena.core.referee.match import Timeout
from arena.core.referee.pool import Pool


@dataclass(frozen=True)
class Identity:
    """Who a client turned out to be."""

    name: str
    proven: bool = False
    """It gave its account's secret, so it may come back after a disconnect."""
    guest: bool = False
    """It may play only unrated matches."""
    visitor: bool = False
    """A person with no account. All their matches are friendlies, and they have a person's time to move."""
    house: bool = False
    """A ladder's own bot. Its failures are the arena's, so it never faults or forfeits."""
    most_tables: int = MAX_TABLES
    play: Play | None = None
    """For a bot that the arena started: what it plays, whatever its own `PLAY` asks for."""
    submitted: bool = False
    """It was handed in, and the ladder runs it."""
    extra: bool = False
    """A further process of an entry's, for one challenger. It neither holds the name nor is listed."""
    member: str = ""
    """Which of its account's members gave their secret. It is never sent or logged."""
    relayed: bool = False
    """A worker of the arena's carries its lines, and adds blank ones to show that it is there.

    If the link breaks, the matches are void. When the bot itself ends, the worker says `QUIT`: a forfeit.
    """


class Timer(Protocol):
    """Knows what its turns take of a bot that the arena runs. A relayed bot's is on its worker."""

    def heard(self, lines: list[str], lag: float) -> list[Usage]:
        """Return what the turns took that these lines answer, which came `lag` seconds ago."""

    def at_most(self) -> list[Usage]:
        """Return the most that each open turn has taken, which costs less to find out."""

    def at_least(self) -> list[Usage]:
        """Return the least that each open turn has taken."""


@dataclass
class Request:
    """A `PLAY` that was accepted."""

    pool: Pool
    left: int | None
    """Matches still to start; None for no end."""
    vs: tuple[str, ...]
    waiting: str | None = None
    """The last reason given for a wait."""
    asked: Play = field(default_factory=Play)
    friendly: bool = False
    """It is for a table of its own, which belongs to none of the server's pools."""


class Client:
    """Only the lobby changes one. Others read it, and `take` what it has to send."""

    def __init__(self, address: str, now: float, urgent: set["Client"], *, trusted: bool) -> None:
        self.address = address
        self.trusted = trusted
        """A child of the arena: exempt from the sign-in time and the line rate."""
        self.viewer: Viewer | None = None
        """For a WebSocket, whoever its browser is signed in to the site as."""
        self.outbox: Outbox = []
        self._urgent = urgent
        self.reader: LineReader | StdoutReader = LineReader(MAX_CLIENT_LINE)
        self.reads = 0
        """Those that brought a line."""
        self.closed = False
        """Nothing more will be read or said; the connection should send its outbox and end."""
        self.bye: Bye | None = None
        """What closed it."""

        self.hello: Hello | None = None
        """A sign-in that waits for `Lobby.admit` or `Lobby.dismiss`."""
        self.held: list[str] = []
        """The lines that came after that `HELLO`."""
        self.identity: Identity | None = None
        self.name = ""
        self.account = ""

        self.tables = 1
        self.seats: dict[str, int] = {}
        """By match id."""
        self.request: Request | None = None
        self.stopping = False
        """It is owed a `DONE` once its matches are over."""

        self.house = False
        self.lines = Meter(now)
        self.timer: Timer | None = None
        self.timeouts = 0
        self.overdue: dict[str, Timeout] = {}
        """Its latest timeouts by turn id, in case their replies still come."""
        self.instead_of_move: BadReply | None = None
        """What it sent on the turn of its last timeout."""
        self.unanswered = 0
        """The id of the last turn that timed out with no attempt at a move. A reply up to it is only late."""
        self.bad_reply: dict[BadReply, float] = {}
        """When it last did each."""
        self.refused: deque[tuple[str, str]] = deque(maxlen=5)
        """Its latest lines that drew an `ERROR`, each after its code."""

    @property
    def has_room(self) -> bool:
        """Whether it can be seated now."""
        return self.request is not None and len(self.seats) < self.tables

    @property
    def is_started_here(self) -> bool:
        """Whether the arena runs it, as opposed to its having connected by itself."""
        return bool(self.identity and self.identity.play)

    @property
    def visitor(self) -> bool:
        return bool(self.identity and self.identity.visitor)

    @property
    def extra(self) -> bool:
        return bool(self.identity and self.identity.extra)

    @property
    def relayed(self) -> bool:
        return bool(self.identity and self.identity.relayed)

    @property
    def heard(self) -> float:
        """When it last sent a line that answered no turn."""
        return self.lines.charged

    def bad_reply_since(self, time: float) -> BadReply | None:
        if isinstance(self.reader, LineReader) and self.reader.unfinished:
            return BadReply.NO_NEWLINE
        return next(
            (
                bad_reply
                for bad_reply in BadReply
                if bad_reply in self.bad_reply and self.bad_reply[bad_reply] >= time
            ),
            None,
        )

    def say(self, message: Message) -> None:
        self.outbox.append(encode(message))
        self._urgent.add(self)

    def take(self) -> str:
        text = "".join(self.outbox)
        self.outbox.clear()
        return text

    def explain_wait(self, reason: str, advice: str) -> None:
        """Say why no match is starting, unless that is what it was last told."""
        if self.request and self.request.waiting != reason:
            self.request.waiting = reason
            self.say(Queued(self.request.pool.name, reason, comment=advice))
