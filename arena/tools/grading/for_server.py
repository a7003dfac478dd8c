"""A marking that the staff began on the site: by the stored rubric, with its log in the data folder."""

import tempfile

from arena.core.game.dice import derive_seed
from arena.ladder.marking.marker import MarkLadder, Progress
from arena.ladder.marking.markings import FOLDER, Markings
from arena.ladder.marking.rubric import parse_rubric
from arena.results.log.disk import writing
from arena.results.marks import Mark, packed
from arena.results.state.reading import read
from arena.runtime.channel import Channel
from arena.tools.contest.progress import Display
from arena.tools.grading.book import Book
from arena.tools.grading.ladder import from_ladder
from arena.tools.grading.marking import Marking
from arena.tools.grading.results import marked


class _Relayed(Display):
    def __init__(self, server: Channel) -> None:
        super().__init__()
        self.shows_progress = False
        self._server = server

    def say(self, text: str, output: str = "") -> None:
        self._server.tell(Progress(self.status, text))

    def update(self, done: int, status: str) -> None:
        super().update(done, status)
        self._server.tell(Progress(self.status))


async def mark_ladder(request: MarkLadder, server: Channel) -> list[tuple[Mark, bytes]]:
    """Mark every account, and return each mark with its packed feedback. Raises ArenaError."""
    latest, display = Markings(read(request.data)).latest(), _Relayed(server)
    goals = parse_rubric(latest.rubric.encode())
    # A child ends without Python's own cleaning up, and no student's code may be left behind.
    with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as tempfile.tempdir:
        roll = from_ladder(request.data, latest.pool, display.say)
        log = request.data / FOLDER / f"{derive_seed('log', latest.secret)[:12]}.jsonl"
        with writing(log):
            log.parent.mkdir(mode=0o700, exist_ok=True)
        with Book(log, latest.secret) as book:
            marking = Marking(goals, roll.opponents(goals, None), roll, book, display)
            await marking.play(scheduler=roll.scheduler)
        return [(mark, packed(feedback)) for mark, feedback in marked(marking)]
