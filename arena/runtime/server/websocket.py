"""The server's end of a WebSocket, as bytes in and lines out. Each message that it sends is one line."""

from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import OPEN, SERVER, Protocol
from websockets.utils import accept_key

from arena.runtime.server.tls import Tls

MAX_MESSAGE = 1 << 14
_ACCEPTED = (
    "HTTP/1.1 101 Switching Protocols\r\n"
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {}\r\n\r\n"
)
_SPARE_FRAMES = 2000
"""How many pings and fragments may come at once. The lobby meters lines, and these bring none."""
_FRAMES_PER_MESSAGE = 4


class WebSocket:
    """It begins by accepting the request that had this `Sec-WebSocket-Key`, within `tls` if that is given."""

    shaking_hands = False

    def __init__(self, key: str, tls: Tls | None = None) -> None:
        self._protocol = Protocol(SERVER, max_size=MAX_MESSAGE)
        self._tls = tls
        self._acceptance = _ACCEPTED.format(accept_key(key)).encode()
        self._spare = _SPARE_FRAMES
        self.ended = False
        """The peer has closed, or has sent something that is no WebSocket's."""
        self.unanswered = 0
        """The pings since anything came."""

    def decode(self, data: bytes) -> bytes:
        """Return what the messages hold, each with a newline. Call `encode` next, for any reply to a ping."""
        protocol, text = self._protocol, b""
        protocol.receive_data(self._tls.decode(data) if self._tls else data)
        for frame in protocol.events_received():
            assert isinstance(frame, Frame)
            if frame.opcode not in DATA_OPCODES:
                self._spare -= 1
                # A read is dated by its last byte. A blank line says that the line before came earlier.
                text += b"\n" * text.endswith(b"\n")
            elif frame.fin:
                self._spare = min(self._spare + _FRAMES_PER_MESSAGE, _SPARE_FRAMES)
                text += bytes(frame.data).removesuffix(b"\n") + b"\n"
            else:
                self._spare -= 1
                text += frame.data
        if self._spare < 0:
            protocol.fail(CloseCode.POLICY_VIOLATION, "too many pings or fragments")
        self.unanswered = 0
        self.ended = protocol.state is not OPEN or bool(self._tls and self._tls.ended)
        return text

    def encode(self, text: bytes) -> bytes:
        """Return the frames for whole lines, after any others that are due."""
        protocol = self._protocol
        if text and protocol.state is OPEN:
            for line in text.splitlines():
                protocol.send_text(line)
        data, self._acceptance = self._acceptance + b"".join(protocol.data_to_send()), b""
        return self._tls.encode(data) if self._tls else data

    def ping(self) -> None:
        """Add a ping to what `encode` next returns."""
        self.unanswered += 1
        self._spare = _SPARE_FRAMES
        if self._protocol.state is OPEN:
            self._protocol.send_ping(b"")

    def close(self) -> bytes:
        if self._protocol.state is OPEN:
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
        return self.encode(b"") + (self._tls.close() if self._tls else b"")
