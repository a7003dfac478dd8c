"""A match as a run of scenes for the viewer. The stage hears only public events, live or in a replay."""

from collections.abc import Sequence

from msgspec import Struct

from arena.game.dice import Dice
from arena.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.game.explain import explain, say
from arena.game.moves import Bid, Sum, Wager
from arena.game.presets import format_rules
from arena.game.rules import Rules
from arena.records.schema import Step
from arena.replay.words import deed, finding, mishap
from arena.text import plural, printable

_SETS = {"pair": (2,), "two-pairs": (2, 2), "three": (3,), "full-house": (3, 2), "four": (4,), "five": (5,)}


class Playbill(Struct, frozen=True):
    """What is known of a match before its first move."""

    match: str | None
    pool: str | None
    players: list[str]
    rules: dict[str, object]
    preset: str
    explained: list[str]


class Picture(Struct, frozen=True, omit_defaults=True):
    """A bid, ready to draw: a number, some dice, or both."""

    words: str
    number: int | None = None
    dice: Dice = ()


class Scene(Struct, omit_defaults=True, kw_only=True):
    """The whole table at one moment. docs/web.md explains each field."""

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


def playbill(match: str | None, pool: str | None, players: Sequence[str], rules: Rules) -> Playbill:
    names = list(map(printable, players))
    return Playbill(match, pool, names, rules.options(), format_rules(rules), explain(rules))


def picture(wager: Wager) -> Picture:
    if isinstance(wager, Bid):
        return Picture(say(wager), wager.quantity, (wager.face,))
    if isinstance(wager, Sum):
        return Picture(say(wager), wager.total)
    if wager.hand == "straight":
        return Picture(say(wager), dice=tuple(range(wager.faces[0] - 4, wager.faces[0] + 1)))
    sets = zip(wager.faces, _SETS[wager.hand], strict=True)
    return Picture(say(wager), dice=tuple(face for face, times in sets for _ in range(times)))


class Stage:
    def __init__(self, players: Sequence[str]) -> None:
        self._names = players
        self._places = [0] * len(players)
        self._round = RoundStarted(0, "normal", False, (0,) * len(players), 0)
        self._counts = self._round.counts
        self._shown: list[Dice] = []
        self._turn: int | None = None
        self._bid: Wager | None = None
        self._bidder: int | None = None
        self._caller: int | None = None
        self._turning: int | None = None
        """The cup whose dice are being shown one by one."""

    def show(self, event: Event) -> Scene:
        match event:
            case RoundStarted():
                return self._deal(event)
            case Moved():
                return self._move(event)
            case DieShown():
                return self._turn_up(event)
            case Revealed():
                return self._reveal(event)
            case Placed(seat, place, reason):
                return self.leave(Step(seat, reason, 0), place)

    def fault(self, step: Step) -> Scene:
        self._turn = None
        return self._scene("fault", f"{self._names[step.seat]} {mishap(step)}.", step.seat)

    def leave(self, step: Step, place: int) -> Scene:
        self._places[step.seat] = place
        if self._turn == step.seat:
            self._pass_turn(step.seat)
        return self._scene("leave", f"{self._names[step.seat]} {mishap(step)}.", step.seat)

    def end(self, places: Sequence[int]) -> Scene:
        self._places = list(places)
        self._turn = self._bid = self._bidder = None
        winner = self._places.index(1)
        text = f"{self._names[winner]} wins in {plural(self._round.number, 'round')}."
        return self._scene("end", text, winner)

    def _deal(self, event: RoundStarted) -> Scene:
        self._round, self._counts, self._turn = event, event.counts, event.opener
        self._bid = self._bidder = self._caller = None
        self._shown = [()] * (1 if event.kind == "common" else len(event.counts))
        return self._scene("deal", f"Round {event.number}: {self._names[event.opener]} opens.", event.opener)

    def _move(self, event: Moved) -> Scene:
        seat = event.seat
        if event.shown:
            self._shown[seat] = tuple(sorted(self._shown[seat] + event.shown))
        if event.bid is not None:
            self._bid, self._bidder = event.bid, seat
            self._pass_turn(seat)
        elif event.action in ("liar", "exact"):
            self._turn, self._caller = None, seat
        kind = event.action if event.bid is None else "bid"
        scene = self._scene(kind, f"{self._names[seat]} {deed(event)}.", seat)
        scene.rerolled = event.rerolled
        return scene

    def _turn_up(self, event: DieShown) -> Scene:
        # Dice that a reroll put on show are turned up again, with the others in their order.
        cup = event.seat or 0
        if self._turning != cup:
            self._turning, self._shown[cup] = cup, ()
        self._shown[cup] += (event.die,)
        owner = "The cup" if event.seat is None else self._names[event.seat]
        scene = self._scene("show", f"{owner} shows a {event.die}.", event.seat)
        scene.found = None if event.found is None else Picture(f"{event.found} so far", event.found)
        return scene

    def _reveal(self, event: Revealed) -> Scene:
        verdict = self._verdict(event)
        self._shown, self._counts, self._turning = list(event.cups), event.counts, None
        if event.loser is not None and not event.counts[event.loser] and not self._places[event.loser]:
            self._places[event.loser] = self._places.count(0)
        found = None
        if event.found is not None and self._bid is not None:
            words = finding(self._bid, event.found, self._round.wild and any(1 in cup for cup in event.cups))
            verdict = f"The dice make {words}. {verdict}"
            found = Picture(words, event.found if isinstance(event.found, int) else None)
        scene = self._scene("reveal", verdict, self._caller)
        scene.found, scene.loser = found, event.loser
        return scene

    def _verdict(self, event: Revealed) -> str:
        if event.loser is None:
            caller = self._caller or 0
            gained = event.counts[caller] > self._counts[caller]
            return f"Exactly right: {self._names[caller]} {'regains a die' if gained else 'loses nothing'}."
        name = self._names[event.loser]
        if self._places[event.loser]:
            return f"{name} loses the round, but has already left."
        if not event.counts[event.loser]:
            return f"{name} is out."
        return f"{name} loses a {'counter' if self._round.kind == 'common' else 'die'}."

    def _pass_turn(self, seat: int) -> None:
        seats = len(self._places)
        after = ((seat + step) % seats for step in range(1, seats))
        self._turn = next((other for other in after if not self._places[other]), None)

    def _scene(self, kind: str, text: str, seat: int | None) -> Scene:
        return Scene(
            type=kind,
            text=printable(text),
            round=self._round.number,
            kind=self._round.kind,
            wild=self._round.wild,
            counts=self._counts,
            places=tuple(self._places),
            shown=tuple(self._shown),
            seat=seat,
            turn=self._turn,
            bid=None if self._bid is None else picture(self._bid),
            bidder=self._bidder,
        )
