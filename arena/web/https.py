"""HTTPS with the ladder's certificate, which a reload can renew."""

import logging
import ssl
from collections.abc import Callable
from functools import lru_cache

from arena.index.manifest import Certificate

log = logging.getLogger(__name__)


def renewing_context(certificate: Callable[[], Certificate | None]) -> ssl.SSLContext:
    """At each handshake it takes up the certificate that the server last read, or else keeps its own."""
    latest = listening = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)

    @lru_cache(1)
    def load(files: Certificate) -> None:
        nonlocal latest
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(files.cert, files.key, password="")
            latest = context
        except OSError as error:
            log.error("the site cannot load the certificate %s: %s", files.cert, error.strerror)

    def choose(connection: ssl.SSLObject | ssl.SSLSocket | None = None, *_: object) -> None:
        if files := certificate():
            load(files)
        if connection:
            connection.context = latest

    listening.sni_callback = choose
    choose()  # Before the files can change.
    return listening
