"""A lobby with no sockets, whose clock the test moves by hand."""

from itertools import count

from arena.core.game.dice import derive_seed
from arena.core.game.presets import parse_rules
from arena.core.lobby import dialogue
from arena.core.lobby.client import Identity
from arena.core.lobby.limits import Limits
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.schedule import Pairing, Schedule
from arena.core.protocol.lines import parse_line
from arena.core.protocol.names import is_house
from arena.core.referee.pool import MatchSpec, Pool

SEED = "00112233445566778899aabbccddeeff" * 2
"""The seed of the examples in protocol.md. With two seats, seat 1 opens."""


def pool(rules="classic", **options):
    return Pool(**{"name": "duel", "rules": parse_rules(rules)} | options)


class FirstCome(Schedule):
    """Seats clients in the order in which they asked. The first match has the given seed."""

    def __init__(self, seed=SEED):
        self.queue = {}
        self.seed = seed
        self.numbers = count()

    def join(self, client, request, now):
        self.queue[client] = request

    def leave(self, client, request):
        del self.queue[client]

    def pairings(self, now):
        for wanted in {request.pool for request in self.queue.values()}:
            while (
                len(ready := [c for c, r in self.queue.items() if r.pool == wanted and c.has_room])
                >= wanted.seats
            ):
                seated, number = ready[: wanted.seats], next(self.numbers)
                spec = MatchSpec(
                    match=f"k3v9x0q2m7{number:02}",
                    pool=wanted,
                    players=tuple(client.name for client in seated),
                    seed=derive_seed(self.seed, number) if number else self.seed,
                    started="2026-01-01T00:00:00.000Z",
                )
                yield Pairing(spec, seated)


def anybody(hello):
    house = hello.name == "the-house" or is_house(hello.name)
    return Identity(hello.name, proven=house or hello.secret is not None, house=house)


class Peer:
    """One client's end of the dialogue."""

    def __init__(self, hall, **options):
        self.hall = hall
        self.client = hall.lobby.connect("loopback", hall.now, **options)
        self.text = []
        """Every line that it has read."""
        self.turns = {}
        """The latest unanswered `TURN` of each match."""

    def send(self, data, waited=0):
        """Send a line, or raw bytes, and return the lines that came back. It has `waited` to be read."""
        lobby, now = self.hall.lobby, self.hall.now
        data = data if isinstance(data, bytes) else f"{data}\n".encode()
        if data:
            dialogue.receive(lobby, self.client, data, now - waited, now)
        else:
            dialogue.end_of_input(lobby, self.client, now)
        if self.client.hello:
            dialogue.signed_in(lobby, self.client, anybody(self.client.hello), now)
        return self.read()

    def read(self):
        self.hall.lobby.watchers.catch_up(self.client)
        new = self.client.take().splitlines()
        self.text += new
        lines = [parse_line(text) for text in new]
        for line in lines:
            if line.verb == "TURN":
                self.turns[line.keys["match"]] = line
            elif line.verb in ("FAULT", "OUT", "END"):
                self.turns.pop(line.keys["match"], None)
        return lines

    def heard(self, verb):
        """The keys of every line so far with this verb."""
        self.read()
        return [line.keys for line in map(parse_line, self.text) if line.verb == verb]

    @property
    def turn(self):
        self.read()
        return next(iter(self.turns.values()), None)

    def move(self, move=None):
        """Answer the oldest open turn; by default with a call, or the opening bid."""
        turn = self.turn
        del self.turns[turn.keys["match"]]
        return self.send(
            f"{move or ('LIAR' if 'liar' in turn.keys['can'] else 'RAISE')} id={turn.keys['id']}"
        )

    def hang_up(self):
        self.hall.lobby.disconnect(self.client, self.hall.now)


class Hall:
    def __init__(self, *pools, schedule=None, seed=SEED, **limits):
        self.now = 0.0
        self.records = []
        self.disk_full = False
        self.lobby = Lobby(pools or [pool()], schedule or FirstCome(seed), self._save, Limits(**limits))

    def _save(self, record):
        if not self.disk_full:
            self.records.append(record)
        return not self.disk_full

    def connect(self, **options):
        return Peer(self, **options)

    def join(self, hello, play="matches=1", **options):
        peer = self.connect(**options)
        peer.send(f"HELLO {hello}\nPLAY {play}")
        return peer

    def wait(self, seconds, step=0.01):
        for _ in range(round(seconds / step)):
            self.now += step
            self.lobby.tick(self.now)

    def play_out(self, *peers):
        while waiting := [peer for peer in peers if not peer.client.closed and peer.turn]:
            waiting[0].move()


def verbs(lines):
    return [line.verb for line in lines]


def codes(lines):
    return [line.keys["code"] for line in lines if "code" in line.keys]


def duel(hall=None, alice="alice", bob="bob"):
    """A hall with a match under way, and its two seats. Bob opens."""
    hall = hall or Hall()
    peers = hall.join(alice), hall.join(bob)
    peers[0].read()
    return hall, *peers


def pieces(data, rng):
    """`data` cut at random, often into single bytes."""
    while data:
        size = rng.choice([1, 1, 2, 7, 300, 3000])
        yield data[:size]
        data = data[size:]


def noise(rng, most=30):
    """Bytes that are nearly protocol, with all that terminals and broken bots mix in."""
    return b"".join(
        rng.choice(_SCRAPS) if rng.random() < 0.97 else rng.randbytes(rng.choice([1, 3, 700]))
        for _ in range(rng.randrange(1, most))
    )


_WORDS = (
    "HELLO PLAY STOP BID LIAR RAISE EXACT SUM REROLL ACCEPT CLAIM RESIGN HELP POOLS WHO LIVE RANK STATUS "
    "WATCH UNWATCH PING carol duel 3 4 3x4 0 -1 99999 ² ٣ pair-3 two-pairs-9-9 id=1 id=2 id=3 id= id=é "
    "keep=6,6 keep=- keep=, matches=1 matches=0 tables=2 secret=s vs=bob vs=é, match=é "
    "= # é \x1b[2J \x7f \u2028"
)
_SCRAPS = [
    *(f"{word} ".encode() for word in _WORDS.split(" ")),
    *[b"\n"] * 20,
    *(b"\r\n", b"\r", b"\t", b"\0", b"\x16", b"\xef\xbb\xbf", b"\xc3", b"\xfe\xff", b"\xff\xfeH\0"),
    *(b"\xff", b"\xff\xfb", b"\xff\xfb\x1f", b"\xff\xfa", b"\xff\xf0"),
]
