"""What a person sees of the server's messages: the narrator's words, and dice drawn to fit the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Moved, Placed, Revealed, RoundStarted
from arena.core.game.explain import explain, say, say_dice
from arena.core.game.moves import Bid, Sum
from arena.core.game.rules import Rules
from arena.core.game.view import View
from arena.core.narration.narrator import Narrator
from arena.core.narration.typed import choices
from arena.core.narration.words import describe_counts, describe_round
from arena.core.protocol.messages import (
    End,
    Error,
    Fault,
    GameEvent,
    MatchStarted,
    Message,
    Out,
    Queued,
    YourTurn,
)
from arena.core.record import Step
from arena.text import plural

_MOST_OFFERED = 12 * 10 * 6
"""The highest sum at the biggest table. A server that offers more could exhaust our memory."""
_CALLS = {"liar": "Liar!", "exact": "Exactly right!", "accept": "I'll take the cup."}
_PIPS = {
    1: "   | o |   ",
    2: "o  |   |  o",
    3: "o  | o |  o",
    4: "o o|   |o o",
    5: "o o| o |o o",
    6: "o o|o o|o o",
}
_WIDTH = 10
_FANCY = "┌─┐│●└┘"


class Screen:
    """A message that makes no sense raises LookupError or ValueError."""

    def __init__(self, *, plain: bool) -> None:
        self._plain = plain
        self._rules = Rules()
        self._names: list[str] = []
        self._seat: int | None = None
        self._narrator = Narrator(self._names)
        self._drawn: Dice = ()

    def view(self, turn: YourTurn) -> View:
        low, top = turn.offer.min, turn.offer.max
        lows = low if isinstance(low, tuple) else [low.total] if isinstance(low, Sum) else []
        most = top.total if isinstance(top, Sum) else top if isinstance(top, int) else 0
        if most > _MOST_OFFERED or any(least and least < 0 for least in lows):
            raise ValueError("no table has such bids")
        return turn.view(self._rules)

    def rules(self) -> list[str]:
        return [
            textwrap.fill(point, 78, initial_indent="- ", subsequent_indent="  ")
            for point in explain(self._rules)
        ]

    def tell(self, message: Message | None) -> Iterator[str]:
        match message:
            case Queued(waiting=str(waiting)):
                yield f"Waiting: {message.comment or waiting}."
            case MatchStarted():
                yield from self._match(message)
            case GameEvent():
                yield from self._event(message)
            case YourTurn():
                yield from self._dice(message.dice)
                yield f"Your turn: {choices(self.view(message))}."
            case Fault(seat=seat, reason=reason):
                self._narrator.tell(Step(seat, "fault", 0))
                cause = "out of time" if reason == "timeout" else "three illegal moves"
                yield f"  {self._names[seat]}: ({cause})"
            case Out(place=place):
                yield f"\nYou are out, in place {place} of {len(self._names)}."
            case End(places=places):
                winner = places.index(1)
                wins = "win the match!" if winner == self._seat else "wins the match."
                yield f"\n{self._names[winner]} {wins}"
            case Error():
                yield f"The server says: {message.comment}."

    def _match(self, started: MatchStarted) -> Iterator[str]:
        self._rules, self._seat = started.rules, started.seat
        self._names = ["You" if seat == self._seat else name for seat, name in enumerate(started.players)]
        self._narrator = Narrator(self._names, you=self._seat)
        others = ", ".join(name for seat, name in enumerate(self._names) if seat != self._seat)
        yield f'\nA {"rated " * started.rated}match against {others}. Type "help" or "rules" on your turn.'
        if started.move_ms is not None and started.bank_ms is not None:
            free, bank = started.move_ms / 1000, started.bank_ms / 1000
            yield f"You have {free:g} s a move, and {bank:g} s in reserve."

    def _event(self, message: GameEvent) -> Iterator[str]:
        told = self._narrator.tell(message.event)
        match message.event:
            case RoundStarted(number, kind, _, counts) as dealt:
                self._drawn = ()
                total = "Counters" if kind == "common" else f"{sum(counts)} dice"
                held = describe_counts(self._names, counts)
                yield f"\nRound {number}. {total}: {held}. {describe_round(dealt).capitalize()}."
                yield from self._dice(message.dice or ())
                if message.favoured:
                    yield f"Your loaded die favours {message.favoured}."
            case Moved(seat, action, bid, shown, rerolled):
                shows = f"shows {say_dice(shown)} and " if shown else ""
                reroll = f"({shows}rerolls {plural(rerolled, 'die', 'dice')})" if rerolled else None
                said = say(bid) if bid else _CALLS.get(action)
                yield f"  {self._names[seat]}: {' '.join(filter(None, (said, reroll)))}"
            case DieShown(seat, die, found):
                count = "" if found is None else f", which makes {found}"
                yield f"  {'The cup' if seat is None else self._names[seat]}: a {die}{count}"
            case Revealed() as revealed:
                yield from self._cups(revealed)
                yield f"{'. '.join(told)}."
            case Placed(seat, _, reason):
                yield f"  {self._names[seat]}: ({reason})"

    def _dice(self, dice: Dice) -> list[str]:
        fresh, self._drawn = dice != self._drawn, dice
        return _draw(dice, plain=self._plain) if fresh else []

    def _cups(self, event: Revealed) -> Iterator[str]:
        """With the dice that count in brackets."""
        bid, wild = self._narrator.bid, self._narrator.round.wild
        counted = {bid.face, 1 if wild else bid.face} if isinstance(bid, Bid) and event.found else ()
        names = ["The cup"] if self._rules.game == "common" else self._names
        for name, cup in zip(names, event.cups, strict=True):
            if cup:
                faces = "".join(f"[{die}]" if die in counted else f" {die} " for die in cup)
                yield f"    {name:<{max(map(len, names))}}  {faces}"


def can_draw() -> bool:
    """Whether standard output can carry more than ASCII."""
    try:
        _FANCY.encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        return False
    return True


def _draw(dice: Dice, *, plain: bool) -> list[str]:
    """The dice side by side, in as many rows as the terminal needs."""
    across = max(shutil.get_terminal_size().columns // _WIDTH, 1)
    pictures = [_picture(die, "+-+|o++" if plain else _FANCY) for die in dice]
    rows = (pictures[start : start + across] for start in range(0, len(pictures), across))
    return [" ".join(slices) for row in rows for slices in zip(*row, strict=True)]


def _picture(die: int, parts: str) -> list[str]:
    top_left, edge, top_right, side, pip, bottom_left, bottom_right = tuple(parts)
    middle = [f"{side} {' '.join(row).replace('o', pip)} {side}" for row in _PIPS[die].split("|")]
    return [top_left + edge * 7 + top_right, *middle, bottom_left + edge * 7 + bottom_right]
