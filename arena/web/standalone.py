"""A replay as one HTML file that needs no server and may load nothing."""

import base64
import hashlib
import re
from pathlib import Path

from markupsafe import Markup

from arena.errors import ArenaError, UsageError
from arena.records.schema import Record
from arena.web.replay import replay_of
from arena.web.templating import STATIC, render

_STYLES = ("base.css", "table.css", "viewer.css")
_MODULES = ("draw.js", "table.js", "ledger.js", "viewer.js", "replay.js", "theme.js")
"""Each comes after those that it imports."""
_MODULE_SYNTAX = re.compile(r"^(import .*\n|export )", re.MULTILINE)


def standalone(record: Record, seat: int | None = None) -> str:
    """It opens as `seat` saw the match, or with all cups open. Raises BadRecord."""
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
    page = standalone(record, seat).encode()
    try:
        path.write_bytes(page)
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None


def _joined(names: tuple[str, ...]) -> str:
    return "".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
