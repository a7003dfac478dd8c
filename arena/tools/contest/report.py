"""What a run found. `--json` prints a RunReport as it is."""

from msgspec import Struct

from arena.core.record import Step
from arena.core.standing import Standing
from arena.results.ratings.sprt import Verdict


class Comparison(Struct):
    """How much stronger `name` is than `other`, over whole deals."""

    name: str
    other: str
    against: list[str]
    deals: int
    elo: float
    low: float
    high: float


class Candidate(Struct):
    """How a bot did against the field, over whole deals."""

    name: str
    bot: str
    """As it was typed."""
    score: float
    """The share of its opponents that it was placed above."""
    elo: float
    """Its gap to the best candidate, which lies between `low` and `high`."""
    low: float
    high: float


class Sprt(Struct):
    verdict: Verdict
    llr: float
    lower: float
    upper: float
    elo0: float
    elo1: float
    alpha: float
    beta: float


class Cause(Struct):
    kind: str
    text: str
    match: str | None = None
    stderr: str = ""


class Faults(Struct):
    """One bot's faults. `timeout` and `illegal` count rounds; the rest count matches."""

    name: str
    timeout: int = 0
    illegal: int = 0
    crash: int = 0
    absent: int = 0
    resign: int = 0
    causes: list[Cause] = []

    def count(self, step: Step, match: str | None) -> None:
        """Count one of the FAULT_ACTIONS, and keep the cause of the first of its kind."""
        kind = "crash" if step.reason == "disconnect" else step.reason or step.action
        if not getattr(self, kind) and step.detail:
            self.causes.append(Cause(kind, step.detail, match))
        setattr(self, kind, getattr(self, kind) + 1)


FAULT_ACTIONS = {"fault", "forfeit", "resign"}
FAULT_KINDS = ("timeout", "illegal", "crash", "absent", "resign")


class LeftOut(Struct):
    name: str
    reason: str
    detail: str


class StudentRow(Struct):
    """Whose a bot is, by the names in a course system's download."""

    student: str
    id: str
    late: bool
    main: str
    """The file that was taken for the bot; empty if none was."""
    doubt: str = ""
    """What the download leaves open about who this is."""

    def __str__(self) -> str:
        remarks = filter(None, (self.id and f"id {self.id}", "late" * self.late, self.doubt))
        return f"{self.student or 'a student'} ({', '.join(remarks) or 'no id'})"


class RunReport(Struct, kw_only=True):
    complete: bool
    matches: int
    moves: int
    seconds: float
    duplicate: bool
    standings: list[Standing]
    crosstable: dict[str, dict[str, int]]
    """How often each bot was placed above each other that it met."""
    faults: list[Faults]
    left_out: list[LeftOut]
    submissions: dict[str, str]
    """The file or folder of each bot that came from a folder of submissions."""
    comparison: Comparison | None
    sprt: Sprt | None
    students: dict[str, StudentRow] = {}
    candidates: list[Candidate] = []
    passed_over: dict[str, str] = {}
    """The files of a folder of submissions that are in no bot, each with the reason."""
