import pytest

from tests.support.sockets import Venue


@pytest.fixture
def transport():
    return "tcp"


@pytest.fixture
async def venue(nursery, transport):
    """Starts a server on a loopback port. Takes the arguments of a `Hall`."""
    venues = []

    def start(*pools, **options):
        venues.append(Venue(nursery, *pools, transport=transport, **options))
        return venues[-1]

    yield start
    for each in venues:
        each.close()
