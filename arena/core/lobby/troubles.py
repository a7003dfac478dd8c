"""The one list of what is wrong with a server just now."""

import logging
from collections.abc import Mapping

log = logging.getLogger(__name__)

PASSING_S = 5
"""How long a mishap that was mended at once stays on the list."""


class Troubles:
    """Anybody may read these, so they name no path outside the data folder and no address."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._passing: dict[str, float] = {}

    def report(self, key: str, text: str) -> None:
        """Announce a trouble, unless it stands already in these words. `key` is for `clear`."""
        if self._texts.get(key) != text:
            self._texts[key] = text
            log.error("trouble: %s", text)

    def clear(self, key: str) -> None:
        if text := self._texts.pop(key, None):
            log.warning("mended: %s", text)

    def report_all(self, group: str, texts: Mapping[str, str]) -> None:
        """These, by key, are all the troubles of a group. Its others are cleared."""
        keyed = {f"{group}/{key}": text for key, text in texts.items()}
        for key in [key for key in self._texts if key.startswith(f"{group}/") and key not in keyed]:
            self.clear(key)
        for key, text in keyed.items():
            self.report(key, text)

    def mention(self, text: str) -> None:
        """Announce a mishap that has been mended already. `age` clears it."""
        self.report(text, text)
        self._passing[text] = PASSING_S

    def age(self, seconds: float) -> None:
        for key in list(self._passing):
            self._passing[key] -= seconds
            if self._passing[key] <= 0:
                del self._passing[key]
                self.clear(key)

    def texts(self) -> list[str]:
        """Oldest first."""
        return list(self._texts.values())
