"""Turn order and places."""


class Seating:
    def __init__(self, seats: int) -> None:
        self.places = [0] * seats
        """0 for a seat that is still playing."""
        self.living = seats
        self._next = [*range(1, seats), 0]

    def _unseat(self, seat: int) -> None:
        """The seat takes the lowest open place, and turns pass it by."""
        self.places[seat] = self.living
        self.living -= 1
        self._next = [self._next[seat] if after == seat else after for after in self._next]
