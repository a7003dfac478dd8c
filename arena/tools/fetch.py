"""Fetching matches from a ladder's site, so that its address can stand for a log."""

import re
from pathlib import Path
from urllib.parse import urlencode

from arena.errors import ArenaError
from arena.results.log.disk import temporary_folder
from arena.tools.site_client import SiteClient

_BLOCK = 1 << 16


def fetch_log(url: str, **wanted: str | int | None) -> Path:
    """A file that lasts as long as this program. `wanted` are the parameters of `/api/log`."""
    site = SiteClient(url, ca_advice="name its file in the variable SSL_CERT_FILE")
    query = urlencode({key: value for key, value in wanted.items() if value is not None}, errors="replace")
    path = temporary_folder() / (re.sub(r"[^\w.]+", "-", site.url.partition("://")[2])[:100] + ".jsonl.gz")
    _append(path, b"")
    with site.answer(f"/api/log?{query}") as response:
        if response.headers.get_content_type() != "application/gzip":
            raise site.not_an_arena()
        while block := response.read(_BLOCK):
            _append(path, block)
    return path


def _append(path: Path, block: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(block)
    except OSError as error:
        raise ArenaError(f"cannot save the matches in {path.parent}: {error.strerror}") from None
