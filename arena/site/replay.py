"""A finished match for the viewer, with the hidden dice and odds: as JSON, or as one HTML file."""

import base64
import gzip
import hashlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from arena.core.game.events import Moved, Placed, Revealed, RoundStarted
from arena.core.game.moves import Bid
from arena.core.game.odds import chance, chance_exact
from arena.core.game.rules import Rules
from arena.core.record import Record
from arena.core.referee.rerun import LEAVINGS, Frame, replay
from arena.errors import UsageError
from arena.results.log.disk import save
from arena.results.replay.advice import advice_at
from arena.site.scenes import Advice, MatchHeader, Scene, SceneMaker, match_header, picture
from arena.site.templating import STATIC, render

_BLOCK = 1 << 19
_STYLES = ("base.css", "table.css", "viewer.css")
_MODULES = ("draw.js", "table.js", "ledger.js", "viewer.js", "replay.js", "theme.js")
"""Each comes after those that it imports."""
_MODULE_SYNTAX = re.compile(r"^(import .*\n|export )", re.MULTILINE)


class Replay(Struct, frozen=True):
    header: MatchHeader
    packed: bytes
    """Its JSON, gzipped. Each scene repeats the whole table, so a long match packs to a twentieth."""

    def json(self) -> Iterator[bytes]:
        """Block by block."""
        with gzip.open(io.BytesIO(self.packed)) as file:
            while block := file.read(_BLOCK):
                yield block

    def for_page(self) -> msgspec.Raw | str:
        """The JSON itself if it is short, or else packed, in base64."""
        first = next(self.json())
        return msgspec.Raw(first) if len(first) < _BLOCK else base64.b64encode(self.packed).decode()


def replay_of(record: Record) -> Replay:
    """Raises BadRecord unless the whole record follows from its rules and its seed."""
    scenes, encode = scenes_of(record), msgspec.json.encode
    first = next(scenes)  # This checks the rules.
    header = match_header(record.match, record.pool, record.players, Rules.from_options(record.rules or {}))
    packed = io.BytesIO()
    with gzip.open(packed, "wb", compresslevel=6) as file:
        file.write(b'{"playbill":%s,"favoured":%s,' % (encode(header), encode(record.favoured)))
        file.write(b'"scenes":[' + encode(first))
        for scene in scenes:
            file.write(b"," + encode(scene))
        file.write(b"]}")
    return Replay(header, packed.getvalue())


def scenes_of(record: Record) -> Iterator[Scene]:
    """Raises BadRecord where the record stops holding."""
    maker = SceneMaker(record.players)
    for frame in replay(record):
        yield from _scenes(maker, frame)
    yield maker.end(record.places)


def _scenes(maker: SceneMaker, frame: Frame) -> Iterator[Scene]:
    step, game = frame.step, frame.game
    # After a showdown the engine has already dealt the next round.
    cups = next((event.cups for event in frame.events if isinstance(event, Revealed)), game.cups)
    looking = next((seat for seat, sight in enumerate(game.sights) if sight.dice), None)
    if step and step.action == "fault":
        yield replace(maker.show(step), cups=cups, ms=step.ms)
    for event in frame.events:
        if isinstance(event, Placed) and event.reason == "played":
            continue  # The reveal has said so.
        scene = maker.show(step if step and step.action in LEAVINGS else event)
        scene.cups = game.cups if isinstance(event, RoundStarted) else cups
        if isinstance(event, Moved) and step:
            scene.odds, scene.ms = _odds(event, frame), step.ms
            scene.solver = _advice(frame)
        if game.kind == "common":
            if scene.type in ("deal", "accept", "reroll"):
                scene.looking = looking
            elif scene.type == "bid" and frame.view and frame.view.dice:
                scene.looking = scene.seat
        yield scene


def _odds(moved: Moved, frame: Frame) -> float | None:
    """The chance, as the mover saw it, that its bid is true or its call is right."""
    view = frame.judged_view()
    if moved.bid is not None:
        return chance(view, moved.bid)
    if view.bid is None or view.kind == "common":
        return None  # After rerolls, the odds of a fresh roll say little about the cup.
    return chance_exact(view, view.bid) if moved.action == "exact" else 1 - chance(view, view.bid)


def _advice(frame: Frame) -> list[Advice] | None:
    moves = advice_at(frame).items()
    return [Advice(share, picture(move) if isinstance(move, Bid) else None) for move, share in moves] or None


def standalone(record: Record, seat: int | None = None) -> str:
    """A page that may load nothing. It opens as `seat` saw it, or with all cups open. Raises BadRecord."""
    style, script = _joined(_STYLES), _MODULE_SYNTAX.sub("", _joined(_MODULES))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return render(
        "standalone.html",
        record=record,
        replay=replay_of(record),
        seat=seat,
        policy=policy,
        style=Markup(style),
        script=Markup(script),
        icon=base64.b64encode((STATIC / "icon.svg").read_bytes()).decode(),
    )


def write_standalone(path: Path, record: Record, seat: int | None) -> None:
    if path.name.lower().endswith((".jsonl", ".gz")):
        raise UsageError(f"{path} is named like a log; --html takes the page to write, such as match.html")
    save(path, standalone(record, seat).encode())


def _joined(names: tuple[str, ...]) -> str:
    return "".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
