from itertools import count

import pytest

from arena.server import fresh


@pytest.fixture(autouse=True)
def _the_same_dice_every_run(monkeypatch):
    numbers = count()
    monkeypatch.setattr(fresh, "new_seed", lambda: f"{next(numbers):064x}")
