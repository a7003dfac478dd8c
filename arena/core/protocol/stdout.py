"""The protocol's lines, picked out of whatever else a bot that the arena started prints on its stdout."""

import re
from collections.abc import Callable

from arena.core.protocol.errors import BadReply, Refusal
from arena.core.protocol.framing import MAX_CLIENT_LINE
from arena.core.protocol.lines import Line, parse_line
from arena.core.protocol.moves import MOVE_VERBS, parse_move
from arena.core.protocol.requests import COMMANDS, parse_hello

_MOVES = "|".join(sorted(MOVE_VERBS))
_OF_INTEREST = re.compile(rf"id=|HELLO|PLAY|(?:^|[\r\n])\s?(?:{_MOVES}|{'|'.join(COMMANDS)})\b", re.I)
_LAST_MOVE = re.compile(rf"(?s)(.*)((?:{_MOVES}|(?<![A-Za-z])(?i:{_MOVES}))(?:\s+[\w=,-]+){{0,4}}\s+id=\d+)")
_LAST_GREETING = re.compile(r"(?<![A-Z])(?:HELLO\s+\S+|PLAY(?:\s+[\w.-]+)?)(?:\s+\w+=\S+)*\s*$")
_WORDS_AND_ID = re.compile(r"(?:[^\s=]+\s+){0,5}id=(\d+)")
_MISSPELT_ID = re.compile(rf"(?:{_MOVES})\s[\d\s]*(?:(?i:id)[\s:=]+)?\d+")
"""Such as `LIAR 7`, or the `LIAR id= 7` of `print("LIAR id=", 7)`."""
_SECRET = re.compile(r"(?i)(secret=)\S+")
_TAKES_A_NAME = {"PLAY", "LIVE", "RANK", "WATCH", "UNWATCH"}
_KEYS = {"id", "match", "matches", "pool", "vs"}
_MATCH_ID = re.compile(r"[A-Za-z0-9]{12}")
_KEPT = 120
"""Of each end of a line that is too long: a reply can only be its start or its end."""
_MOST_HABITS = 256
_FLOOD_LINES = 1000


