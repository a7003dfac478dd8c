"""The one list of what is wrong with a server just now."""

import logging

log = logging.getLogger(__name__)


class Troubles:
    """Anybody may read these, so they name no path outside the data folder and no address."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def report(self, key: str, text: str) -> None:
        """Announce a trouble, unless it stands already in these words. `key` is for `clear`."""
        if self._texts.get(key) != text:
            self._texts[key] = text
            log.error("trouble: %s", text)

    def clear(self, key: str) -> None:
        if text := self._texts.pop(key, None):
            log.warning("mended: %s", text)

    def texts(self) -> list[str]:
        """Oldest first."""
        return list(self._texts.values())
