from itertools import count

import pytest

from arena.runtime.server import new_match


@pytest.fixture(autouse=True)
def _the_same_dice_every_run(monkeypatch):
    numbers = count()
    monkeypatch.setattr(new_match, "new_seed", lambda: f"{next(numbers):064x}")
