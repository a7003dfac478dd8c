"""Times as the log writes them, and as whole milliseconds since 1970."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

DAY_S = 86_400
DAY_MS = DAY_S * 1000
NO_TIME = -(1 << 62)
"""Earlier than every real time."""


def to_ms(text: str | None) -> int:
    """An ISO 8601 time, in UTC unless it says otherwise; NO_TIME for anything else."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return NO_TIME
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    if moment.tzinfo is not UTC and not _FIRST <= moment <= _LAST:
        return NO_TIME
    return (moment - _EPOCH) // _MILLISECOND


def has_date(seconds: float) -> bool:
    """Whether a Unix time falls, in UTC, in the years 1 to 9999. No other can be written as a date."""
    return _FIRST.timestamp() <= seconds < _LAST.timestamp()


def from_ms(ms: int) -> str | None:
    return None if ms == NO_TIME else timestamp(_EPOCH + ms * _MILLISECOND)


def timestamp(moment: datetime | None = None) -> str:
    """By default, now."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
