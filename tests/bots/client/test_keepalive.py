import socket

import pytest

from arena.bots.client.keepalive import keepalive_options


@pytest.mark.parametrize(
    ("has", "lacks"), [("TCP_KEEPIDLE", "TCP_KEEPALIVE"), ("TCP_KEEPALIVE", "TCP_KEEPIDLE")]
)
def test_a_dead_peer_is_found_in_the_time_given_whatever_the_system_calls_the_option(monkeypatch, has, lacks):
    monkeypatch.setattr(socket, has, 99, raising=False)
    monkeypatch.delattr(socket, lacks, raising=False)
    options = {(level, name): value for level, name, value in keepalive_options(120)}
    idle, gap, probes = (
        options[socket.IPPROTO_TCP, name] for name in (99, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
    )
    assert options[socket.SOL_SOCKET, socket.SO_KEEPALIVE]
    assert idle + gap * probes == 120
