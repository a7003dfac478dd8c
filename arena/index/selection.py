"""Which matches count on a ladder. The live ratings and `arena rank` both ask here, so they agree."""

from collections.abc import Sequence
from pathlib import Path

from arena.index.manifest import read_manifest
from arena.index.voids import voided_accounts
from arena.ratings.rank import Selection
from arena.ratings.standing import DEFAULT_WINDOW
from arena.records.files import Source
from arena.records.read import Warn


def selection_for(sources: Sequence[Source], warn: Warn) -> Selection:
    """The voids of all data folders among the sources, and the window of the first."""
    folders = [Path(source) for source in sources if Path(source).is_dir()]
    return Selection(
        window=read_manifest(folders[0]).window if folders else DEFAULT_WINDOW,
        voided={account for folder in folders for account in voided_accounts(folder, warn)},
    )
