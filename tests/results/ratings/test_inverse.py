import numpy as np
import pytest

from arena.results.ratings.curvature import invert_in_place
from arena.results.ratings.fit import PRIOR


@pytest.mark.parametrize("entries", [1, 256, 257, 600])
def test_it_agrees_with_numpy_for_entries_known_very_unequally(entries):
    rng = np.random.default_rng(entries)
    links = 10 ** rng.uniform(-3, 4, (entries, entries)) * (rng.random((entries, entries)) < 0.005)
    links += links.T
    information = np.diag(PRIOR + links.sum(axis=1)) - links
    expected = np.linalg.inv(information)
    assert invert_in_place(information) is information
    np.testing.assert_allclose(information, expected, rtol=1e-7, atol=1e-12)
