"""When each account must have handed in: the config's deadline, and the host's extensions."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from arena.core.times import DAY_S, has_date, timestamp
from arena.errors import UsageError
from arena.results.state.database import Database
from arena.results.state.manifest import Manifest

_EVERYBODY = ""
_UNITS = {"m": 60, "h": 3600, "d": DAY_S, "w": 7 * DAY_S}
_PART = r"([0-9]{1,6}(?:\.[0-9]+)?) ?(min(?:ute)?s?|m|hours?|h|days?|d|weeks?|w) ?"


class Deadlines:
    """Reads and extends deadlines. Times are Unix times, and None where the config has no deadline.

    An extension never shortens: the common deadline is at least the config's, and an account's at least that.
    """

    def __init__(self, db: Database, configured: float | None) -> None:
        self._db = db
        self._configured = configured

    @property
    def common(self) -> float | None:
        return self.of(_EVERYBODY)

    def of(self, account: str) -> float | None:
        if self._configured is None:
            return None
        rows = self._db.run("SELECT deadline FROM extensions WHERE account IN (?, ?)", account, _EVERYBODY)
        return max([self._configured, *(float(deadline) for (deadline,) in rows)])

    def extended(self) -> dict[str, float]:
        """Return the deadlines that are later than the common one, by account."""
        return dict(self._db.run("SELECT * FROM extensions WHERE deadline > ?", self.common))

    def extend(self, account: str | None, when: str) -> float:
        """Move an account's deadline, or with None everybody's, to a time or by a span. Raises UsageError."""
        if self._configured is None:
            raise UsageError("there is no deadline to extend; set one under [submissions] in the config")
        key, span = account or _EVERYBODY, _span(when)
        new = _time(when) if span is None else (self.of(key) or 0) + span
        if not has_date(new):
            raise UsageError(f"{when} must fall in the years 1 to 9999")
        if new < (least := (self.common or 0) if account else self._configured):
            whose = "everybody's" if account else "the config's"
            raise UsageError(f"{as_text(new)} is before {whose} deadline, which is {as_text(least)}")
        with self._db.transaction():
            if span and not account:  # Whoever had more time than the others keeps that lead.
                for name, deadline in self.extended().items():
                    self._set(name, deadline + span if has_date(deadline + span) else deadline)
            self._set(key, new if new > least else None)
        return new

    def _set(self, account: str, deadline: float | None) -> None:
        self._db.write("DELETE FROM extensions WHERE account = ?", account)
        if deadline is not None:
            self._db.write("INSERT INTO extensions VALUES (?, ?)", account, deadline)


def deadlines_in(db: Database) -> Deadlines:
    """Return them under the config that was last served."""
    return Deadlines(db, db.fact(Manifest).deadline)


def as_text(moment: float) -> str:
    return timestamp(datetime.fromtimestamp(moment, UTC))


def _span(text: str) -> float | None:
    """Return the seconds in such as `3d`, `+36 hours` or `1d12h`."""
    if not re.fullmatch(f"(?:{_PART})+", text := text.strip().lower().removeprefix("+")):
        return None
    return sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))


def _time(text: str) -> float:
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(text.strip())).tzinfo:
            return moment.timestamp()
        raise UsageError(f"{text} needs a time and a zone, such as {moment:%Y-%m-%d}T12:00+01:00")
    raise UsageError(
        f"{text!r} is neither a span, such as 3d or 12h, nor a time, such as 2027-03-04T12:00+01:00"
    )