class StdoutReader:
    """Stands in for a `LineReader`. Nothing makes it fail, and its memory is bounded.

    Some lines could be either a reply or debug text: `FOLD id=7`, `thinking id=7`, `sending LIAR id=7`,
    `100%|###|LIAR id=7`. Such a line is held. If a proper move follows, it was stray; if the caller tires of
    waiting and calls `release`, it was the reply. Later lines that start the same way are not held.
    """

    failure: Refusal | None = None
    owed = b""

    def __init__(self, on_stray: Callable[[str], None], on_hold: Callable[[], None]) -> None:
        self.bad_reply: BadReply | None = None
        """What is wrong with the latest output that gave no line."""
        self.skipped = 0
        """How many bytes of the latest output were in no line."""
        self.hello_advice = ""
        """What is wrong with a line that may have been meant as its `HELLO`."""
        self._on_stray, self._on_hold = on_stray, on_hold
        self._partial = b""
        self._lines: list[str] = []
        self._held: dict[str, tuple[str, str, str]] = {}
        """By turn id: the line as printed, the reply that it may be, and its habit."""
        self._is_reply: dict[str, bool] = {}
        """By habit, which is how a line starts."""
        self._answered: str | None = None
        """The id of the latest reply."""
        self._spellings: set[str] = set()
        """Of the moves that it has made."""
        self._guessed: str | None = None
        """The habit of the latest reply, if that was in doubt."""
        self._hello = ""
        """The verb of its `HELLO`, as it was spelt."""
        self._bad_hello = ""
        self._queued = self._sends_ids = self._plain = False

    @property
    def holding(self) -> bool:
        return bool(self._held)

    @property
    def unfinished(self) -> str:
        """What it has printed since its last newline."""
        return _decoded(self._partial).strip()

    def feed(self, data: bytes) -> list[str]:
        """The protocol lines that `data` completes, after any that were released."""
        if self._plain and data.isascii():  # Nearly all output is whole moves, spelt as earlier ones were.
            lines, answered = data.decode().split("\n"), self._answered
            if not lines.pop():
                for text in lines:
                    move, _, turn_id = text.rpartition(" id=")
                    is_new_id = turn_id != answered and turn_id.isdigit()
                    if move not in self._spellings or not is_new_id or len(text) > MAX_CLIENT_LINE:
                        break
                    answered = turn_id
                else:
                    self._answered, self.skipped = answered, 0
                    return lines
        self.bad_reply = None
        whole, _, partial = (self._partial + data).rpartition(b"\n")
        self._partial = partial[:_KEPT] + partial[_KEPT:][-MAX_CLIENT_LINE:]
        for text in filter(None, map(str.strip, _thinned(_decoded(whole).replace("\r", "\n").split("\n")))):
            if _OF_INTEREST.search(text := _shortened(text)):
                self._sort(text)
            elif not _is_comment(text):
                self._stray(text)
        if rest := self.unfinished:
            self.bad_reply = (
                BadReply.NO_NEWLINE
                if _LAST_MOVE.fullmatch(_shortened(rest))
                else self.bad_reply or BadReply.STRAY
            )
        lines, self._lines = self._lines, []
        self.skipped = len(data) - sum(map(len, lines))
        self._plain = self._sends_ids and not (partial or self._held) and self._guessed is None
        return lines

    def release(self) -> None:
        """No proper move has followed the held lines, so the next `feed` returns them."""
        for turn_id, (text, reply, habit) in list(self._held.items()):
            del self._held[turn_id]
            self._learn(habit, is_reply=True)
            self._guess(turn_id, text, reply, habit)

    def finish(self) -> list[str]:
        """At the end of its output."""
        lines = self.feed(b"\n")
        self.release()
        return lines + self.feed(b"")

    def _sort(self, text: str) -> None:
        line = parse_line(text)
        turn_id = line.keys.get("id", "")
        if _is_comment(text):
            return
        if _is_move(line):
            self._move(text, turn_id)
        elif self._is_request(line, text):
            self._lines.append(text)
        elif not self._queued:
            self._before_play(text)
        elif (found := _LAST_MOVE.fullmatch(text)) and _is_move(last := parse_line(found[2])):
            self._doubt(last.keys["id"], text, found[2], _habit(found[1]))
        elif line.verb in MOVE_VERBS and turn_id:
            self._doubt(turn_id, text, text, _habit(text))
        elif found := _WORDS_AND_ID.fullmatch(text):
            self._doubt(found[1], text, text if turn_id else f"- {text}", _habit(text))
        elif _MISSPELT_ID.fullmatch(text):
            self._move(text, "")
        else:
            self._stray(text)

    def _is_request(self, line: Line, text: str) -> bool:
        """Whether it is a request, and not prose that begins with a verb."""
        verb = text[: len(line.verb)]
        if line.verb == "HELLO":
            return self._is_first_hello(line, verb, text)
        if line.verb not in COMMANDS and line.verb != "PLAY":
            return False
        is_first_play = line.verb == "PLAY" and not self._queued
        is_evident = not line.args and (is_first_play or line.keys)
        as_in_prose = verb.istitle() and not (self._hello.istitle() or is_evident)
        names = [word for word in line.args if line.verb in _TAKES_A_NAME or _MATCH_ID.fullmatch(word)]
        if as_in_prose or len(line.args) > min(len(names), 1):
            return False
        if not verb.isupper() and (line.keys.keys() - _KEYS or "".join(names).isdigit()):
            return False
        if is_first_play:
            if not self._hello and self._bad_hello.startswith("HELLO") and text == "PLAY":
                self._lines.append(self._bad_hello)  # It was meant, so the refusal should say what is wrong.
            self._queued = bool(self._hello)
            return self._queued
        return self._queued or line.verb not in ("STOP", "RESIGN", "QUIT")

    def _is_first_hello(self, line: Line, verb: str, text: str) -> bool:
        try:
            parse_hello(line)
        except Refusal as refusal:
            if not verb.istitle():
                self._bad_hello, self.hello_advice = text, refusal.advice
            return False
        is_first = not self._hello
        if is_first or verb.isupper():  # The first may have been `Hello world`.
            self._hello = verb
        return is_first

    def _before_play(self, text: str) -> None:
        """A progress bar may have left its line unfinished, with `HELLO` or `PLAY` at the end."""
        found = _LAST_GREETING.search(text, 1)
        if found and self._is_request(parse_line(found[0]), found[0]):
            self._lines.append(found[0])
            text = text[: found.start()]
        self._stray(text)

    def _move(self, text: str, turn_id: str) -> None:
        if not turn_id:
            if self._sends_ids or not self._queued:
                self._stray(text, BadReply.NO_ID)
            else:
                self._doubt("", text, text, "a move with no id")
            return
        self._sends_ids = True
        self._drop_held("")
        self._drop_held(turn_id)
        if self._answered != turn_id:
            self._answered = turn_id
            self._lines.append(text)
            if text.endswith(ending := f" id={turn_id}") and len(self._spellings) < _MOST_HABITS:
                self._spellings.add(text.removesuffix(ending))
        elif self._guessed is None:
            self._stray(text, BadReply.WRONG_ID)
        else:
            self._learn(self._guessed, is_reply=False)
        self._guessed = None

    def _doubt(self, turn_id: str, text: str, reply: str, habit: str) -> None:
        if self._answered == turn_id or self._is_reply.get(habit) is False:
            self._stray(text)
            return
        if earlier := self._held.pop(turn_id, None):
            self._stray(earlier[0])
        if habit in self._is_reply:
            self._guess(turn_id, text, reply, habit)
        elif len(self._held) < _MOST_HABITS:
            self._held[turn_id] = text, reply, habit
            self._on_hold()

    def _guess(self, turn_id: str, text: str, reply: str, habit: str) -> None:
        if text != reply and text.endswith(reply):
            self._stray(text.removesuffix(reply))
        if turn_id:
            self._answered, self._guessed = turn_id, habit
        self._lines.append(reply)

    def _drop_held(self, turn_id: str) -> None:
        if held := self._held.pop(turn_id, None):
            self._learn(held[2], is_reply=False)
            self._stray(held[0])

    def _learn(self, habit: str, *, is_reply: bool) -> None:
        if len(self._is_reply) >= _MOST_HABITS:
            self._is_reply.clear()
        self._is_reply[habit] = is_reply

    def _stray(self, text: str, bad_reply: BadReply = BadReply.STRAY) -> None:
        if self.bad_reply is None or bad_reply is not BadReply.STRAY:
            self.bad_reply = bad_reply
        self._on_stray(_SECRET.sub(r"\1...", text) if "=" in text else text)


def _decoded(data: bytes) -> str:
    return data.replace(b"\0", b"").decode(errors="replace").replace("\ufeff", "")


def _thinned(lines: list[str]) -> list[str]:
    """Of a flood, only examples and what may be protocol, so that it costs the server little."""
    if len(lines) < _FLOOD_LINES:
        return lines
    kept = {text for text in set(lines) if _OF_INTEREST.search(text.strip())}
    return lines[:3] + list(filter(kept.__contains__, lines[3:]))


def _shortened(text: str) -> str:
    if len(text.encode()) <= MAX_CLIENT_LINE:
        return text
    return f"{text[:_KEPT]}...{text[-_KEPT:]}"


def _is_comment(text: str) -> bool:
    """`# # #` is a progress bar, which a move may follow."""
    return text.startswith("# ") and not text.startswith("# #")


def _habit(start: str) -> str:
    return re.sub(r"[\d\s]", "", start)[:8]


def _is_move(line: Line) -> bool:
    """Whether it is well formed. Only the referee knows whether it is legal."""
    if line.verb not in MOVE_VERBS:
        return False
    try:
        parse_move(line)
    except Refusal:
        return False
    return True
