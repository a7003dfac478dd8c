import pytest

from arena.client.address import parse_address
from arena.errors import UsageError


@pytest.mark.parametrize(
    ("text", "tls", "address"),
    [("host", False, "host:7654"), ("host", True, "host:7656"), ("[::1]:80", False, "[::1]:80")],
)
def test_an_address_may_leave_out_its_port(text, tls, address):
    assert str(parse_address(text, tls=tls)) == address


def test_a_url_is_no_address():
    with pytest.raises(UsageError, match="write HOST:PORT"):
        parse_address("http://host:7655")
