"""A logged match, told for a person."""

from collections.abc import Iterator, Mapping

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.core.game.explain import say, say_dice
from arena.core.game.game import Game
from arena.core.game.moves import Wager
from arena.core.game.odds import chance, chance_exact
from arena.core.game.presets import format_rules
from arena.core.game.view import View
from arena.core.narration.narrator import Narrator
from arena.core.narration.words import describe_counts, describe_round, percent
from arena.core.record import Record
from arena.core.referee.rerun import Frame, replay
from arena.results.replay.advice import advice_at, check_solved, describe_advice
from arena.results.replay.search import list_seats
from arena.text import plural, printable


def story(
    record: Record,
    seat: int | None = None,
    *,
    odds: bool = False,
    solver: bool = False,
    asides: Mapping[int, str] | None = None,
) -> Iterator[str]:
    """A passage for each frame, fit to print. Raises BadRecord where the record stops holding.

    With `seat`, only what that seat could know is told. `asides` are by frame, and follow its move.
    """
    teller = _Teller(record, seat, odds, solver)
    for number, frame in enumerate(replay(record)):
        yield "\n".join(map(printable, teller.tell(frame, (asides or {}).get(number))))


class _Teller:
    def __init__(self, record: Record, seat: int | None, odds: bool, solver: bool) -> None:
        self._record = record
        self._names = record.players
        self._narrator = Narrator(record.players)
        self._seat = seat
        self._odds = odds
        self._solver = solver
        self._told: dict[int, Dice] = {}
        """The cups as the reader last saw them in this round."""

    def tell(self, frame: Frame, aside: str | None) -> Iterator[str]:
        game, step = frame.game, frame.step
        if step is None:
            if self._solver:
                check_solved(game.rules, len(self._names))
            yield from self._heading(game)
        elif isinstance(moved := frame.events[0], Moved):
            keep = step.keep if self._seat in (None, step.seat) else None
            yield f"  {self._narrator.tell(moved, keep)[0]}{self._odds_of(moved, frame)}"
        else:
            yield f"  {self._narrator.tell(step)[0]}"
        if self._solver and frame.view and self._seat in (None, frame.view.seat):
            yield f"    Solver: {describe_advice(advice_at(frame))}"
        if aside:
            yield f"> {aside}"
        if shown := [event for event in frame.events if isinstance(event, DieShown)]:
            yield f"  One by one: {say_dice(event.die for event in shown)}"
        for event in frame.events:
            yield from self._event(event, game)
        if game.over:
            yield from self._result(game)
        else:
            yield from self._cups(self._visible(game), game)

    def _heading(self, game: Game) -> Iterator[str]:
        record = self._record
        facts = [record.pool and f"pool {record.pool}", "unrated" * (record.rated is False), record.started]
        yield ", ".join(filter(None, [f"Match {record.match or '-'}", *facts]))
        yield f"Rules: {format_rules(game.rules)}"
        yield f"Seats: {list_seats(record)}"
        favoured = [
            f"{self._names[seat]}'s favours {face}"
            for seat, face in enumerate(game.favoured or ())
            if self._seat in (None, seat)
        ]
        if favoured:
            yield f"Loaded dice: {', '.join(favoured)}"
        if self._seat is not None:
            yield f"As {self._names[self._seat]} saw it"

    def _event(self, event: Event, game: Game) -> Iterator[str]:
        match event:
            case RoundStarted(number, kind):
                self._narrator.tell(event)
                self._told = {}
                yield ""
                yield f"Round {number}: {describe_round(event)}"
                if self._seat is not None and kind != "common":
                    yield f"  Dice in play: {describe_counts(self._names, event.counts)}"
            case Revealed():
                yield from self._cups(dict(enumerate(event.cups)), game)
                yield from (f"  {sentence}." for sentence in self._narrator.tell(event))
            case Placed(seat, place) if not game.over:
                yield f"  {self._names[seat]} is out, in place {place}."

    def _result(self, game: Game) -> Iterator[str]:
        winner, *others = [name for _, name in sorted(zip(game.places, self._names, strict=True))]
        yield ""
        yield f"{winner} wins in {plural(game.round, 'round')}, ahead of {', then '.join(others)}."

    def _visible(self, game: Game) -> dict[int, Dice]:
        if self._seat is None:
            return dict(enumerate(game.cups))
        return {0 if game.kind == "common" else self._seat: game.sights[self._seat].dice}

    def _cups(self, cups: dict[int, Dice], game: Game) -> Iterator[str]:
        """Those that are news to the reader."""
        owners = ["the cup"] if game.kind == "common" else self._names
        for seat, cup in cups.items():
            if cup and self._told.get(seat) != cup:
                self._told[seat] = cup
                yield f"    {owners[seat]:{max(map(len, owners))}}  [{say_dice(cup)}]"

    def _odds_of(self, moved: Moved, frame: Frame) -> str:
        """From the dice that the mover knew; or the reader's seat, as another's odds give its dice away."""
        view = frame.view
        if not self._odds or view is None:
            return ""
        if self._seat not in (None, view.seat):
            if not moved.bid:
                return ""
            view = frame.game.view(self._seat)
        else:
            view = frame.judged_view()
        wager = moved.bid or view.bid
        if wager is None or (moved.action == "reroll" and not moved.bid):
            return ""
        return f"  ({self._likelihood(view, wager, moved)})"

    def _likelihood(self, view: View, wager: Wager, moved: Moved) -> str:
        what = "" if moved.bid else f"{say(wager)}: "
        if view.kind == "common":
            if view.dice:
                return "true" if chance(view, wager) else "a bluff"
            return f"{what}{percent(chance(view, wager))} of fresh rolls"
        if moved.action == "exact":
            return f"exactly {what}{percent(chance_exact(view, wager))} for {self._names[view.seat]}"
        return f"{what}{percent(chance(view, wager))} for {self._names[view.seat]}"
