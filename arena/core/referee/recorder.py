"""A game that writes down its rounds. Live matches and re-runs of a record both go through here."""

from arena.core.game import new_game
from arena.core.game.events import Event, Moved, Revealed, RoundStarted
from arena.core.game.moves import Move, Reroll
from arena.core.game.rules import FAULTS_TO_FORFEIT, Rules
from arena.core.protocol.play import wager_text
from arena.core.record import Round, Step


class Recorder:
    def __init__(self, rules: Rules, seats: int, seed: str) -> None:
        self.game = new_game(rules, seats, seed)
        self.rounds: list[Round] = []
        self.faults = [0] * seats
        self._steps: list[Step] = []

    def start(self) -> list[Event]:
        return self._note(self.game.start())

    def play(self, move: Move, ms: int) -> list[Event]:
        """Raises IllegalMove, and then nothing is written."""
        events = self.game.play(move)
        moved = events[0]
        assert isinstance(moved, Moved)
        step = Step(moved.seat, moved.action, ms, wager_text(moved.bid) if moved.bid else None)
        self._steps.append(step)
        if isinstance(move, Reroll):
            step.keep = tuple(sorted(move.keep))
            step.dice = self.game.cup_of(moved.seat)
        return self._note(events) if len(events) > 1 else events

    def fault(self, step: Step) -> list[Event]:
        """`step` is the fault of the seat on turn."""
        events = self.game.fault(forfeit=self.faults[step.seat] + 1 == FAULTS_TO_FORFEIT)
        self._steps.append(step)
        self.faults[step.seat] += 1
        return self._note(events)

    def leave(self, step: Step) -> list[Event]:
        """`step` is a resignation or a forfeit."""
        events = self.game.leave(step.seat, step.action)
        self._steps.append(step)
        return events

    def _note(self, events: list[Event]) -> list[Event]:
        for event in events:
            if isinstance(event, Revealed):
                self.rounds[-1].found, self.rounds[-1].loser = event.found, event.loser
            elif isinstance(event, RoundStarted):
                self._steps = []
                self.rounds.append(Round(self.game.cups, self._steps, event.wild, event.kind))
        return events
