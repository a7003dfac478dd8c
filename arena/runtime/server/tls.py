"""The server's end of TLS, as bytes in and bytes out. Like a socket, it ends one direction at a time."""

import ssl
from contextlib import suppress


class Tls:
    """OpenSSL is never told that the socket's input has ended. It would refuse to send any more, and
    `ncat --ssl` ends its half of the socket and then waits for our answers.
    """

    def __init__(self, context: ssl.SSLContext) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._held = b""
        self.shaking_hands = True
        self.ended = False
        """The peer has sent its close_notify, or something that is not TLS."""

    def decode(self, data: bytes) -> bytes:
        """Call `encode` afterwards, even with nothing: the handshake needs answers."""
        self._incoming.write(data)
        text = b""
        try:
            if self.shaking_hands:
                self._session.do_handshake()
                self.shaking_hands = False
            while part := self._session.read(len(data)):
                text += part
        except ssl.SSLWantReadError:
            return text
        except ssl.SSLError:
            self.shaking_hands = False
        self.ended = True
        return text

    def encode(self, text: bytes) -> bytes:
        self._held += text
        if self._held and not self.shaking_hands:
            with suppress(ssl.SSLError):
                self._session.write(self._held)
            self._held = b""
        return self._outgoing.read()

    def close(self) -> bytes:
        """Without our close_notify, clients report an error after our last line."""
        with suppress(ssl.SSLError):
            self._session.unwrap()
        return self._outgoing.read()
