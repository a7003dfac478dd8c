"""Targets for the bytes of the line protocol, in both directions."""

import logging
from contextlib import contextmanager, suppress
from unittest.mock import patch

from wsproto.connection import CLIENT, Connection
from wsproto.events import BytesMessage, CloseConnection, Ping, Pong, TextMessage

from arena.bots.client.session import Session, Signup
from arena.core.game.presets import PRESETS
from arena.core.protocol.errors import Malformed
from arena.core.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.core.protocol.messages import decode, encode
from arena.core.protocol.stdout import StdoutReader
from arena.errors import ArenaError
from arena.runtime.server.websocket import WebSocket
from tests.support.lobby import Hall, duel, pool

CUT = b"\x01"
"""Where one read ends and the next begins."""
FRAME_CUT = b"\x1e"
"""The same among frames, where the other byte begins a fragment."""


@contextmanager
def nothing_logged():
    """The server contains its own bugs and logs them, which would hide them from the fuzzer."""
    logged = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = logged.append
    logging.getLogger("arena").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("arena").removeHandler(handler)
    assert not logged, logged[0].exc_info


def lines(data):
    """The first byte picks the rules. The other reads come from two players and a stranger in turn."""
    reads = data[1:].split(CUT)
    assert _framed(reads) == _framed([b"".join(reads)])
    hall = Hall(pool(list(PRESETS)[sum(data[:1]) % len(PRESETS)], coach=sum(data[:1]) > 127))
    peers = [hall.join("alice"), hall.join("bob"), hall.connect()]
    with nothing_logged():
        for number, piece in enumerate(reads):
            peers[(number + 1) % len(peers)].send(piece)
    for peer in peers:
        peer.read()
        assert all(line.isascii() and line.isprintable() for line in peer.text)
    return [move["action"] for move in peers[0].heard("MOVE")]


def _framed(reads):
    reader = LineReader(MAX_CLIENT_LINE)
    return [line for read in reads if read for line in reader.feed(read)] + reader.finish()


def frames_of(*messages):
    sender = Connection(CLIENT)
    return b"".join(map(sender.send, messages))


def websocket(data):
    """The reads of a player's WebSocket. Returns the verbs of the messages that come back."""
    reads = [read for read in data.split(FRAME_CUT) if read]
    assert _unframed(reads) == _unframed([b"".join(reads)])
    *_, bob = duel()
    codec, browser = WebSocket("key"), Connection(CLIENT)
    assert codec.encode(b"").startswith(b"HTTP/1.1 101")
    with nothing_logged():
        for read in reads:
            told = len(bob.text)
            if not (codec.ended or bob.client.closed) and (text := codec.decode(read)):
                bob.send(text)
            browser.receive_data(codec.encode("".join(f"{line}\n" for line in bob.text[told:]).encode()))
        browser.receive_data(codec.close())
    *messages, last = browser.events()
    heard = [message.data for message in messages if isinstance(message, TextMessage)]
    assert all(line.isascii() and line.isprintable() for line in heard)
    assert last.code == codec._protocol.close_sent.code  # Or else the frames that it was sent were faulty.
    return [line.split()[0] for line in heard]


def _unframed(reads):
    codec = WebSocket("key")
    return b"".join(codec.decode(read) for read in reads if not codec.ended).split()


def _masked(*messages):
    """With a mask of zeros, so that a change to the bytes is a change to the text."""
    with patch("os.urandom", bytes):
        return frames_of(*messages)


def client(data):
    """What a server sends to a client. Returns the verbs that it decoded."""
    session, verbs = Session(Signup("alice", matches=2), "there:4040"), set()
    session.connect()
    for read in data.split(CUT):
        for text, _ in session.follow(session.split(read)):
            with suppress(Malformed):
                if message := decode(text):
                    verbs.add(encode(message).split()[0])
        if not session.listening:
            try:
                if not session.retry_after(0):
                    break
            except ArenaError:
                break
            session.connect()
    return verbs


def stdout(data):
    """What a started bot prints. After each read that ends in a space, the server tires of waiting."""
    reader, picked = StdoutReader(lambda stray: None, lambda: None), []
    for read in data.split(CUT):
        picked += reader.feed(read)
        if read.endswith(b" "):
            reader.release()
    picked += reader.finish()
    assert not reader.holding
    assert all("\n" not in line and len(line.encode()) <= MAX_CLIENT_LINE + 2 for line in picked), picked
    return picked


def _as_alice_hears(preset):
    rules = f"{preset},{'counters' if PRESETS[preset].game == 'common' else 'start_dice'}=2"
    hall, alice, bob = duel(Hall(pool(rules)))
    alice.send("POOLS\nWHO\nLIVE\nSTATUS\nPING\nFOLD")
    hall.play_out(alice, bob)
    alice.read()
    return "\n".join(alice.text).encode() + b"\n"


SEEDS = {
    lines: [
        b"\0BID 2 4 id=1\n\x01HELLO c secret=s tables=2\nWATCH duel matches=1\nRANK\n\x01LIAR id=2\nSTOP\n",
        b"\x04REROLL 2 4 keep=5 id=1\r\n\x01\xff\xfb\x1fWHO\nLIVE\nPOOLS\nUNWATCH\n\x01RESIGN\nPLAY vs=bob\n",
        b"\x83CLAIM pair-3\n\x01HELP # hi\n\x01ACCEPT\nREROLL keep=-\nRAISE\nEXACT\nSUM 7\nQUIT\n",
        b"\x803 5\x7f4\r\0\x01\xff\xfa\x18\n\xff\x01\xf0WHX\xff\xf7O\n\xff\xfd\x01\x03\xef\xbb\xbfPING\r\n",
    ],
    websocket: [
        _masked(TextMessage("BID 2 4 id=1"), Ping(b"hi"))
        + FRAME_CUT
        + _masked(BytesMessage(b"WHO\r\nPING\n")),
        _masked(TextMessage("RES", message_finished=False), Pong(), TextMessage("IGN"))
        + FRAME_CUT
        + _masked(TextMessage("PLAY rules=tavern,weights=1,1,1,1,1,2 seats=3 # " + "é" * 70))
        + FRAME_CUT
        + _masked(CloseConnection(1001, "gone")),
    ],
    client: [
        *map(_as_alice_hears, PRESETS),
        b"WELCOME name=alice\nBYE code=shutdown # soon\n\x01WELCOME name=alice\nPONG\nERROR code=x\n",
    ],
    stdout: [
        b"Hello world\nHELLO a\n5%|PLAY\nsending LIAR id=1\n\x01LIAR id=1\n\x01100%|#|BID 2 3 id=2\n \x01",
        b"\xef\xbb\xbfhello a secret=s\r\nplay\r\n# hm\nLIAR 7\nFOLD id=3\n \x01RAISE id=4\n\x01RAISE id=5\n",
    ],
}
