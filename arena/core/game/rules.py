"""Every option of the game in one frozen value, which cannot be made with options that contradict."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

import msgspec

from arena.errors import UsageError, suggest

MIN_SEATS = 2
MAX_SEATS = 12
FACES = range(1, 7)
FAULTS_TO_FORFEIT = 3
LAST_EXACT_ROUND = 200
"""Exact calls give dice back, so without a last round for them a match could go on for ever."""

_CHOICES = {
    "game": ("single", "common"),
    "raise": ("standard", "climb", "reset", "perudo"),
    "reveal": ("together", "one-by-one"),
}
_WILD_MODES = ("always", "never", "until-loss", "after-loss")
_UNTIL_ROUND = re.compile(r"until-round-([1-9][0-9]{0,3})")
_SINGLE_HAND_ONLY = ("start_dice", "bid_ones", "raise", "exact", "palifico", "sum_round", "reroll", "loaded")


class RulesError(UsageError):
    """Rules that are misspelt, out of range or contradictory."""


class Rules(msgspec.Struct, frozen=True, cache_hash=True, kw_only=True):
    """The defaults are the preset `classic`. docs/reference/rules.md explains each option."""

    game: str = "single"
    start_dice: int = 5
    wild: str = "always"
    bid_ones: bool = True
    raise_: str = msgspec.field(default="standard", name="raise")
    exact: bool = False
    palifico: bool = False
    palifico_two: bool = True
    """Whether palifico rounds are still played when two players are left."""
    palifico_exact: bool = True
    """Whether an exact call is allowed in a palifico round."""
    sum_round: bool = False
    reveal: str = "together"
    reroll: bool = False
    weights: tuple[int, ...] = (1, 1, 1, 1, 1, 1)
    loaded: int = 0
    """How many times its usual weight the favoured face has on each first die; 0 for fair dice."""
    counters: int = 3

    def __post_init__(self) -> None:
        for problem in (*self._bad_values(), *self._contradictions()):
            raise RulesError(problem)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """The inverse of `options`. Unknown keys are ignored, as in a log or a `MATCH` line."""
        try:
            return msgspec.convert(options, cls)
        except msgspec.ValidationError as error:
            raise RulesError(f"bad rules: {error}") from None

    def options(self) -> dict[str, Any]:
        """Every option under its public name."""
        return dict(zip(self.__struct_encode_fields__, msgspec.structs.astuple(self), strict=True))

    def ones_are_wild(self, round_number: int, die_lost: bool) -> bool:
        """In an ordinary round, given whether anybody has lost a die yet."""
        match self.wild:
            case "always" | "never":
                return self.wild == "always"
            case "until-loss":
                return not die_lost
            case "after-loss":
                return die_lost
        return round_number <= int(self.wild.removeprefix("until-round-"))

    def loaded_weights(self, favoured: int) -> tuple[int, ...]:
        """The face weights of a loaded die."""
        return tuple(w * self.loaded if face == favoured else w for face, w in enumerate(self.weights, 1))

    def _bad_values(self) -> Iterator[str]:
        options = self.options()
        for key, choices in _CHOICES.items():
            if options[key] not in choices:
                yield f"{key} cannot be {options[key]!r}; {suggest(options[key], choices)}"
        if self.wild.startswith("until-round"):
            if not _UNTIL_ROUND.fullmatch(self.wild):
                yield "wild=until-round-K needs a round from 1 to 9999 for K, such as until-round-3"
        elif self.wild not in _WILD_MODES:
            yield f"wild cannot be {self.wild!r}; {suggest(self.wild, (*_WILD_MODES, 'until-round-K'))}"
        for key in ("start_dice", "counters"):
            if not 1 <= options[key] <= 10:
                yield f"{key} must be from 1 to 10, not {options[key]}"
        if len(self.weights) != len(FACES) or not all(0 <= weight <= 1000 for weight in self.weights):
            yield "weights must be six whole numbers from 0 to 1000, for the faces 1 to 6"
        elif sum(map(bool, self.weights)) < 2:
            yield "weights must allow at least two faces, or no die would be hidden"
        if self.loaded and not 2 <= self.loaded <= 100:
            yield f"loaded multiplies a face's weight: give 2 to 100, or 0 for fair dice, not {self.loaded}"

    def _contradictions(self) -> Iterator[str]:
        changed = {key for key, value in self.options().items() if value != DEFAULTS[key]}
        if self.game == "common":
            if self.wild != "never":
                yield "the common-hand game has no wilds; use the preset common-hand and leave wild alone"
            for key in _SINGLE_HAND_ONLY:
                if key in changed:
                    yield f"{key} belongs to the single-hand game, so it cannot be set with game=common"
        elif "counters" in changed:
            yield "counters belongs to the common-hand game; the single-hand game has start_dice"
        if not self.bid_ones and self.wild == "never":
            yield "bid_ones=false forbids bids on wild ones, but with wild=never there are none"
        if not self.bid_ones and self.raise_ == "perudo":
            yield "raise=perudo is a rule for bidding on wild ones, which bid_ones=false forbids"
        for key in ("palifico_two", "palifico_exact"):
            if key in changed and not self.palifico:
                yield f"{key} changes palifico rounds, so it needs palifico=true"
        if self.start_dice == 1 and self.palifico:
            yield "palifico starts when a player drops to one die, which cannot happen with start_dice=1"
        if self.start_dice == 1 and self.reroll:
            yield "reroll shows one die and rerolls another, which cannot happen with start_dice=1"
        if self.loaded and 0 in self.weights:
            yield "loaded may favour any face, so no face can have a weight of 0"


DEFAULTS: Mapping[str, Any] = {field.encode_name: field.default for field in msgspec.structs.fields(Rules)}
