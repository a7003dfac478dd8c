"""`arena connect --transcript`: a bot's dialogue with the bridge, which never holds the secret."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from arena.errors import UsageError
from arena.processes.languages import LANGUAGES
from arena.records.saving import cannot_write
from arena.runner.batch import Said
from arena.runner.transcript import Transcriber, open_transcript
from arena.text import warn


@contextmanager
def transcribing(path: Path | None, label: str) -> Iterator[Transcriber | None]:
    """A file that fails ends the transcript but not the play, as leaving would forfeit rated matches."""
    if path is None:
        yield None
        return
    if path.suffix.lower() in LANGUAGES:
        raise UsageError(f"{path.name} looks like a bot: --transcript takes a FILE to write")
    failed = False

    def write(said: Said) -> None:
        nonlocal failed
        try:
            if not failed:
                print(said.text, end="", file=file, flush=True)
        except OSError as error:
            failed = True
            warn(f"{cannot_write(path, error)}; playing on without a transcript")

    with open_transcript(path) as file, closing(Transcriber(label, write)) as transcriber:
        yield transcriber
