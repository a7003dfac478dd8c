from arena.core.narration.words import percent


def test_only_a_certainty_is_0_or_100_percent():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
