import pytest

from arena.tools.site_client import SiteClient


@pytest.mark.parametrize(
    ("typed", "url", "warns"),
    [
        ("dice.example/arena/my", "https://dice.example/arena", False),
        ("dice.example:7655", "http://dice.example:7655", True),
        ("http://dice.example", "http://dice.example", True),
        ("localhost:7655", "http://localhost:7655", False),
        ("[::1]:7655/", "http://[::1]:7655", False),
    ],
)
def test_a_secret_never_crosses_a_network_in_the_clear_unannounced(typed, url, warns, capsys):
    assert SiteClient(typed, auth=("ann", "secret")).url == url
    assert ("can read your secret" in capsys.readouterr().err) == warns
