import pytest

from arena.results.ratings.bracket import FINAL, THIRD_PLACE, Bracket, round_name


def played_out(bracket):
    """The better seed always wins."""
    results = {}
    for number in range(1, bracket.rounds + 1):
        for tie in bracket.ties(number):
            assert bracket.round_of(tie) == number
            if not bracket.is_bye(tie):
                results[tie] = tuple(sorted(bracket.sides(tie, results)))
    return results


@pytest.mark.parametrize("entrants", [*range(2, 18), 100, 256])
def test_everybody_but_the_first_seed_loses_and_the_best_get_the_byes_and_meet_last(entrants):
    bracket = Bracket(entrants)
    results = played_out(bracket)
    assert results.pop(THIRD_PLACE, None) == ((3, 4) if entrants > 3 else None)
    assert results[FINAL] == (1, 2)
    assert sorted(loser for _, loser in results.values()) == list(range(2, entrants + 1))
    byes = sorted(bracket.sides(tie, {})[0] for tie in bracket.ties(1) if bracket.is_bye(tie))
    assert byes == list(range(1, 2**bracket.rounds - entrants + 1))


def test_thirteen_make_five_ties_in_a_round_of_sixteen():
    bracket = Bracket(13)
    first = [bracket.sides(tie, {}) for tie in bracket.ties(1) if not bracket.is_bye(tie)]
    assert first == [(8, 9), (4, 13), (5, 12), (7, 10), (6, 11)]
    assert [round_name(tie) for tie in (8, 15, 7, 2, 1, 0)] == [
        "Round of 16", "Round of 16", "Quarter-finals", "Semi-finals", "Final", "Third place",
    ]  # fmt: skip
