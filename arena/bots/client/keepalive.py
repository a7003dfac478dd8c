"""Finding out that the other end of a TCP connection has gone without a word."""

import socket

_PROBE_S = 10


def keepalive_options(within_s: int) -> list[tuple[int, int, int]]:
    """Arguments for `setsockopt`. Half the time passes in silence, and the rest in probes."""
    idle = within_s // 2
    wanted = {
        "TCP_KEEPIDLE": idle,
        "TCP_KEEPALIVE": idle,  # Its name on macOS.
        "TCP_KEEPINTVL": _PROBE_S,
        "TCP_KEEPCNT": idle // _PROBE_S,
    }
    return [
        (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
        *(
            (socket.IPPROTO_TCP, getattr(socket, name), n)
            for name, n in wanted.items()
            if hasattr(socket, name)
        ),
    ]
