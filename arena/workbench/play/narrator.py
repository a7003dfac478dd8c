"""The server's lines as a person would have them told. No I/O."""

import textwrap
from collections.abc import Iterator

from arena.game.explain import explain, say, say_found
from arena.game.hands import Claim
from arena.game.moves import Bid, Wager, parse_wager
from arena.game.rules import Rules
from arena.game.view import View
from arena.protocol.lines import Line, parse_cups, parse_numbers
from arena.protocol.play import parse_rule_keys, view_fields
from arena.text import plural
from arena.workbench.play.drawing import draw
from arena.workbench.play.typed import choices

_MOST_OFFERED = 12 * 10 * 6
"""The highest sum at the biggest table. A server that offers more could exhaust our memory."""
_CRIES = {"liar": "Liar!", "exact": "Exactly right!", "accept": "I'll take the cup."}
_KINDS = {
    "palifico": "Palifico: nothing is wild, and the opening face is locked.",
    "sum": "Bids are on the sum of the dice.",
    "common": "One cup goes round.",
}


class Narrator:
    """A line that makes no sense raises LookupError or ValueError."""

    def __init__(self, *, plain: bool) -> None:
        self._plain = plain
        self._rules = Rules()
        self._names: list[str] = []
        self._seat = 0
        self._wild = False
        self._bid: Wager | None = None
        self._drawn = "-"

    def view(self, turn: Line) -> View:
        if turn.keys["max"].isdigit() and int(turn.keys["max"]) > _MOST_OFFERED:
            raise ValueError("no table is that big")
        if any(low.startswith("-") and low != "-" for low in turn.keys["min"].split(",")):
            raise ValueError("no bid is that low")
        return View(rules=self._rules, **view_fields(turn.keys))

    def rules(self) -> list[str]:
        return [
            textwrap.fill(point, 78, initial_indent="- ", subsequent_indent="  ")
            for point in explain(self._rules)
        ]

    def tell(self, line: Line) -> Iterator[str]:
        keys = line.keys
        match line.verb:
            case "QUEUED" if "waiting" in keys:
                yield f"Waiting: {line.comment or keys['waiting']}."
            case "MATCH":
                yield from self._match(keys)
            case "ROUND":
                yield from self._round(keys)
            case "TURN":
                yield from self._dice(keys["dice"])
                yield f"Your turn: {choices(self.view(line))}."
            case "MOVE":
                yield f"  {self._name(keys['seat'])}: {self._move(keys)}"
            case "SHOW":
                count = "" if keys["found"] == "-" else f", which makes {keys['found']}"
                yield f"  {self._name(keys['seat'])}: a {keys['die']}{count}"
            case "REVEAL":
                yield from self._reveal(keys)
            case "FAULT":
                cause = "out of time" if keys["reason"] == "timeout" else "three illegal moves"
                yield f"  {self._name(keys['seat'])}: ({cause})"
            case "LEFT":
                yield f"  {self._name(keys['seat'])}: ({keys['reason']})"
            case "OUT":
                yield f"\nYou are out, in place {keys['place']} of {len(self._names)}."
            case "END":
                winner = parse_numbers(keys["places"]).index(1)
                yield (
                    "\nYou win the match!"
                    if winner == self._seat
                    else f"\n{self._names[winner]} wins the match."
                )
            case "ERROR":
                yield f"The server says: {line.comment}."

    def _match(self, keys: dict[str, str]) -> Iterator[str]:
        self._rules, self._names, self._seat = (
            parse_rule_keys(keys),
            keys["players"].split(","),
            int(keys["seat"]),
        )
        self._names[self._seat] = "You"
        others = ", ".join(name for seat, name in enumerate(self._names) if seat != self._seat)
        kind = "rated match" if keys["rated"] == "yes" else "match"
        yield f'\nA {kind} against {others}. Type "help" or "rules" on your turn.'
        if keys["move_ms"] != "-":
            free, bank = (int(keys[key]) / 1000 for key in ("move_ms", "bank_ms"))
            yield f"You have {free:g} s a move, and {bank:g} s in reserve."

    def _round(self, keys: dict[str, str]) -> Iterator[str]:
        self._wild, self._bid, self._drawn = keys["wild"] == "yes", None, "-"
        counts = parse_numbers(keys["counts"])
        kind = _KINDS.get(keys["kind"], "Ones are wild." if self._wild else "Nothing is wild.")
        stock = "Counters" if keys["kind"] == "common" else f"{sum(counts)} dice"
        held = ", ".join(f"{name} {count}" for name, count in zip(self._names, counts, strict=True) if count)
        yield f"\nRound {keys['round']}. {stock}: {held}. {kind}"
        yield from self._dice(keys["dice"])
        if "favoured" in keys:
            yield f"Your loaded die favours {keys['favoured']}."

    def _dice(self, dice: str) -> list[str]:
        fresh, self._drawn = dice != self._drawn, dice
        return draw(parse_numbers(dice), plain=self._plain) if fresh else []

    def _move(self, keys: dict[str, str]) -> str:
        parts = [_CRIES[keys["action"]]] if keys["action"] in _CRIES else []
        if "bid" in keys:
            self._bid = parse_wager(keys["bid"])
            parts.append(say(self._bid))
        if "rerolled" in keys:
            shows = f"shows {keys['keep'].replace(',', ' ')} and " if "keep" in keys else ""
            parts.append(f"({shows}rerolls {plural(int(keys['rerolled']), 'die', 'dice')})")
        return " ".join(parts)

    def _reveal(self, keys: dict[str, str]) -> Iterator[str]:
        bid, found, common = self._bid, keys["found"], self._rules.game == "common"
        counted = {bid.face, 1 if self._wild else bid.face} if isinstance(bid, Bid) and found != "-" else ()
        names = ["The cup"] if common else self._names
        for name, cup in zip(names, parse_cups(keys["cups"]), strict=True):
            if cup:
                faces = "".join(f"[{die}]" if die in counted else f" {die} " for die in cup)
                yield f"    {name:<{max(map(len, names))}}  {faces}"
        showdown = f"The dice make {_found(bid, found)}. " if bid and found != "-" else ""
        if keys["loser"] == "-":
            yield f"{showdown}The call was right."
        else:
            loses = "lose" if int(keys["loser"]) == self._seat else "loses"
            yield f"{showdown}{self._name(keys['loser'])} {loses} a {'counter' if common else 'die'}."

    def _name(self, seat: str) -> str:
        return "The cup" if seat == "-" else self._names[int(seat)]


def _found(bid: Wager, found: str) -> str:
    return say_found(bid, found if isinstance(bid, Claim) else int(found))
