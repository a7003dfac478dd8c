"""What a final needs of the bots that were handed in, most of which sleep at any moment."""

from collections.abc import Sequence


class Sleepers:
    """Entries are named in lower case. This base is a ladder that takes no submissions."""

    def version_for(self, name: str, start: float) -> str | None:
        """The submitted bot that plays for a name on a roster, in a final that starts at this Unix time.

        For an account, that is its version at the deadline, or at the start if that is earlier.
        """
        return None

    def awaits_verdicts(self, start: float) -> bool:
        """Whether `version_for` may yet change, as uploads that met the deadline are still being built."""
        return False

    def need(self, pool: str, tables: Sequence[Sequence[str]]) -> None:
        """These tables are still to be played, the most urgent first. Each call replaces the last.

        Those of their entries that `version_for` gave are woken, a few tables at a time, and join the pool
        as any connection does. Call it again every second or so, and with no tables at the end.
        """

    def will_come(self, entry: str) -> bool:
        """Whether it is a submitted bot that comes when it is needed, and so is not absent."""
        return False
