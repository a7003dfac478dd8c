"""A match as a run of scenes for the viewer. They come from public events, live or in a replay."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Event, Moved, Revealed, RoundStarted
from arena.core.game.explain import explain, say
from arena.core.game.moves import Bid, Sum, Wager
from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules
from arena.core.narration.narrator import Narrator
from arena.core.record import Step
from arena.site.templating import short_names
from arena.text import plural, printable


class MatchHeader(Struct, frozen=True):
    """What is known of a match before its first move."""

    match: str | None
    pool: str | None
    players: list[str]
    rules: dict[str, object]
    preset: str
    explained: list[str]
    labels: list[str]
    """The players' names, shortened to fit the table."""


class Picture(Struct, frozen=True, omit_defaults=True):
    """A bid, ready to draw: a number, some dice, or both."""

    words: str
    number: int | None = None
    dice: Dice = ()


class Advice(Struct, frozen=True, omit_defaults=True):
    """A move of the solver's: a bid, or else the call."""

    percent: int
    bid: Picture | None = None


class Scene(Struct, omit_defaults=True, kw_only=True):
    """The whole table at one moment. docs/reference/api.md explains each field."""

    type: str
    text: str
    round: int
    kind: str
    wild: bool
    counts: tuple[int, ...]
    places: tuple[int, ...]
    shown: tuple[Dice, ...]
    seat: int | None = None
    turn: int | None = None
    bid: Picture | None = None
    bidder: int | None = None
    rerolled: int | None = None
    found: Picture | None = None
    loser: int | None = None
    hindsight: list[float] | None = None
    # The rest is hidden while a match runs, so only a replay fills it in.
    cups: tuple[Dice, ...] | None = None
    looking: int | None = None
    odds: float | None = None
    ms: int | None = None
    solver: list[Advice] | None = None


def match_header(match: str | None, pool: str | None, players: Sequence[str], rules: Rules) -> MatchHeader:
    names = list(map(printable, players))
    return MatchHeader(
        match, pool, names, rules.options(), format_rules(rules), explain(rules), short_names(names)
    )


def picture(wager: Wager) -> Picture:
    if isinstance(wager, Bid):
        return Picture(say(wager), wager.quantity, (wager.face,))
    if isinstance(wager, Sum):
        return Picture(say(wager), wager.total)
    return Picture(say(wager), dice=wager.dice)


class SceneMaker:
    def __init__(self, players: Sequence[str]) -> None:
        self._names = players
        self._narrator = Narrator(players, brief=True)
        self._shown: list[Dice] = []
        self._turn: int | None = None
        self._turning: int | None = None
        """The cup whose dice are being shown one by one."""

    def show(self, event: Event | Step) -> Scene:
        """A `Step` is a fault, or a leaving with its cause."""
        narrator = self._narrator
        text = ". ".join(narrator.tell(event))
        match event:
            case RoundStarted(_, kind, _, counts, opener):
                self._turn = opener
                self._shown = [()] * (1 if kind == "common" else len(counts))
                return self._scene("deal", text, opener)
            case Moved(seat, action, bid, shown, rerolled):
                if shown:
                    self._shown[seat] = tuple(sorted(self._shown[seat] + shown))
                if bid or narrator.caller is not None:
                    self._turn = narrator.seating.after[seat] if bid else None
                return replace(self._scene("bid" if bid else action, text, seat), rerolled=rerolled)
            case DieShown(seat, die, found):
                # Dice that a reroll put on show are turned up again, with the others in their order.
                cup = seat or 0
                if self._turning != cup:
                    self._turning, self._shown[cup] = cup, ()
                self._shown[cup] += (die,)
                count = None if found is None else Picture(f"{found} so far", found)
                return replace(self._scene("show", text, seat), found=count)
            case Revealed(cups, found, loser):
                self._shown, self._turning = list(cups), None
                words = narrator.found(event)
                count = Picture(words, found if isinstance(found, int) else None) if words else None
                return replace(self._scene("reveal", text, narrator.caller), found=count, loser=loser)
            case Step(seat, "fault"):
                self._turn = None
                return self._scene("fault", text, seat)
        if self._turn == event.seat:
            self._turn = narrator.seating.after[event.seat]
        return self._scene("leave", text, event.seat)

    def end(self, places: Sequence[int]) -> Scene:
        winner = places.index(1)
        text = f"{self._names[winner]} wins in {plural(self._narrator.round.number, 'round')}"
        return replace(
            self._scene("end", text, winner), places=tuple(places), turn=None, bid=None, bidder=None
        )

    def _scene(self, kind: str, text: str, seat: int | None) -> Scene:
        table = self._narrator
        return Scene(
            type=kind,
            text=printable(f"{text}."),
            round=table.round.number,
            kind=table.round.kind,
            wild=table.round.wild,
            counts=table.counts,
            places=tuple(table.seating.places),
            shown=tuple(self._shown),
            seat=seat,
            turn=self._turn,
            bid=picture(table.bid) if table.bid else None,
            bidder=table.bidder,
        )
